"""`ledger.json`: what the campaigns in one folder know of each bug, night after night.

A bug is open until a night on its runner shows it gone, and back again if a later one shows it once more.
The witnesses lie beside the ledger, in `findings` while their bugs are there and else in `fixed`.
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final, Literal

from pydantic import ValidationError

from conformance.files import read_text
from conformance.model import codec
from conformance.model.errors import InputError, suggest
from conformance.model.run import Header
from conformance.model.signature import Signature
from conformance.model.values import Json, loads
from conformance.report.folder import LEDGER

FORMAT: Final = 1

State = Literal["open", "fixed", "back", "muted"]


@dataclass(frozen=True)
class Sighting:
    """One night, and the build that it ran."""

    date: str
    version: str
    digest: str = ""

    @staticmethod
    def of(header: Header) -> "Sighting":
        return Sighting(header.started, header.runtime.version, header.runtime.digest)

    def __str__(self) -> str:
        return f"{self.date[:10]} on {self.version} {self.digest[:8]}".rstrip()


@dataclass(frozen=True)
class Entry:
    signature: Signature
    message: str
    runner: str
    first_seen: Sighting | None
    last_seen: Sighting | None
    """Both are None for a finding from before there was a ledger, until it is seen again."""
    fixed_on: Sighting | None = None
    """The night that last showed it gone. It is kept when the bug comes back."""
    is_there: bool = True
    muted_because: str = ""

    @property
    def state(self) -> State:
        if not self.is_there:
            return "fixed"
        if self.muted_because:
            return "muted"
        return "back" if self.fixed_on else "open"

    def seen(self, night: Sighting) -> "Entry":
        return replace(self, first_seen=self.first_seen or night, last_seen=night, is_there=True)

    def gone(self, night: Sighting) -> "Entry":
        return replace(self, fixed_on=night, is_there=False) if self.is_there else self


@dataclass(frozen=True)
class Alias:
    """A trigger that a reduction has shown to be a known bug in another form."""

    met_as: Signature
    plainest: Signature


@dataclass
class Ledger:
    entries: dict[str, Entry] = field(default_factory=dict)
    """By the name of the witness."""
    aliases: list[Alias] = field(default_factory=list)
    """They spare later nights those reductions."""

    def find(self, name: str) -> str:
        """The name of the one entry that a name, or a witness's path, stands for."""
        stem = Path(name).name.removesuffix(".axon")
        if stem not in self.entries:
            raise InputError(f'The ledger has no bug "{stem}".', suggest(stem, self.entries))
        return stem

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **codec.encode(self)}, indent=2) + "\n"

    def data(self) -> list[dict[str, Json]]:
        rows = []
        for name, entry in self.entries.items():
            fields = codec.adapter(Entry).dump_python(entry, mode="json", exclude={"is_there"})
            rows.append({"name": name, "state": entry.state, **fields})
        return rows


def read_ledger(folder: Path) -> Ledger:
    """An empty one where no campaign has written any."""
    path = folder / LEDGER
    if not path.exists():
        return Ledger()
    hint = "Restore it, or remove it: the findings beside it then start a new one."
    try:
        data = loads(read_text(path, 64 * 1024**2))
        if data["format"] != FORMAT:
            raise InputError(f"{path}: has format {data['format']}, and this version reads {FORMAT}.", "Upgrade.")
        return codec.decode(Ledger, data)
    except (ValidationError, KeyError, TypeError):
        raise InputError(f"{path}: is no ledger, since an entry has the wrong shape.", hint) from None
    except ValueError as error:
        raise InputError(f"{path}: is not JSON: {error}.", hint) from None

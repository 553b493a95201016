"""The `--out` folder: one run at a time, and never at the cost of a file that we did not write."""

import contextlib
import fcntl
import os
import re
from pathlib import Path
from typing import Final, Self

from conformance.files import cannot_write, read_text, write_text
from conformance.model.errors import InputError
from conformance.model.signature import UNREDUCED

INVENTORY: Final = "axon-conformance.files"
FINDINGS: Final = "findings"
FIXED: Final = "fixed"

LEDGER: Final = "ledger.json"
EXPLORED: Final = "explored.jsonl"

_CAMPAIGN_FINDING: Final = re.compile(rf"{FIXED}/.*|{FINDINGS}/.*-[0-9a-f]{{8}}(?:{UNREDUCED})?\.axon")


def is_campaign_finding(name: str) -> bool:
    """A campaign names a witness for its signature, where other jobs number theirs."""
    return _CAMPAIGN_FINDING.fullmatch(name) is not None


class Busy(InputError):
    """Another run is writing to the folder."""


class OutFolder:
    """Keeps an inventory of our files, and replaces or removes only those."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(path, os.O_RDONLY)
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"{path}: is a file.", "Give a folder with --out.") from None
        except OSError as error:
            raise cannot_write(path, error) from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise Busy(
                f"{path}: another run is writing here.", "Wait, or give another --out.", blocker="out_busy"
            ) from None
        listed = read_text(path / INVENTORY).split("\n") if (path / INVENTORY).exists() else []
        inside = (name for name in listed if name and (path / name).resolve().is_relative_to(path.resolve()))
        self._ours = dict.fromkeys(inside)

    @classmethod
    def first_free(cls, path: Path) -> Self:
        """This folder, or a numbered neighbour while another run has it."""
        for number in range(1, 100):
            with contextlib.suppress(Busy):
                return cls(path if number == 1 else path.with_name(f"{path.name}-{number}"))
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def ours(self) -> list[str]:
        return list(self._ours)

    def campaign_findings(self) -> list[str]:
        """Our files that a fuzz campaign found, open or fixed."""
        return [name for name in self._ours if is_campaign_finding(name) and (self.path / name).exists()]

    def require_free(self, *names: str) -> None:
        for name in names:
            if name not in self._ours and os.path.lexists(self.path / name):
                raise InputError(
                    f"{self.path / name}: was not written by us, so it is not ours to replace.",
                    "Move it, or give another --out.",
                    blocker="out_not_ours",
                )

    def claim(self, name: str) -> Path:
        """The path of a file that we are about to write."""
        self.claim_all(name)
        return self.path / name

    def claim_all(self, *names: str) -> None:
        """The inventory is written once for them all."""
        self.require_free(*names)
        if not self._ours.keys() >= set(names):
            self._ours |= dict.fromkeys(names)
            self._save()

    def write(self, name: str, text: str) -> Path:
        path = self.claim(name)
        write_text(path, text)
        return path

    def remove(self, *names: str) -> None:
        """Remove those of these files that are ours."""
        for name in set(names) & set(self._ours):
            (self.path / name).unlink(missing_ok=True)
            del self._ours[name]
        self._save()

    def _save(self) -> None:
        write_text(self.path / INVENTORY, "".join(f"{name}\n" for name in self._ours))

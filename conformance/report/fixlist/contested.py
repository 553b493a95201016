"""Which goldens no real release gives, so that a reader knows when an accusation rests on our word alone.

`make docs` writes `contested.json` from the recorded run of a release. It knows a case by what the case gives a
runtime and expects of it, so a witness is known under any name, and an edited case is not.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Final

from conformance.model import codec
from conformance.model.case import Case
from conformance.model.values import Json, canonical

FILE: Final = "contested.json"

_ONLY_FOR_JUDGING: Final = (
    *("id", "clause", "about", "basis", "needs", "plain", "edition", "signature", "found_on"),
    *("abort", "walks", "compile", "twin", "pins", "golden", "facts", "expect", "system_prompts"),
)


@dataclass(frozen=True)
class Contest:
    release: str
    basis: str

    def __str__(self) -> str:
        return f"{self.release} gives the expected value in no mode. Our basis: {self.basis or 'none is given.'}"


def stimulus(case: Case) -> dict[str, Json]:
    """All that a runtime is given of a case."""
    return {name: value for name, value in codec.encode(case).items() if name not in _ONLY_FOR_JUDGING}


def _digest(case: Case) -> str:
    text = canonical([stimulus(case), case.golden])
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()[:16]


def render_contested(release: str, cases: Iterable[Case]) -> str:
    goldens = {case.id: _digest(case) for case in cases}
    return json.dumps({"release": release, "goldens": goldens}, indent=2, sort_keys=True) + "\n"


@cache
def _shipped() -> Json:
    return json.loads((files(__package__) / FILE).read_bytes())


def contest_of(case: Case) -> Contest | None:
    if _digest(case) in _shipped()["goldens"].values():
        return Contest(_shipped()["release"], " ".join(case.basis.split()))
    return None

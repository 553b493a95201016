"""Which cases and clauses of a released edition have been corrected since a version of the suite.

A baseline or a snapshot from before a correction is outdated there. That fails nothing, so an upgrade
never turns a green build red.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Final

from conformance.files import Strict, parse_toml, read_text

_REGISTER: Final = Path(__file__).with_name("corrections.toml")


class _Correction(Strict):
    version: str
    cases: list[str] = []
    clauses: list[str] = []
    why: str


class _Register(Strict):
    correction: list[_Correction] = []


@dataclass(frozen=True)
class Corrected:
    cases: frozenset[str]
    """Those that were edited, added or removed."""
    clauses: frozenset[str]
    """Those that can give another verdict on an unchanged case."""


def release_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", version)]


@cache
def corrected_since(version: str) -> Corrected:
    cases: set[str] = set()
    clauses: set[str] = set()
    for correction in parse_toml(_Register, read_text(_REGISTER), str(_REGISTER)).correction:
        if release_order(correction.version) > release_order(version):
            cases.update(correction.cases)
            clauses.update(correction.clauses)
    return Corrected(frozenset(cases), frozenset(clauses))

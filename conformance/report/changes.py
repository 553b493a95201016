"""Where two behaviours differ, and the causes under which people read that."""

import os.path
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Final, Literal, NamedTuple

from conformance.model.modes import in_order
from conformance.model.signature import Signature
from conformance.model.values import NOT_REPORTED, Json, canonical, same
from conformance.model.verdict import Result
from conformance.report.text import shortened

Kind = Literal["regression", "uncovered", "fix", "unjudged", "behaviour"]

SHOWN: Final = 240
_LEAD: Final = 30


@dataclass(frozen=True)
class Change:
    """One difference in one case and mode."""

    kind: Kind
    subject: str
    """A clause, or an aspect of behaviour."""
    message: str
    case: str
    mode: str
    lines: tuple[str, ...] = ()
    """The difference itself, each line after `-` or `+`."""
    fault: str = ""
    """For a failure that came or went, its kind."""

    @property
    def signature(self) -> Signature:
        """What is no failure has no declared kind, so its words stand for one."""
        return Signature(self.subject, self.fault or self.message)


@dataclass(frozen=True)
class Cause:
    """Changes that look like one change to the runtime."""

    kind: Kind
    subject: str
    message: str
    modes: tuple[str, ...]
    cases: tuple[str, ...]
    example: Change
    also: tuple[str, ...] = ()
    """Further subjects that changed in none but these cases."""
    failing: tuple[str, ...] = ()
    """For snapshots, which hold no verdicts: the clauses that fail now in most of these cases."""


class Departure(NamedTuple):
    path: tuple[str | int, ...]
    old: Json
    new: Json


def departures(old: Json, new: Json, path: tuple[str | int, ...] = ()) -> Iterator[Departure]:
    """The smallest parts in which two values differ. An absent part is `NOT_REPORTED`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from departures(old.get(key, NOT_REPORTED), new.get(key, NOT_REPORTED), (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new):
            for index, pair in enumerate(zip(old, new, strict=True)):
                yield from departures(*pair, (*path, index))
        else:
            start = _alike(old, new)
            end = _alike(old[start:][::-1], new[start:][::-1])
            was, now = (items[start : len(items) - end] or NOT_REPORTED for items in (old, new))
            yield Departure((*path, f"[{start}:]") if start or end else path, was, now)
    elif old is not new and (old is NOT_REPORTED or new is NOT_REPORTED or not same(old, new)):
        yield Departure(path, old, new)


def _alike(left: list[Json], right: list[Json]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, pair in pairs if not same(*pair)), min(len(left), len(right)))


def shorten(text: str, limit: int = SHOWN) -> str:
    """In ASCII, for a terminal."""
    return shortened(text, limit, "...")


def contrast(sides: dict[str, str]) -> tuple[str, ...]:
    """A line for each side that has a text. Two long texts are shown from where they part."""
    texts = {lead: text for lead, text in sides.items() if text}
    shared = len(os.path.commonprefix(list(texts.values()))) if len(texts) == 2 else 0  # noqa: RUF071 (not paths)
    start, dots = (shared - _LEAD, "...") if shared > 2 * _LEAD else (0, "")
    return tuple(f"{lead}: {shorten(dots + text[start:])}" for lead, text in texts.items())


def _lines(departure: Departure) -> tuple[str, ...]:
    steps = (f"[{key}]" if isinstance(key, int) else key if key[:1] == "[" else f".{key}" for key in departure.path)
    place = shorten("".join(steps).removeprefix("."), 80)
    sides = {"-": departure.old, "+": departure.new}
    return contrast({f"{sign} {place}": canonical(value) for sign, value in sides.items() if value is not NOT_REPORTED})


def behaviour_changes(case: str, mode: str, old: dict[str, Json], new: dict[str, Json]) -> list[Change]:
    """A change for each aspect that differs. Another outcome explains all the rest."""
    by_aspect = defaultdict(list)
    for departure in departures(old, new):
        by_aspect[str(departure.path[0])].append(departure)
    if "outcome" in by_aspect:
        found = [d for aspect in ("outcome", "diagnostic", "errors") for d in by_aspect.get(aspect, ())]
        by_aspect = defaultdict(list, outcome=found)
    return [
        Change("behaviour", aspect, _verb(found), case, mode, tuple(line for d in found[:3] for line in _lines(d)))
        for aspect, found in by_aspect.items()
    ]


def _verb(found: list[Departure]) -> str:
    path, old, new = found[0]
    if path == ("outcome",) and isinstance(old, str) and isinstance(new, str):
        return shorten(f"was {old}, is {new}", 80)
    if path[0] == "calls" and len(path) > 2:
        return f"other {shorten(str(path[2]), 40)}"
    if all(departure.old is NOT_REPORTED for departure in found):
        return "added"
    return "gone" if all(departure.new is NOT_REPORTED for departure in found) else "changed"


def causes(changes: Iterable[Change], results: Mapping[str, Result]) -> list[Cause]:
    """Group changes, the widest first.

    One fault trips several clauses, so a group that lies wholly inside a wider one is folded into that.
    """
    groups: dict[tuple[Kind, Signature], list[Change]] = defaultdict(list)
    for change in changes:
        groups[change.kind, change.signature].append(change)

    found: list[Cause] = []
    reaches: list[set[tuple[str, str]]] = []
    for group in sorted(groups.values(), key=_widest_first):
        cause = _cause_of(group, results)
        reach = {(change.case, change.mode) for change in group}
        for place, wider in enumerate(found):
            if wider.kind == cause.kind and _explains(reaches[place], reach):
                if cause.subject not in (wider.subject, *wider.also):
                    found[place] = replace(wider, also=(*wider.also, cause.subject))
                break
        else:
            found.append(cause)
            reaches.append(reach)
    return sorted(found, key=lambda cause: -len(cause.cases))


def _widest_first(group: list[Change]) -> tuple[int, str, str, str]:
    return -len(group), group[0].kind, group[0].subject, group[0].signature.kind


def _cause_of(group: list[Change], results: Mapping[str, Result]) -> Cause:
    example = min(group, key=lambda change: _as_example(change, results[change.case]))
    modes = in_order([change.mode for change in group])
    cases = tuple(sorted({change.case for change in group}))
    return Cause(example.kind, example.subject, example.message, modes, cases, example)


def _as_example(change: Change, result: Result) -> tuple[bool, int, str, str]:
    """The best is the smallest case that is about the clause."""
    case = result.trial.case
    return case.clause != change.subject, len(case.source), change.case, change.mode


def _explains(wider: set[tuple[str, str]], narrower: set[tuple[str, str]]) -> bool:
    """A change that touches nearly every case contains the others by chance, so it has to be of like size."""
    return narrower <= wider and 2 * len({case for case, _ in narrower}) >= len({case for case, _ in wider})

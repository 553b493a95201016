"""Where two behaviours differ, and the groups in which people read that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Final, Literal

from conformance.model.modes import in_order
from conformance.model.signature import Signature
from conformance.model.values import NOT_REPORTED, Json, canonical
from conformance.model.verdict import Result
from conformance.report.text import clipped, from_where_they_part
from conformance.triage.departures import Departure, departures

Kind = Literal["regression", "uncovered", "fix", "unjudged", "behaviour"]

SHOWN: Final = 240
_PARTICULARS: Final = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\d+""")
"""The names and numbers in a compiler's error."""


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
    """What alike changes share, where their messages may differ. For a failure that came or went, its kind."""

    @property
    def signature(self) -> Signature:
        return Signature(self.subject, self.fault or self.message)


@dataclass(frozen=True)
class ChangeGroup:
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
    """For snapshots, which hold no verdicts: the clauses that these cases now fail, or keep from being judged."""
    broke: tuple[str, ...] = ()
    """For snapshots: the headlines of the causes behind those failures."""


def contrast(sides: dict[str, str]) -> tuple[str, ...]:
    """A line for each side that has a text. Two long texts are shown from where they part."""
    texts = {lead: text for lead, text in sides.items() if text}
    ends = from_where_they_part(list(texts.values()))
    return tuple(f"{lead}: {clipped(end, SHOWN)}" for lead, end in zip(texts, ends, strict=True))


def _lines(found: list[Departure]) -> tuple[str, ...]:
    lines: list[str] = []
    for departure in found[:3]:
        sides = {}
        for sign, value in (("-", departure.old), ("+", departure.new)):
            if value is not NOT_REPORTED:
                sides[f"{sign} {clipped(departure.place, 80)}"] = canonical(value)
        lines += contrast(sides)
    return tuple(lines)


def behaviour_changes(case: str, mode: str, old: dict[str, Json], new: dict[str, Json]) -> list[Change]:
    """A change for each aspect that differs. Another outcome explains all the rest."""
    by_aspect = defaultdict(list)
    for departure in departures(old, new):
        by_aspect[str(departure.path[0])].append(departure)
    if "outcome" not in by_aspect:
        return [Change("behaviour", name, _verb(found), case, mode, _lines(found)) for name, found in by_aspect.items()]

    # The message gives the outcome, so the runtime's own words come first.
    lines = _lines([*by_aspect["errors"], *by_aspect["diagnostic"], *by_aspect["outcome"]])
    was, now = old.get("outcome"), new.get("outcome")
    change = Change("behaviour", "outcome", clipped(f"was {was}, is {now}", 80), case, mode, lines)
    if now == "refused":
        error = _first_error(str(new.get("errors", "")))
        message = clipped(f"no longer compiles: {error or 'no error is given'}", SHOWN)
        return [replace(change, message=message, fault=f"refused: {_PARTICULARS.sub('', error)}")]
    if was == "refused" and now in ("accepted", "completed"):
        return [replace(change, message="compiles now")]
    return [change]


def _first_error(errors: str) -> str:
    """The longest of the first lines, since a compiler may open with the file's name and a count."""
    return max((line.strip() for line in errors.split("\n")[:2]), key=len)


def _verb(found: list[Departure]) -> str:
    path = found[0].path
    if path[0] == "calls" and len(path) > 2:
        return f"other {clipped(str(path[2]), 40)}"
    if all(departure.old is NOT_REPORTED for departure in found):
        return "added"
    if all(departure.new is NOT_REPORTED for departure in found):
        return "gone"
    return "changed"


def grouped(changes: Iterable[Change], results: Mapping[str, Result]) -> list[ChangeGroup]:
    """The widest group first.

    One fault trips several clauses, so a group that lies wholly inside a wider one is folded into that.
    """
    alike: dict[tuple[Kind, Signature], list[Change]] = defaultdict(list)
    for change in changes:
        alike[change.kind, change.signature].append(change)

    groups: list[ChangeGroup] = []
    reaches: list[set[tuple[str, str]]] = []
    for members in sorted(alike.values(), key=_widest_first):
        group = _group_of(members, results)
        reach = {(change.case, change.mode) for change in members}
        for place, wider in enumerate(groups):
            if wider.kind == group.kind and _explains(reaches[place], reach):
                if group.subject not in (wider.subject, *wider.also):
                    groups[place] = replace(wider, also=(*wider.also, group.subject))
                break
        else:
            groups.append(group)
            reaches.append(reach)
    return sorted(groups, key=lambda group: -len(group.cases))


def _widest_first(members: list[Change]) -> tuple[int, str, str, str]:
    return -len(members), members[0].kind, members[0].subject, members[0].signature.kind


def _group_of(members: list[Change], results: Mapping[str, Result]) -> ChangeGroup:
    example = min(members, key=lambda change: _as_example(change, results[change.case]))
    modes = in_order([change.mode for change in members])
    cases = tuple(sorted({change.case for change in members}))
    return ChangeGroup(example.kind, example.subject, example.message, modes, cases, example)


def _as_example(change: Change, result: Result) -> tuple[bool, int, str, str]:
    """The best is the smallest case that is about the clause."""
    case = result.trial.case
    return case.clause != change.subject, len(case.source), change.case, change.mode


def _explains(wider: set[tuple[str, str]], narrower: set[tuple[str, str]]) -> bool:
    """A change that touches nearly every case contains the others by chance, so it has to be of like size."""
    return narrower <= wider and 2 * len({case for case, _ in narrower}) >= len({case for case, _ in wider})

"""One case as the page shows it: a row in the list, and the view that the row opens."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Final, NamedTuple

from conformance.clauses import CLAUSES
from conformance.language import tree
from conformance.model.verdict import Result, Verdict
from conformance.report.divergence import Spot, flow_of, locate
from conformance.report.fixlist.sides import comparison, narrowed
from conformance.report.formats.page.graph import Graph, draw
from conformance.report.formats.run_report import Mark, RunReport
from conformance.report.text import shortened

MAX_LINES: Final = 300
_WORST_WORD_FIRST: Final = ("error", "fail", "blocked", "warn", "pass", "partial", "unsupported")


class Piece(NamedTuple):
    text: str
    differs: bool
    """Whether the other side of a comparison lacks it."""


class Side(NamedTuple):
    label: str
    pieces: list[Piece]


class Sighting(NamedTuple):
    spot: Spot
    modes: list[str]


@dataclass(frozen=True)
class Fault:
    """The verdicts of one kind on one clause, in all the modes that got them."""

    verdicts: list[Verdict]
    sightings: list[Sighting] = field(default_factory=list)


class ProgramLine(NamedTuple):
    text: str
    faults: list[int]
    """The numbers of those that show on it."""


@dataclass(frozen=True)
class View:
    faults: list[Fault]
    lines: list[ProgramLine]
    lines_left_out: int
    parsed: bool
    graph: Graph | None
    held: list[str]
    """The clauses that passed in every mode."""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|\W", text)


def _against(text: str, other: str) -> list[Piece]:
    words = _words(text)
    matcher = SequenceMatcher(None, words, _words(other), autojunk=False)
    # Marking nearly all of each side would point at nothing.
    if matcher.ratio() < 0.5:
        return [Piece(text, differs=False)]
    pieces = []
    for tag, start, end, *_ in matcher.get_opcodes():
        if start < end:
            pieces.append(Piece("".join(words[start:end]), differs=tag != "equal"))
    return pieces


def sides(verdicts: Sequence[Verdict]) -> list[Side]:
    """Each side against the first, and the first against the second."""
    rows = comparison(verdicts)
    texts = [shortened(row.text, 1000) for row in rows]
    if len(rows) == 1:
        return [Side(rows[0].label, _against(texts[0], texts[0]))]
    found = []
    for place, row in enumerate(rows):
        other = texts[1] if place == 0 else texts[0]
        found.append(Side(row.label, _against(texts[place], other)))
    return found


def troubles(result: Result) -> list[Verdict]:
    """Every verdict but the passes: failures first, and among those the case's own clause."""
    order = list(CLAUSES)
    own = result.trial.case.clause
    found = [verdict for verdict in result.verdicts if verdict.status != "pass"]
    return sorted(found, key=lambda each: (each.status != "fail", each.clause != own, order.index(each.clause)))


def case_mark(run: RunReport, result: Result) -> Mark:
    marks = [run.verdict_mark(verdict.clause, verdict.status) for verdict in result.verdicts]
    return min(marks, key=lambda mark: _WORST_WORD_FIRST.index(mark.word), default=Mark("quiet", "not judged"))


def _node_id(spot: Spot) -> int | None:
    return id(spot.node) if spot.node else None


def _sightings(result: Result, verdicts: list[Verdict], flow: tree.Flow) -> list[Sighting]:
    found: dict[tuple[int | None, str], Sighting] = {}
    for verdict in verdicts:
        for spot in locate(result.trial, verdict, flow):
            sighting = found.setdefault((_node_id(spot), spot.why), Sighting(spot, []))
            sighting.modes.append(verdict.mode)
    return list(found.values())


def _faults(result: Result, flow: tree.Flow | None) -> list[Fault]:
    alike: dict[tuple[str, str, str], list[Verdict]] = defaultdict(list)
    for verdict in troubles(result):
        alike[verdict.clause, verdict.status, verdict.message].append(verdict)
    faults = []
    for verdicts in alike.values():
        faults.append(Fault(narrowed(result, verdicts), _sightings(result, verdicts, flow) if flow else []))
    return faults


def view(result: Result) -> View:
    flow = flow_of(result.trial.case)
    faults = _faults(result, flow)
    on_nodes: dict[int | None, list[int]] = defaultdict(list)
    on_lines: dict[int, list[int]] = defaultdict(list)
    for number, fault in enumerate(faults, 1):
        for spot, _ in fault.sightings:
            for numbers in (on_nodes[_node_id(spot)], on_lines[spot.node.line if spot.node else 0]):
                if number not in numbers:
                    numbers.append(number)

    source = result.trial.case.source.rstrip().split("\n")
    lines = [ProgramLine(shortened(text, 600), on_lines[line]) for line, text in enumerate(source[:MAX_LINES], 1)]
    troubled = {fault.verdicts[0].clause for fault in faults}
    return View(
        faults,
        lines,
        lines_left_out=len(source) - len(lines),
        parsed=flow is not None,
        graph=draw(flow, on_nodes) if flow else None,
        held=list(dict.fromkeys(verdict.clause for verdict in result.verdicts if verdict.clause not in troubled)),
    )

"""One case as the page shows it: a row in the list, and the view that the row opens."""

import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Final

from conformance.clauses import CLAUSES
from conformance.model.verdict import Result, Verdict
from conformance.report.page.divergence import Spot, flow_of, locate
from conformance.report.page.graph import Graph, draw
from conformance.report.standing import Mark, Standing
from conformance.report.terminal import comparison
from conformance.report.text import shortened

MAX_LINES: Final = 300


Pieces = list[tuple[str, bool]]
"""Text in pieces, each with whether the other side of a comparison lacks it."""


@dataclass(frozen=True)
class Fault:
    """The verdicts of one kind on one clause, in all the modes that got them."""

    verdicts: list[Verdict]
    spots: list[tuple[Spot, list[str]]]
    """Each with the modes in which the fault shows there."""


@dataclass(frozen=True)
class View:
    faults: list[Fault]
    lines: list[tuple[str, list[int]]]
    """The program, with the numbers of the faults that show on each line."""
    lines_left_out: int
    parsed: bool
    graph: Graph | None


def _against(text: str, other: str) -> Pieces:
    mine, theirs = (re.findall(r"\w+|\W", side) for side in (text, other))
    matcher = SequenceMatcher(None, mine, theirs, autojunk=False)
    # Marking nearly all of each side would point at nothing.
    if matcher.ratio() < 0.5:
        return [(text, False)]
    return [("".join(mine[start:end]), tag != "equal") for tag, start, end, *_ in matcher.get_opcodes() if start < end]


def sides(verdicts: list[Verdict]) -> list[tuple[str, Pieces]]:
    """Each side against the first, and the first against the second."""
    pairs = [(name, shortened(text, 1000)) for name, text in comparison(verdicts)]
    return [
        (name, _against(text, pairs[0 if place or len(pairs) == 1 else 1][1]))
        for place, (name, text) in enumerate(pairs)
    ]


def troubles(result: Result) -> list[Verdict]:
    """Every verdict but the passes: failures first, and among those the case's own clause."""
    order = list(CLAUSES)
    return sorted(
        (verdict for verdict in result.verdicts if verdict.status != "pass"),
        key=lambda v: (v.status != "fail", v.clause != result.trial.case.clause, order.index(v.clause)),
    )


def case_mark(run: Standing, result: Result) -> Mark:
    marks = [run.verdict_mark(verdict.clause, verdict.status) for verdict in result.verdicts]
    words = ("error", "fail", "blocked", "warn", "pass", "partial", "unsupported")
    return min(marks, key=lambda mark: words.index(mark.word), default=Mark("quiet", "not judged"))


def view(result: Result) -> View:
    flow = flow_of(result.trial.case)
    grouped: dict[tuple[str, str, str], list[Verdict]] = defaultdict(list)
    for verdict in troubles(result):
        grouped[verdict.clause, verdict.status, verdict.message].append(verdict)
    faults = []
    on_nodes: dict[int | None, list[int]] = defaultdict(list)
    on_lines: dict[int, list[int]] = defaultdict(list)
    for number, verdicts in enumerate(grouped.values(), 1):
        spots: dict[tuple[int | None, str], tuple[Spot, list[str]]] = {}
        for verdict in verdicts:
            for spot in locate(result.trial, verdict, flow) if flow else ():
                key = id(spot.node) if spot.node else None
                spots.setdefault((key, spot.why), (spot, []))[1].append(verdict.mode)
                for marks in (on_nodes[key], on_lines[spot.node.line if spot.node else 0]):
                    marks += [number] * (number not in marks)
        faults.append(Fault(verdicts, list(spots.values())))
    source = result.trial.case.source.rstrip().split("\n")
    lines = [(shortened(line, 600), on_lines.get(number, [])) for number, line in enumerate(source[:MAX_LINES], 1)]
    return View(faults, lines, len(source) - len(lines), flow is not None, draw(flow, on_nodes) if flow else None)

"""One case as the page shows it: a row in the list, and the view that the row opens."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile
from typing import Final

from conformance.clauses import CLAUSES
from conformance.model.verdict import Result, Verdict
from conformance.report.page.divergence import Spot, flow_of, locate
from conformance.report.page.graph import Graph, draw
from conformance.report.standing import Mark, Standing, comparison, shortened

MAX_LINES: Final = 300


@dataclass(frozen=True)
class Side:
    """One side of a comparison, split around the part in which the sides differ."""

    name: str
    before: str
    differing: str = ""
    after: str = ""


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


def _shared(texts: list[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def sides(verdicts: list[Verdict]) -> list[Side]:
    pairs = [(name, shortened(text, 1000)) for name, text in comparison(verdicts)]
    texts = [text for _, text in pairs]
    start = _shared(texts)
    end = _shared([text[start:][::-1] for text in texts])
    # Marking nearly all of each side would point at nothing.
    if len(texts) < 2 or start + end < 6:
        return [Side(name, text) for name, text in pairs]
    return [Side(name, text[:start], text[start : len(text) - end], text[len(text) - end :]) for name, text in pairs]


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

"""What was expected, beside what each mode did."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from conformance.clauses.mode_run import ModeRun
from conformance.model.values import NOT_REPORTED, canonical
from conformance.model.verdict import Result, Verdict
from conformance.report.text import clipped, from_where_they_part
from conformance.triage.departures import departures
from conformance.triage.symptoms import sides_of

EXPECTED: Final = "expected"
_READABLE: Final = 200


class Row(NamedTuple):
    label: str
    text: str


def comparison(verdicts: Sequence[Verdict]) -> list[Row]:
    """Modes that did the same share a row. Modes that only disagree have no expected side."""
    modes_by_actual: dict[str, list[str]] = defaultdict(list)
    for verdict in verdicts:
        modes_by_actual[verdict.actual].append(verdict.mode)
    rows = []
    for expected in dict.fromkeys(verdict.expected for verdict in verdicts):
        if expected and expected not in modes_by_actual:
            rows.append(Row(EXPECTED, expected))
    if not rows and not any(modes_by_actual):
        return []
    return rows + [Row(", ".join(modes), actual) for actual, modes in modes_by_actual.items()]


def narrowed(result: Result, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """A verdict keeps only the start of a long value, so this gives it the first part that differs."""
    if all(max(len(verdict.expected), len(verdict.actual)) <= _READABLE for verdict in verdicts):
        return list(verdicts)
    runs = {run.mode.name: run for run in ModeRun.each(result.trial)}
    return [_narrowed(runs.get(verdict.mode), verdict) for verdict in verdicts]


def _narrowed(run: ModeRun | None, verdict: Verdict) -> Verdict:
    sides = sides_of(run, verdict) if run else None
    if sides is None:
        return verdict
    departure = next(departures(sides.due, sides.actual))
    texts = ["nothing" if value is NOT_REPORTED else canonical(value) for value in (departure.old, departure.new)]
    lead = f"at {departure.place}: " if departure.path else ""
    expected, actual = (clipped(lead + text, _READABLE) for text in from_where_they_part(texts))
    return replace(verdict, expected=expected, actual=actual)

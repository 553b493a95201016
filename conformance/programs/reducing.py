"""Making a failing program small, for a bug report."""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Final

from conformance.bench.bench import Bench
from conformance.clauses import CLAUSES
from conformance.jobs.interrupts import raise_if_interrupted
from conformance.jobs.observing import attempt
from conformance.jobs.progress import Progress
from conformance.language import tree
from conformance.model.case import Case
from conformance.model.errors import ConformanceError, InputError, Unavailable
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.prediction.sketch import Sketch
from conformance.programs.world.schema import Schema
from conformance.triage.grouping import LEVELS
from conformance.triage.known import triggered_by
from conformance.triage.moves import SHRINKING
from conformance.triage.reducer import Failing, Reducer, failing_alike
from conformance.triage.replay import is_that_bug

RERUNS: Final = 3


@dataclass(frozen=True)
class Reduction:
    start: Failing
    smallest: Failing
    cut_short: bool
    other_clauses: tuple[str, ...]
    """Those that failed too, and could have been reduced for."""

    @property
    def signature(self) -> Signature:
        return triggered_by(self.smallest.fault, self.smallest.features, reduced=not self.cut_short)


class ReductionJob:
    def __init__(self, bench: Bench, progress: Progress, seconds: float) -> None:
        self._bench, self._progress, self._seconds = bench, progress, seconds
        self._began: float | None = None
        self.runs = 0

    def _run(self, case: Case, *, fresh: bool = False) -> Result:
        raise_if_interrupted()
        self.runs += 1
        self._progress.update(f"{self.runs} runs", completed=int(time.monotonic() - self._began) if self._began else 0)
        result = attempt(self._bench, case, fresh=fresh, control=case.plain)
        for gap in result.trial.gaps.values():
            if gap.blocker:
                raise Unavailable(gap.reason, blocker=gap.blocker)
        return result

    def reduce(self, cases: Sequence[Case], clauses: Collection[str]) -> Reduction:
        """The weightiest failure of these clauses, or of any if none is given. Raises `ConformanceError`."""
        # An empty flow would miss its scenario's `expect` too, so there is nothing to learn from reducing a miss.
        results = [self._run(replace(case, expect=None), fresh=True) for case in cases]
        failures = [Failing(result, fault) for result in results for fault in result.faults()]
        wanted = [failing for failing in failures if failing.fault.clause in clauses or not clauses]
        if not wanted:
            raise _nothing_to_reduce(results, failures)
        start = min(wanted, key=_weight)
        tries = RERUNS if self._is_intermittent(start) else 1
        reducer = Reducer(self._run, start, tries=tries, seconds=self._seconds)
        self._began = time.monotonic()
        self._progress.begin("seconds", int(self._seconds))
        try:
            reducer.reduce((*SHRINKING, _less_sql))
        except KeyboardInterrupt:
            reducer.cut_short = True
        others = dict.fromkeys(failing.fault.clause for failing in wanted if failing.fault.clause != start.fault.clause)
        return Reduction(start, reducer.smallest, reducer.cut_short, tuple(others))

    def _is_intermittent(self, failing: Failing) -> bool:
        """Whether a run passes before the failure comes again. Raises `ConformanceError` if it never does come."""
        for passes in range(RERUNS):
            if failing_alike(self._run(failing.case), failing.fault):
                return passes > 0
        cause = f"{failing.fault.clause} failed once, and not in {RERUNS} more runs, so it cannot be reduced."
        raise ConformanceError(cause, blocker="intermittent")


def _less_sql(sketch: Sketch) -> Iterator[Sketch]:
    """A bug report should hold no more of a production schema than it needs."""
    if sketch.case.sql:
        stores = [store.name for store in sketch.program.all(tree.Store)]
        yield sketch.with_world(sql=Schema.read(sketch.case.sql, "").for_stores(stores).script(stores))


def _weight(failing: Failing) -> tuple[bool, bool, int, int]:
    """First the bug that a witness was saved for, then the clause that a case is about, then a must."""
    case, clause = failing.case, CLAUSES[failing.fault.clause]
    is_its_bug = case.signature is not None and is_that_bug(failing.fault, case.signature)
    return not is_its_bug, clause.id != case.clause, LEVELS.index(clause.level), list(CLAUSES).index(clause.id)


def _nothing_to_reduce(results: list[Result], failures: list[Failing]) -> ConformanceError:
    if failures:
        failing = ", ".join(dict.fromkeys(each.fault.clause for each in failures))
        return InputError("That clause does not fail here.", f"These do: {failing}.", blocker="nothing_fails")
    for result in results:
        for verdict in result.verdicts:
            if verdict.status in ("blocked", "error", "unsupported"):
                reason = ": ".join(filter(None, (verdict.message, verdict.actual)))
                return ConformanceError(f"{result.id} could not be judged: {reason}", blocker="not_judged")
    hint = "Name the runtime that has the bug with --runner, and steer the flow with --arg or a scenario."
    return InputError("No clause fails, so there is nothing to reduce.", hint, blocker="nothing_fails")

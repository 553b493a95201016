"""What a worker does with its cases."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from conformance.bench.bench import Bench
from conformance.clauses import judge
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.errors import ConformanceError, Unavailable
from conformance.model.modes import COMPILE
from conformance.model.observation import Gap, Trial
from conformance.model.values import Json
from conformance.model.verdict import Result

SUSPECT_AFTER: Final = 3
GIVE_UP_AFTER: Final = 20


def died(result: Result) -> bool:
    return any(verdict.clause == "wire.survives" for verdict in result.failures)


def attempt(bench: Bench, case: Case, *, fresh: bool = False, control: bool = False) -> Result:
    """Run a case. A fault in our code or an adapter's is that case's `error`, and the job goes on."""
    try:
        return bench.run(case, fresh=fresh, control=control)
    except ConformanceError:
        raise
    except Exception as error:
        bench.runtime.stop()
        gap = Gap("error", bench.runtime.redactor.text(f"{type(error).__name__}: {error}"))
        return judge(Trial(case, gaps=dict.fromkeys((COMPILE,) if case.compile else bench.modes, gap)), bench.modes)


def still_usable(bench: Bench, result: Result) -> None:
    """End the job, with one diagnosis, when the runtime no longer answers anything."""
    count = bench.runtime.deaths = bench.runtime.deaths + 1 if died(result) else 0
    # A server that we cannot restart stays dead, and the next cases would be blamed for it.
    suspect_after = SUSPECT_AFTER if bench.identity.restartable else 1
    if count < suspect_after:
        return
    # It brings the parser, which a worker otherwise starts without.
    from conformance.bench.doctor import canary

    if count >= GIVE_UP_AFTER or died(attempt(bench, canary())):
        last = next(verdict for verdict in result.failures if verdict.clause == "wire.survives")
        raise Unavailable(
            f"The runtime failed to answer {count} case{'s' * (count > 1)} in a row; "
            f"on the last, {result.id}, {last.message} ({last.actual}).",
            "Mend that, then use --resume.",
            blocker="runtime_keeps_dying",
        )


def observe(bench: Bench, task: Json) -> Iterator[Json]:
    for case in (codec.decode(Case, data) for data in task["cases"]):
        result = attempt(bench, case, fresh=task["fresh"], control=task["control"])
        # The controller has the case already.
        yield codec.encode(replace(result, trial=replace(result.trial, case=Case(case.id, ""))))
        if not task["fresh"]:
            still_usable(bench, result)

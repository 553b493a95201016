"""Running one case on a worker without letting it end the job, and knowing when the runtime is past use."""

from typing import Final

from conformance.bench.bench import Bench
from conformance.clauses import judge
from conformance.model.case import Case
from conformance.model.errors import ConformanceError, Unavailable
from conformance.model.modes import COMPILE
from conformance.model.observation import Gap, Trial
from conformance.model.verdict import Result, Verdict

SUSPECT_AFTER: Final = 3
GIVE_UP_AFTER: Final = 20


def attempt(bench: Bench, case: Case, *, fresh: bool = False, control: bool = False) -> Result:
    """Run a case. A fault in our code or an adapter's is that case's `error`, and the job goes on."""
    try:
        return bench.run(case, fresh=fresh, control=control)
    except ConformanceError:
        raise
    except Exception as error:
        bench.runtime.stop()
        gap = Gap("error", bench.runtime.redactor.text(f"{type(error).__name__}: {error}"))
        modes = (COMPILE,) if case.compile else bench.modes
        return judge(Trial(case, gaps=dict.fromkeys(modes, gap), edition=bench.edition), bench.modes)


def insist(bench: Bench, case: Case, *, fresh: bool = False, control: bool = False) -> Result:
    """Run a case for a job that cannot go on without its verdicts. Raises `ConformanceError` if there are none."""
    result = attempt(bench, case, fresh=fresh, control=control or case.plain)
    for gap in result.trial.gaps.values():
        if gap.blocker:
            raise Unavailable(gap.reason, blocker=gap.blocker)
    for verdict in result.verdicts:
        if verdict.status == "error":
            raise ConformanceError(f"{case.id} could not be judged: {verdict.message}.", blocker="internal_error")
    return result


def _death(result: Result) -> Verdict | None:
    for verdict in result.failures:
        if verdict.clause == "wire.survives":
            return verdict
    return None


def require_usable(bench: Bench, result: Result) -> None:
    """End the job, with one diagnosis, when the runtime no longer answers anything."""
    death = _death(result)
    if death is None:
        bench.runtime.deaths = 0
        return
    bench.runtime.deaths += 1
    deaths = bench.runtime.deaths
    # A server that we cannot restart stays dead, and the next cases would be blamed for it.
    if deaths < SUSPECT_AFTER and bench.identity.restartable:
        return
    # It brings the parser, which a worker otherwise starts without.
    from conformance.bench.doctor import canary

    if deaths >= GIVE_UP_AFTER or _death(attempt(bench, canary())):
        raise Unavailable(
            f"The runtime failed to answer {deaths} case{'s' * (deaths > 1)} in a row; "
            f"on the last, {result.id}, {death.message} ({death.actual}).",
            "Mend that.",
            blocker="runtime_keeps_dying",
        )

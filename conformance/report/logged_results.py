"""Results that come from a log, which a later version or a hand may have written."""

from collections.abc import Iterator, Sequence

from conformance.clauses import CLAUSES, judge
from conformance.clauses.aspects import PINNABLE
from conformance.model.errors import InputError
from conformance.model.modes import COMPILE, MODES
from conformance.model.observation import Trial
from conformance.model.verdict import Result


def judge_logged(trial: Trial, modes: Sequence[str]) -> Result:
    """Raises `InputError`. The clauses take for granted what holds of any trial that a bench has made."""
    try:
        return judge(trial, modes)
    except Exception as error:
        cause = f"{trial.case.id}: what is logged of it cannot be judged ({type(error).__name__}: {error})."
        raise InputError(cause, "Run the job again.") from None


def require_readable(result: Result) -> None:
    """Raises `ValueError`."""
    _require_known(result)
    _require_whole_histories(result.trial)


def _require_known(result: Result) -> None:
    verdicts, case = result.verdicts, result.trial.case
    clauses = {verdict.clause for verdict in verdicts} | {signature.clause for signature in result.signatures}
    modes = {verdict.mode for verdict in verdicts} | set(_modes_in(result.trial))
    aspects = {*(case.pins or ()), *(case.golden or ())}
    unknown_names = {
        "clause": clauses - set(CLAUSES),
        "mode": modes - {*MODES, COMPILE},
        "aspect": aspects - set(PINNABLE),
    }
    for kind, unknown in unknown_names.items():
        if unknown:
            raise ValueError(f"this version has no {kind} {min(unknown)!r}; upgrade")


def _modes_in(trial: Trial) -> Iterator[str]:
    runs = [*trial.observations, *trial.twin_observations, *trial.rough, trial.control, trial.repeat]
    for history in trial.histories:
        yield history.mode
        yield from (served.mode for played in history.rounds for served in played.served)
        runs += history.alone
    yield from (run.mode for run in runs if run)


def _require_whole_histories(trial: Trial) -> None:
    numbers = range(1, len(trial.case.requests) + 1)
    for history in trial.histories:
        places = range(len(history.alone))
        for played in history.rounds:
            are_there = [each.number in numbers and each.alone in places for each in played.served]
            if not (are_there and all(are_there)):
                raise ValueError("a history refers to a request or a run that is not there")

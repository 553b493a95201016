"""From a trial to its verdicts, one per clause and mode."""

from collections.abc import Iterator, Sequence

from conformance.clauses.comparison import Seen, as_golden, clip, worst
from conformance.clauses.declaration import DECLARED, HELD, Clause, Outcome, blocked, violation
from conformance.model.modes import COMPILE
from conformance.model.observation import Observation, Trial
from conformance.model.verdict import Result, Verdict

SURVIVES = "wire.survives"
_ON_PLAIN_PROGRAMS = ("mode.", "failure.identical", SURVIVES, "wire.terminator")


def judge(trial: Trial, modes: Sequence[str]) -> Result:
    verdicts = (
        Verdict(clause, mode, outcome.status, outcome.message, outcome.expected, outcome.actual, outcome.aspect)
        for clause, mode, outcome in _outcomes(trial, modes)
        if outcome.status is not None
    )
    return Result(trial, tuple(verdicts))


def _outcomes(trial: Trial, modes: Sequence[str]) -> Iterator[tuple[str, str, Outcome]]:
    # A program that names no clause has one promise to keep: that it runs.
    own = DECLARED.get(trial.case.clause) or DECLARED[SURVIVES]
    compilations = [c for c in (trial.deployed, trial.checked, trial.twin_compiled) if c is not None]
    crash = next((c for c in compilations if c.outcome == "crashed"), None)
    if crash:
        yield (
            SURVIVES,
            COMPILE,
            violation("the compiler crashed", expected="an answer", actual=clip(crash.errors)),
        )
    if own.compiler:
        gap = trial.gaps.get(COMPILE)
        if gap:
            yield own.id, COMPILE, Outcome(gap.status, gap.reason)
        else:
            yield own.id, COMPILE, blocked("the compiler crashed") if crash else own.check(trial)
    runs = {view.run.mode: view for view in Seen.each(trial)}
    for mode in modes:
        if mode in runs:
            for name, outcome in _judge_run(runs[mode], own):
                yield name, mode, outcome
        elif not own.compiler and (mode != "cli" or own.cli):
            yield own.id, mode, _unobserved(trial, mode, own)


def _unobserved(trial: Trial, mode: str, own: Clause) -> Outcome:
    if gap := trial.gaps.get(mode):
        return Outcome(gap.status, gap.reason)
    if trial.deployed is None or trial.deployed.outcome == "accepted":
        return Outcome("error", "the mode was never run")
    if trial.deployed.outcome == "crashed":
        return blocked("the compiler crashed")
    if own.may_refuse:
        # The refusal has to be for the case's own reason: its twin must compile.
        control = trial.twin_compiled
        if control is None or control.outcome == "accepted":
            return HELD
    return Outcome("blocked", "the program did not compile", actual=clip(trial.deployed.errors))


def _judges_silence(clause: Clause, run: Observation) -> bool:
    """A stream that merely lacks its end is the terminator's to report; any other silence is survival's."""
    unclosed = run.reply.outcome == "garbled" and run.reply.framing
    return clause.id == ("wire.terminator" if unclosed else SURVIVES)


def _judge_run(seen: Seen, own: Clause) -> Iterator[tuple[str, Outcome]]:
    trial, run = seen.trial, seen.run
    for clause in DECLARED.values():
        if clause.compiler or (run.mode == "cli" and not clause.cli):
            continue
        if not run.reply.answered and not _judges_silence(clause, run):
            if clause is own:
                yield clause.id, blocked("the runtime gave no answer")
        elif clause is own:
            pinned = [as_golden(seen, aspect) for aspect in clause.pins_of(trial.case) if not clause.arbitrates]
            yield clause.id, worst(clause.check(seen), *pinned)
        elif clause.universal and (not trial.case.plain or clause.id.startswith(_ON_PLAIN_PROGRAMS)):
            yield clause.id, clause.check(seen)

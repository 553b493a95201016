"""From a trial to its verdicts, one for each clause and mode.

A case names its own clause, which also holds it to its golden. Every other clause of the trial's
edition judges the runs that it applies to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from conformance.clauses.applicability import OWN_CASES
from conformance.clauses.comparison import as_golden, clip
from conformance.clauses.declaration import DECLARED, Clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Held, Outcome, Violation, worst
from conformance.clauses.predictions import departures
from conformance.clauses.program import quotes_a_number_or_bool
from conformance.model.case import Case
from conformance.model.modes import COMPILE, MODES
from conformance.model.observation import Compilation, Trial
from conformance.model.verdict import Result, Verdict

SURVIVES: Final = "wire.survives"


def own_clause(case: Case) -> Clause:
    """A program that names no clause has one promise to keep: that it runs."""
    return DECLARED.get(case.clause) or DECLARED[SURVIVES]


def judge(trial: Trial, modes: Sequence[str]) -> Result:
    own = own_clause(trial.case)
    if own.edition > trial.edition:
        own = DECLARED[SURVIVES]
    verdicts = list(_judge_compiler(trial, own))
    runs = {run.mode.name: run for run in ModeRun.each(trial)}
    clauses = _clauses_of_runs(trial, own)
    for mode in modes:
        if mode in runs:
            verdicts += _judge_run(runs[mode], own, clauses)
        elif not own.compiler and own.judges_mode(MODES[mode]):
            verdicts += _judge_unobserved(trial, mode, own)
    for departure in departures(list(runs.values()), own, verdicts):
        (failure,) = verdicts_of(departure.clause, departure.mode, departure.violation)
        verdicts = _with_failure(verdicts, failure)
    return Result(trial, tuple(verdicts))


def _with_failure(verdicts: list[Verdict], failure: Verdict) -> list[Verdict]:
    """A clause has one verdict in each mode, and the first failure stands."""
    place = (failure.clause, failure.mode)
    if any((verdict.clause, verdict.mode) == place and verdict.status == "fail" for verdict in verdicts):
        return verdicts
    elsewhere = [verdict for verdict in verdicts if (verdict.clause, verdict.mode) != place]
    return [*elsewhere, failure]


def verdicts_of(clause: Clause, mode: str, outcome: Outcome) -> list[Verdict]:
    """The verdict that an outcome amounts to, or none if there was nothing to look at."""
    match outcome:
        case Held():
            return [Verdict(clause.id, mode, "pass")]
        case Blocked(reason, actual):
            return [Verdict(clause.id, mode, "blocked", reason, actual=actual)]
        case Violation(kind, expected=expected, actual=actual, aspect=aspect):
            return [Verdict(clause.id, mode, "fail", clause.message(outcome), expected, actual, aspect, kind)]
    return []


def _compiler_crash(trial: Trial) -> Compilation | None:
    for compilation in (trial.deployed, trial.checked, trial.twin_compiled):
        if compilation and compilation.outcome == "crashed":
            return compilation
    return None


def _judge_compiler(trial: Trial, own: Clause) -> Iterator[Verdict]:
    crash = _compiler_crash(trial)
    if crash:
        violation = Violation("compiler-crashed", expected="an answer", actual=clip(crash.errors))
        yield from verdicts_of(DECLARED[SURVIVES], COMPILE, violation)
    if not own.compiler:
        return
    if gap := trial.gaps.get(COMPILE):
        yield Verdict(own.id, COMPILE, gap.status, gap.reason)
    elif crash:
        yield from verdicts_of(own, COMPILE, Blocked("the compiler crashed"))
    else:
        yield from verdicts_of(own, COMPILE, own.check(trial))


def _judge_unobserved(trial: Trial, mode: str, own: Clause) -> list[Verdict]:
    """Say why a mode has no run."""
    if gap := trial.gaps.get(mode):
        return [Verdict(own.id, mode, gap.status, gap.reason)]
    if trial.deployed is None or trial.deployed.outcome == "accepted":
        return [Verdict(own.id, mode, "error", "the mode was never run")]
    if trial.deployed.outcome == "crashed":
        return verdicts_of(own, mode, Blocked("the compiler crashed"))
    # A refusal has to be for the case's own reason, so the twin must compile.
    twin_compiles = trial.twin_compiled is None or trial.twin_compiled.outcome == "accepted"
    if twin_compiles and (own.may_refuse or _twin_unquotes(trial.case)):
        return verdicts_of(own, mode, HELD)
    return verdicts_of(own, mode, Blocked("the program did not compile", clip(trial.deployed.errors)))


def _twin_unquotes(case: Case) -> bool:
    """Whether the twin shows that a refusal was of text given for a number, which any compiler may refuse."""
    return case.twin is not None and case.twin.replace is not None and quotes_a_number_or_bool(case.source)


def _clauses_of_runs(trial: Trial, own: Clause) -> list[Clause]:
    """Most clauses judge only their own cases."""
    shared = [clause for clause in DECLARED.values() if clause.applies is not OWN_CASES or clause is own]
    return [clause for clause in shared if not clause.compiler and clause.edition <= trial.edition]


def _judge_run(run: ModeRun, own: Clause, clauses: list[Clause]) -> Iterator[Verdict]:
    mode = run.mode
    for clause in clauses:
        if not clause.judges_mode(mode):
            continue
        if clause is own:
            outcome = _judge_own_case(clause, run)
        elif clause.plain or not run.case.plain:
            outcome = _check(clause, run, is_own_case=False)
        else:
            continue
        if outcome is NOT_APPLICABLE:
            continue
        # A golden can show that one mode is wrong, but not that two modes agree.
        if outcome == HELD and clause.compares_modes and not run.peers:
            continue
        yield from verdicts_of(clause, mode.name, outcome)


def _judge_own_case(clause: Clause, run: ModeRun) -> Outcome:
    checked = _check(clause, run, is_own_case=True)
    if not run.reply.answered and checked == NOT_APPLICABLE:
        return Blocked("the runtime gave no answer")
    if clause.arbitrates:
        return checked
    pinned = [as_golden(run, aspect) for aspect in clause.pins_of(run.case)]
    return worst(checked, *pinned)


def _check(clause: Clause, run: ModeRun, *, is_own_case: bool) -> Outcome:
    if not (run.reply.answered or clause.unanswered):
        return NOT_APPLICABLE
    seen = replace(run, is_own_case=True) if is_own_case else run
    if not clause.applies.covers(seen):
        return NOT_APPLICABLE
    if any(_answers_for(DECLARED[narrower], run) for narrower in clause.yields_to):
        return NOT_APPLICABLE
    return clause.check(seen)


def _answers_for(clause: Clause, run: ModeRun) -> bool:
    if clause.edition > run.trial.edition:
        return False
    return clause is own_clause(run.case) or clause.applies.covers(run)

"""Faults that only follow from another, so that one bug is not reported under every clause that it upsets.

Once one mode has aborted where it should not, its calls, its rows and its diagnostic all differ from the other's.
And where a program has a budget or the like, that construct's clause answers for any difference, whatever its cause.
A compiler that does not look into a block misses every kind of wrong call there.
"""

from typing import Final

from conformance.clauses.declaration import CHANGED_BY_EDIT, MODES_DISAGREE
from conformance.clauses.gated import GATED_CLAUSES, has_gated_clause
from conformance.clauses.mode import ABORTS_ALONE
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.par import cut_short
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.prediction.laws_alone import expects_nothing
from conformance.triage.known import KnownBugs
from conformance.triage.reducer import Failing
from conformance.triage.wording import SAYS, opening

_UNGATED: Final = ("mode.verbs", "mode.effects", "mode.prompts")
_ABOUT_DIAGNOSTICS: Final = ("failure.named", "failure.identical")
_FINER_CHECKS: Final = ("compile.names", "compile.references", "compile.w004")


def _aborts_that_may_explain(failing: Failing) -> dict[str, str]:
    """How the diagnostic opens, for each mode that aborted."""
    fault = failing.fault
    may_follow = fault.kind in (MODES_DISAGREE, CHANGED_BY_EDIT) or fault.clause == "failure.named"
    if not (may_follow and expects_nothing(failing.case)):
        return {}
    aborted = [run for run in failing.result.trial.observations if run.reply.outcome == "failed"]
    return {run.mode: opening(run.reply.diagnostic) for run in aborted}


def _siblings_may_be_cancelled(failing: Failing) -> bool:
    """The clauses of those constructs take for granted that no branch of a `par` leaves early."""
    return expects_nothing(failing.case) and all(map(cut_short, ModeRun.each(failing.result.trial)))


def is_a_consequence(failing: Failing, known: KnownBugs) -> bool:
    """Whether a run ended early: in one branch, in one mode alone, or in one mode with the words of a known bug."""
    if failing.fault.clause in GATED_CLAUSES and _siblings_may_be_cancelled(failing):
        return True
    aborts = _aborts_that_may_explain(failing)
    if aborts and failing.fault.clause in _ABOUT_DIAGNOSTICS and has_gated_clause(failing.case.facts):
        # No clause tells whether that construct made one mode abort, so the diagnostics may be of two aborts.
        return True
    if aborts and any(fault.kind == ABORTS_ALONE for fault in failing.result.faults()):
        return True
    for mode, words in aborts.items():
        if known.expects(Signature("mode.verbs", ABORTS_ALONE, (mode,)), failing.features | {SAYS + words}):
            return True
    return False


def _block_not_checked(failing: Failing, smaller: Result) -> Failing | None:
    if failing.fault.clause not in _FINER_CHECKS:
        return None
    return next((Failing(smaller, fault) for fault in smaller.faults() if fault.clause == "compile.arguments"), None)


def underlying(failing: Failing, smaller: Result) -> Failing | None:
    """The fault of a smaller case that accounts for this one, and that a reduction should go on with."""
    if failing.case.compile:
        return _block_not_checked(failing, smaller)
    if not expects_nothing(failing.case):
        return None
    aborts = _aborts_that_may_explain(failing)
    is_gated = failing.fault.clause in GATED_CLAUSES
    for fault in smaller.faults():
        other = Failing(smaller, fault)
        if fault.kind == ABORTS_ALONE and aborts.get(fault.modes[0]) == other.says:
            return other
        if is_gated and fault.clause in _UNGATED:
            return other
        # Another abort had ended a mode before it could show the fault.
        if aborts and fault.same_fault(failing.fault) and set(fault.modes) > set(failing.fault.modes):
            return other
    return None

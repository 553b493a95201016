"""Judging what overlaps without timing it: a spy holds one request until another event has happened."""

from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation
from conformance.model.observation import Barrier
from conformance.model.scripts import request_text


def barriers_released(run: ModeRun, barrier: Barrier, *, fault: str) -> Outcome:
    """Whether every request that a spy held was released by the event that it waited for."""
    held = [call for call in run.calls if call.barrier == barrier]
    if held and all(call.released for call in held):
        return HELD
    if held and _awaited_events_happened(run):
        return Violation(fault, expected="the held request is released", actual="it waited in vain")
    # A node that never ran is another clause's finding, and says nothing of timing.
    if run.is_own_case:
        return Blocked("a request of the barrier was never made")
    return NOT_APPLICABLE


def _awaited_events_happened(run: ModeRun) -> bool:
    for script in (*run.case.model, *run.case.tools):
        if script.until_call and not any(script.until_call in request_text(call) for call in run.calls):
            return False
        if script.until_token and not any(script.until_token in call.answer for call in run.model_calls):
            return False
    return True

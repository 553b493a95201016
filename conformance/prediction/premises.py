"""What a case takes for granted. A generated or reduced case that lacks it would accuse a correct runtime."""

from collections.abc import Callable
from typing import Final

from conformance.language import tree
from conformance.model.case import Case
from conformance.model.scripts import request_text
from conformance.prediction import Invalid
from conformance.prediction.aborts import is_undispatched
from conformance.prediction.trace import Trace, TracedCall, concurrent


def require_barriers_can_open(trace: Trace) -> None:
    """A held request has to wait for something that a correct runtime does meanwhile. Raises `Invalid`."""
    for place, held in enumerate(trace.calls):
        script = held.script
        if not (script.until_call or script.until_token):
            continue
        earlier = [other for other in trace.calls[:place] if not concurrent(other.lanes, held.lanes)]
        beside = [other for other in trace.calls if concurrent(other.lanes, held.lanes)]
        if script.until_call:
            opens = any(script.until_call in request_text(other.call) for other in beside)
        elif script.at:
            opens = (script.reply or "").startswith(script.until_token or "") and not trace.case.facts.anchors
        else:
            # A runtime may hold tokens back for as long as an anchor could reject them.
            spoken = any(_says(other, script.until_token or "") for other in (*earlier, *beside))
            opens = spoken and not trace.case.facts.anchors
        if not opens or trace.failures:
            raise Invalid("a held request waits for what may never come")


def _says(traced: TracedCall, text: str) -> bool:
    return traced.call.kind == "model" and text in traced.call.answer


def _breaches(case: Case, trace: Trace) -> bool:
    return trace.completes and trace.breached and not case.facts.has("par", "if", "for")


def _breaches_in_prose(case: Case, trace: Trace) -> bool:
    answers = [traced.call.answer for traced in trace.calls if traced.call.kind == "model"]
    return _breaches(case, trace) and all(answer[:1].isalpha() for answer in answers)


def _calls_a_doubted_tool(case: Case, trace: Trace) -> bool:
    return trace.completes and not case.facts.has("nested") and any(t.call.name == "doubted" for t in trace.calls)


def _repeats_one_walk(case: Case, trace: Trace) -> bool:
    walks = {node for node in trace.executed if isinstance(node, tree.Navigate)}
    return len(case.walks) > 1 and len(walks) == 1 and not case.facts.has("navigate:store", "for")


def _forces_an_order(case: Case, trace: Trace) -> bool:
    return any(traced.script.until_call for traced in trace.calls) and not case.facts.has("for")


def _only_fails_to_dispatch(case: Case, trace: Trace) -> bool:
    undispatched = any(is_undispatched(failure, trace) for failure in trace.failures)
    return undispatched and not trace.open and not case.facts.has("par")


def _applies_a_tool(case: Case, trace: Trace) -> bool:
    return any(isinstance(node, tree.Step) and node.apply for node in trace.executed)


_PREMISES: Final[dict[str, Callable[[Case, Trace], bool]]] = {
    "structural.no_backend": lambda case, trace: trace.completes and case.facts.cognitive is False,
    "par.attribution": _forces_an_order,
    "provenance.lineage": lambda case, trace: trace.completes,
    "provenance.blame": _breaches_in_prose,
    "provenance.envelope": _calls_a_doubted_tool,
    "mode.settled": lambda case, trace: trace.completes,
    "navigate.deterministic": _repeats_one_walk,
    "failure.soft": _breaches,
    "failure.typed_output": lambda case, trace: case.abort is not None,
    "use.undispatched": _only_fails_to_dispatch,
    "apply.offered": _applies_a_tool,
}
"""The clauses that ask more of the cases which name them, each with what such a case has to do."""


def keeps_premise(case: Case, trace: Trace) -> bool:
    """Whether the case may name its clause."""
    premise = _PREMISES.get(case.clause)
    return premise is None or premise(case, trace)


def has_premise(case: Case) -> bool:
    """Only a prediction can tell whether an edit keeps it."""
    return case.clause in _PREMISES

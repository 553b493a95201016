"""From a trace to a case's expectations: only those that the laws back, and none where runtimes may differ."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from conformance.clauses.aspects import project
from conformance.clauses.gated import has_gated_clause
from conformance.language import tree
from conformance.model.case import Case, Twin, Walk
from conformance.model.scripts import has_made_up_answer
from conformance.model.values import Json, leaves
from conformance.prediction import Invalid
from conformance.prediction.aborts import expected_abort, is_tolerable
from conformance.prediction.premises import keeps_premise, require_barriers_can_open
from conformance.prediction.relations import related
from conformance.prediction.trace import NodeFailure, Trace
from conformance.prediction.watching import trace_of


@dataclass(frozen=True)
class Prediction:
    case: Case
    """With its golden, abort and walks."""
    program: tree.Program
    trace: Trace


def predict(case: Case, program: tree.Program) -> Prediction:
    """The case with the expectations of this program, in place of those it had. Raises `Invalid`."""
    trace = trace_of(case, program)
    require_barriers_can_open(trace)
    expecting = _expecting(case, trace, program)
    if not keeps_premise(expecting, trace):
        expecting = replace(expecting, clause="", keyless=False, output="")
    return Prediction(expecting, program, trace)


def _expecting(original: Case, trace: Trace, program: tree.Program) -> Case:
    case = replace(original, golden=None, abort=None, walks=_walks(trace))
    if len(trace.failures) > 1:
        raise Invalid("which of two aborts is reported is free")
    failure = trace.failures[0] if trace.failures else None
    if failure and is_tolerable(failure, trace):
        # A runtime may go on, to walks and aborts that we have not foreseen.
        return replace(case, walks=())
    if failure and not _is_refusal_of_a_gate(failure, case):
        case = replace(case, abort=expected_abort(failure, trace, program, original.abort))

    facts = case.facts
    if case.abort and facts.has("if") and facts.has("if:names", "expression"):
        # A runtime that gets such a condition wrong breaks a should, and would seem to hide the abort.
        raise Invalid("no law says whether the fault is reached")
    if trace.open or facts.has("anchor:checked"):
        if case.abort or (trace.open and facts.has("navigate:store")):
            raise Invalid("whether the fault or the rows are reached is free")
        return replace(case, walks=()) if trace.open or facts.has("if", "for") else case
    if case.abort and failure and failure.lanes:
        # The siblings of a branch that aborts may be cancelled.
        return replace(case, walks=(), golden={"outcome": "failed"})
    return replace(case, golden=_golden(case, trace, program))


def _walks(trace: Trace) -> tuple[Walk, ...]:
    """A walk is told by its place among its probe's calls, so a probe that gets anything else spoils them all."""
    probes = {walk.probe for walk in trace.walks}
    calls = [traced for traced in trace.calls if traced.call.kind == "tool" and traced.call.name in probes]
    return tuple(trace.walks) if len(calls) == len(trace.walks) else ()


def _is_refusal_of_a_gate(failure: NodeFailure, case: Case) -> bool:
    """Of a budget or a capability, the laws ask only that the modes agree."""
    return has_gated_clause(case.facts) and ("budget" in failure.cause or "capability" in failure.cause)


def _golden(case: Case, trace: Trace, program: tree.Program) -> dict[str, Json]:
    golden = {aspect: project(aspect, case, trace.observation) for aspect in sorted(_specified(case, trace))}
    runs = [run for run in program.all(tree.Run) if run.flow == case.flow and run.persona]
    own_personas = any(isinstance(node, tree.Step) and node.persona for node in trace.executed)
    if golden["prompts"] and runs and not own_personas:
        golden["personas"] = [[runs[0].persona]]
    unforeseeable = _answers_from_wording(trace)
    return {aspect: value for aspect, value in golden.items() if not _holds_any(value, unforeseeable)}


def _answers_from_wording(trace: Trace) -> list[str]:
    """A runtime may wrap a prompt. That changes an answer which the spy makes up, and any that is made from it."""
    answers: list[str] = []
    for call in trace.observation.calls:
        if has_made_up_answer(call) and (call.kind == "model" or _holds_any(call.body, answers)):
            answers.append(call.answer)
    return answers


def _holds_any(value: Json, texts: list[str]) -> bool:
    return any(text in leaf for leaf in leaves(value) for text in texts)


def _specified(case: Case, trace: Trace) -> Iterator[str]:
    """The aspects of this run that every correct runtime has to match."""
    yield from ("outcome", "prompts")
    # The encoding of a walk's hits is free, and a tool may be handed them.
    if not case.facts.has("navigate"):
        yield "tools"
    # An abort may undo the writes before it.
    wrote_before = any(isinstance(node, tree.Persist | tree.Mutate | tree.Purge) for node in trace.executed[:-1])
    if case.tables and not (case.abort and wrote_before):
        yield "rows"
    if trace.result is not None:
        yield "result"


def predict_related(before: Prediction, relation: str) -> Prediction:
    """The case after a change that must not matter. Raises `Invalid`."""
    after = related(replace(before.case, twin=None), before.program, relation)
    return predict(after.case, after.program)


def with_related_twin(before: Prediction, relation: str) -> Prediction:
    """Where the reference predicts nothing, a runtime still has to repeat itself after the change.

    The changed program becomes the case's twin. A case with no such aspect gets no twin.
    """
    case = replace(before.case, twin=None)
    after = predict_related(before, relation).case
    alike = []
    if case.walks and case.walks == after.walks:
        alike.append("hits")
    # A runtime's own prose may name what was renamed, and `par` changes the order of a listing.
    has_own_prose = case.facts.has("anchor:checked", "navigate", "use:undispatched")
    if case.golden is None and relation != "parallel" and not has_own_prose:
        alike += ["tools", "rows"]
    if alike:
        edit = None if after.source == case.source else (case.source, after.source)
        scripts = None if after.model == case.model else after.model
        case = replace(case, twin=Twin(edit, model=scripts, alike=tuple(alike), relation=relation))
    return replace(before, case=case)

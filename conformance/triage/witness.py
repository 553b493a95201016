"""From a reduced failure to a finding: a case that stands alone, under the clause that it is really about."""

from collections.abc import Sequence
from dataclasses import replace

from conformance.clauses import judge
from conformance.model.case import Case
from conformance.model.signature import Signature
from conformance.model.verdict import Result, Verdict
from conformance.triage.likeness import is_wrong_value
from conformance.triage.symptoms import what_happened


def witness_of(result: Result, signature: Signature, modes: Sequence[str]) -> Result:
    """The result as the witness of one bug, named for its signature."""
    failures = result.failures_of(signature)
    case = _under_clause(result.trial.case, signature, failures[0])
    refiled = judge(replace(result.trial, case=case), modes)
    # A clause may ask other things of the cases that name it, and then this one must not.
    if refiled.failures_of(signature) == failures:
        result = refiled
    case = replace(result.trial.case, id=signature.name, about=_about(result, signature))
    return result.of_case(case).about([signature])


def _under_clause(case: Case, signature: Signature, failure: Verdict) -> Case:
    if is_wrong_value(signature):
        return replace(case, clause=signature.clause, pins=(failure.aspect,))
    if signature.clause == "navigate.deterministic" and len(case.walks) > 1:
        # That clause takes the walks of its own cases for one walk, repeated.
        return case
    if case.compile or case.plain or case.clause == signature.clause:
        return case
    return replace(case, clause=signature.clause, pins=())


def _about(result: Result, signature: Signature) -> str:
    case, fault = result.trial.case, what_happened(result, signature)
    change = f", after the change `{case.twin.relation}`" if case.twin and case.twin.relation else ""
    if signature.trigger is None:
        return f"Found by fuzzing: {fault}{change}. It did not recur."
    return f"Found by fuzzing: {fault}{change}. It takes: {', '.join(signature.trigger) or 'any program'}."

"""Making an edited case fair again: its expectations have to be those of the program that it now has."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.language import capabilities, render, tree
from conformance.model.case import Case
from conformance.prediction import Invalid
from conformance.prediction.calls import calls_alone
from conformance.prediction.expectations import predict, with_related_twin
from conformance.prediction.laws_alone import (
    expects_nothing,
    is_beyond_prediction,
    remembers,
    require_steady,
    with_plainer_twin,
)
from conformance.prediction.premises import has_premise
from conformance.prediction.sketch import Sketch
from conformance.reference.checker import Checker


def restated(edited: Sketch, before: Sketch) -> Sketch:
    """Raises `Invalid` if the edited case could accuse a correct runtime."""
    if edited.case.source != before.case.source:
        # The move has brought a whole case of its own.
        return edited
    sketch = edited.written(since=before)
    case = sketch.case
    if case.compile:
        if complaints(sketch) != complaints(before):
            raise Invalid("the compiler has something else to say of it")
        if _twin_fits(replace(case, source=render(before.program))) and not _twin_fits(case):
            raise Invalid("the call that the twin mends is gone")
        return replace(sketch, case=_with_fitting_twin(case))
    if lost := set(_left_without_its_node(case)) - set(_left_without_its_node(before.case)):
        raise Invalid(min(lost))
    # A promise of the manual takes for granted what its case plants, and no prediction knows of an endpoint.
    is_staged = case.clause.startswith("manual.") or case.endpoint is not None
    if expects_nothing(before.case) and not is_staged and not has_premise(case):
        require_steady(sketch, since=before)
        if remembers(before) and not remembers(sketch):
            sketch = sketch.with_world(fresh=False)
        return replace(sketch, case=with_plainer_twin(sketch, case.twin.relation)) if case.twin else sketch
    if is_staged or case.plain or is_beyond_prediction(before.program) or _errors(before.program):
        return _expecting_nothing(sketch, before)
    if _errors(sketch.program):
        raise Invalid("the program is not well typed")

    try:
        prediction = predict(case, sketch.program)
    except Invalid:
        if _is_predictable(before):
            raise
        return _expecting_nothing(sketch, before)
    if case.twin and case.twin.relation:
        return replace(sketch, case=with_related_twin(prediction, case.twin.relation).case)
    return replace(sketch, case=_with_fitting_twin(prediction.case))


def _left_without_its_node(case: Case) -> Iterator[str]:
    """Each part of the world that is fair only beside a node which the program lacks."""
    if case.awaits and not case.facts.has(capabilities.WAKING):
        yield "a request waits for a flow that nothing wakes"
    for script in case.model:
        has_words = script.reply is not None or script.tokens is not None
        asks_for_a_tool = script.call is not None and case.facts.has("apply")
        if script.is_passing_fault and script.at and not (has_words or asks_for_a_tool):
            yield "an answer breaks off in words that the next one does not have"


def _expecting_nothing(sketch: Sketch, before: Sketch) -> Sketch:
    """Where nothing predicts a case, its modes can still be compared."""
    require_steady(sketch, since=before)
    return sketch.with_world(clause="", golden=None, abort=None, walks=(), twin=None)


def _is_predictable(sketch: Sketch) -> bool:
    try:
        predict(sketch.case, sketch.program)
    except Invalid:
        return False
    return True


def complaints(sketch: Sketch) -> set[str]:
    """What the reference's compiler says of a compile case. Warnings count only where they are the point."""
    about_warnings = sketch.case.clause == "compile.w004"
    return {each.message for each in Checker(calls_alone(sketch.program)).check() if about_warnings or not each.warning}


def _errors(program: tree.Program) -> bool:
    return any(not complaint.warning for complaint in Checker(program).check())


def _twin_fits(case: Case) -> bool:
    """A twin is one edit away from its case, and needs what it edits."""
    if case.twin is None:
        return False
    has_its_text = case.twin.replace is None or case.source.count(case.twin.replace[0]) == 1
    return has_its_text and case.twin.rows.keys() <= case.tables.keys()


def _with_fitting_twin(case: Case) -> Case:
    return case if _twin_fits(case) else replace(case, twin=None)

"""From an example to a case: its source, its world, and the expectations that the laws back."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from conformance.clauses.gated import has_gated_clause
from conformance.corpus.facts import facts_of, plain_facts
from conformance.fuzz.example import Example, program_of
from conformance.fuzz.generation import catalogue, mutations
from conformance.fuzz.generation.barriers import held
from conformance.fuzz.generation.campaigns import CAMPAIGNS
from conformance.fuzz.generation.grammar import validity
from conformance.language import capabilities, parse, render, tree
from conformance.language.printer import render_statement
from conformance.language.scope import names_read
from conformance.model.case import Case, CompileExpectation, Table, Twin
from conformance.model.editions import FIRST_EDITION
from conformance.model.signature import FeatureSet
from conformance.model.values import canonical
from conformance.prediction import Invalid
from conformance.prediction.expectations import Prediction, predict, predict_related, with_related_twin
from conformance.prediction.laws_alone import relations_that_fit, remembers, require_steady, with_plainer_twin
from conformance.prediction.premises import keeps_premise
from conformance.prediction.sketch import Sketch
from conformance.prediction.soundness import unsoundness
from conformance.prediction.trace import Trace
from conformance.reference.checker import Checker
from conformance.triage.triggers import features_of


@dataclass(frozen=True)
class Generated:
    """A case, with what the fuzzer knows of how it came about."""

    example: Example
    case: Case
    program: tree.Program
    trace: Trace | None = None
    """None for a case that is only compiled, or that nothing predicts."""

    @cached_property
    def features(self) -> FeatureSet:
        return features_of(self.case, self.program)


def assemble(example: Example) -> Generated:
    """Raises `Invalid` if the example could accuse a correct runtime."""
    if example.case:
        return Generated(example, example.case, parse(example.case.source))
    program = program_of(example)
    if not example.is_predicted:
        return _unpredicted(example, program)
    if faults := unsoundness(program.all(tree.Flow)[0]):
        raise Invalid(min(faults))
    if any(not complaint.warning for complaint in Checker(program).check()):
        raise Invalid("the program is not well typed")
    if example.campaign == "compile":
        return _ill_typed(example) if example.mutation else _warned(example, program)

    prediction = predict(_in_its_world(example, program), program)
    case, trace = prediction.case, prediction.trace
    if example.barrier and case.golden and trace.completes and not has_gated_clause(case.facts):
        prediction = predict(held(case, trace, example.barrier), program)
    prediction = _focused(prediction, example.focus)
    if example.relation:
        # The example is still worth running if the change does not fit it.
        with suppress(Invalid):
            prediction = with_related_twin(prediction, example.relation)
    return Generated(example, prediction.case, program, prediction.trace)


def _unpredicted(example: Example, program: tree.Program) -> Generated:
    sketch = Sketch(_in_its_world(example, program), program)
    if fault := next(validity.faults(program, sketch.flow), None):
        raise Invalid(fault)
    if example.campaign == "checks":
        return _ill_typed(example) if example.mutation else _warned(example, program)
    require_steady(sketch)
    sketch = sketch.with_world(fresh=remembers(sketch))
    relations = relations_that_fit(sketch) if example.plainer and not example.plain else []
    if not relations:
        return Generated(replace(example, relation=""), sketch.case, program)
    relation = example.relation if example.relation in relations else relations[example.plainer % len(relations)]
    return Generated(replace(example, relation=relation), with_plainer_twin(sketch, relation), program)


def after_its_relation(generated: Generated) -> Generated:
    """The changed program as a case of its own, for an example whose run is predicted. Raises `Invalid`."""
    if not (generated.example.relation and generated.case.golden and generated.trace):
        raise Invalid("the reference predicts nothing that the change has to keep")
    before = Prediction(generated.case, generated.program, generated.trace)
    after = predict_related(before, generated.example.relation)
    return Generated(generated.example, after.case, after.program, after.trace)


def _bare(example: Example, program: tree.Program) -> Case:
    source = render(program)
    return Case(
        "example",
        source,
        flow=example.flow,
        needs=capabilities.needed(program),
        plain=example.plain,
        pins=(),
        facts=plain_facts(source, example.flow) if example.plain else facts_of(source, example.flow, program),
        edition=CAMPAIGNS[example.campaign].edition if example.campaign in CAMPAIGNS else FIRST_EDITION,
    )


def _in_its_world(example: Example, program: tree.Program) -> Case:
    case = _bare(example, program)
    flow = Sketch(case, program).flow
    tables = {name: Table(columns, example.rows.get(name, ())) for name, columns in catalogue.COLUMNS.items()}
    tables |= example.tables
    texts = case.source + canonical([request.args for request in example.requests])
    slugs = {tool.slug for tool in case.facts.tools.values()}
    return replace(
        case,
        args={
            parameter.name: example.args[parameter.name]
            for parameter in flow.parameters
            if parameter.name in example.args
        },
        tables={store.name: tables[store.name] for store in program.all(tree.Store) if store.name in tables},
        model=tuple(script for script in example.model if script.when in texts),
        tools=tuple(script for script in example.tools if script.tool in ("", *slugs)),
        delivery=example.delivery,
        stretch=example.stretch,
        requests=example.requests,
        fresh=case.facts.has("store:memory"),
    )


def _focused(prediction: Prediction, focus: str) -> Prediction:
    """Name a clause that judges only its own cases, if the run gives it what it takes for granted."""
    for clause in filter(None, ("use.undispatched", focus)):
        case = replace(prediction.case, clause=clause)
        if clause == "structural.no_backend":
            case = replace(case, keyless=True)
        elif clause == "failure.typed_output":
            case = replace(case, output="FlowEnvelope<Integer>")
        if keeps_premise(case, prediction.trace):
            return replace(prediction, case=case)
    return prediction


def _warned(example: Example, program: tree.Program) -> Generated:
    expectation = CompileExpectation("accepted")
    if any(isinstance(node, tree.Step) and node.apply == "Offer" for node in example.statements()):
        expectation = CompileExpectation("warned", ("topic", "most"))
    return Generated(example, replace(_bare(example, program), clause="compile.w004", compile=expectation), program)


def _ill_typed(example: Example) -> Generated:
    """The example with its one checked call spoilt. The unspoilt program is the twin."""
    mutation = mutations.MUTATIONS[example.mutation]
    targets = [node for node in example.statements() if isinstance(node, tree.Use) and node.tool == mutations.TOOL]
    if len(targets) != 1 or len(targets[0].arguments) != 2:
        raise Invalid("there is no call to spoil")
    good, bad = targets[0], mutation.edit(targets[0])
    body = mutations.swapped(example.body, good, bad)
    if mutation.clause == "compile.references" and not any(node is good for node in tree.walk(example.body)):
        raise Invalid("what the reference points at is in another flow")
    example = replace(example, declarations=mutations.swapped_in(example.declarations, good, bad))
    if mutations.STEP.name in names_read(bad):
        body = (mutations.STEP, *body)

    # Declared as if it held both calls, so that the twin lacks nothing.
    both = program_of(replace(example, body=(*body, good), parameters=(*example.parameters, mutations.PARAMETER)))
    program = Sketch(_bare(example, both), both).with_body(body).program
    case = replace(
        _bare(example, program),
        clause=mutation.clause,
        compile=CompileExpectation("refused", mutation.mentions),
        twin=Twin((render_statement(bad), render_statement(good))),
    )
    return Generated(example, case, program)

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, find, given, settings

from conformance.corpus.reader import parse_case
from conformance.corpus.value_classes import text_classes
from conformance.corpus.writer import render_case
from conformance.delivery import DELIVERIES
from conformance.fuzz import strategies
from conformance.fuzz.campaign.drawing import batch
from conformance.fuzz.example import Invalid, program_of
from conformance.fuzz.generation import mutations
from conformance.fuzz.generation.assembly import after_its_relation, assemble
from conformance.fuzz.generation.examples import Generator
from conformance.fuzz.generation.values import DATA
from conformance.language import parse, render, tree
from conformance.language.capabilities import OF_THE_FIRST_EDITION
from conformance.language.scope import name_bound, names_read
from conformance.model.case import Script
from conformance.model.errors import InputError
from conformance.prediction.relations import RELATIONS
from conformance.reference.checker import Checker
from tests.fuzz.examples import example

PREDICTED = [name for name, campaign in strategies.CAMPAIGNS.items() if campaign.predicted]

quick = settings(max_examples=40, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def drawn():
    return batch(Generator(PREDICTED, (), OF_THE_FIRST_EDITION, edition=2), "tests", 300)


def test_a_printed_tree_parses_to_itself(drawn):
    for each in drawn:
        assert parse(render(program_of(each))) == program_of(each)


def test_a_batch_is_varied_and_mostly_valid(drawn):
    sources = set()
    for each in drawn:
        try:
            sources.add(assemble(each).case.source)
        except Invalid:
            continue
    assert len(sources) > 0.85 * len(drawn)
    assert {each.campaign for each in drawn} == set(PREDICTED)


def test_every_computed_value_is_read(drawn):
    for each in drawn:
        nodes = list(tree.walk(each.body))
        read = {name for node in nodes for name in names_read(node)}
        computed = {name_bound(node) for node in nodes if isinstance(node, tree.Let | tree.Recall | tree.Navigate)}
        assert computed - {None} <= read, render(program_of(each))


@quick
@given(strategies.cases())
def test_a_case_survives_being_written(case):
    assert parse_case(render_case(case), case.id) == case


@quick
@given(strategies.cases(campaigns=["structural", "failure"], without=["database", "step"]))
def test_without_the_database_no_case_has_a_table(case):
    assert not case.tables


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
def test_the_public_strategies_shrink():
    program = find(strategies.programs(), lambda found: "par {" in render(found), settings=quick)
    assert sum(1 for _ in tree.walk(program.all(tree.Flow)[0].body)) <= 5


def test_an_unknown_feature_is_named():
    with pytest.raises(InputError, match='Did you mean "stores"'):
        strategies.cases(without=["store"])


@pytest.mark.parametrize("name", DATA)
def test_each_awkward_value_is_of_its_class(name):
    assert all(name in text_classes(text) for text in DATA[name])


@pytest.mark.parametrize("mutation", mutations.MUTATIONS)
def test_a_mutation_is_the_only_fault(mutation):
    case = strategies.case_of(
        example('par { use Checked(label = "a", amount = 1) }', campaign="compile", mutation=mutation)
    )
    assert len(Checker(parse(case.source)).check()) == 1
    assert Checker(parse(case.source.replace(*case.twin.replace))).check() == []


@pytest.mark.parametrize("relation", RELATIONS)
def test_a_relation_changes_the_example_and_not_the_prediction(relation):
    body = 'use Probe(v = "a") step S1 { ask: "ask001" } use Probe(v = "b ${S1}")'
    before = example(body, model=(Script("ask001", reply="two words"),))
    one, other = assemble(before).case, after_its_relation(assemble(replace(before, relation=relation))).case
    assert one != other
    assert one.golden == other.golden


def test_the_oracle_predicts_effects_rows_and_result():
    body = 'let v1 = 7 / 2 persist into fuzz_keys { id: "k" body: "n${v1}" } use Whole(n = v1) return "done"'
    assert strategies.case_of(example(body)).golden == {
        "outcome": "completed",
        "prompts": [],
        "result": "done",
        "rows": {"fuzz_keys": [{"body": "n3", "id": "k"}]},
        "tools": [{"arguments": {"n": 3}, "tool": "whole"}],
    }


@pytest.mark.parametrize(
    ("body", "world", "aspects"),
    [
        ('let v1 = "007" let v2 = v1.length + 1 use Whole(n = v2)', {}, None),
        ('let xs = ["a"] for x in xs { use Probe(v = x) }', {}, None),
        ("recall m1 from Jar use Probe(v = m1)", {}, None),
        ('use Probe(v = "a")', {"tools": (Script(tool="probe", fail=500),)}, None),
        ('step S1 { ask: "ask001" }', {"model": (Script("ask001", fault="error"),)}, None),
        ('par { purge fuzz_down { } use Probe(v = "a") }', {}, {"outcome"}),
        ('persist into fuzz_keys { id: "a" body: "a" } purge fuzz_down { }', {}, {"outcome", "tools", "prompts"}),
    ],
)
def test_the_oracle_is_silent_where_runtimes_may_differ(body, world, aspects):
    golden = strategies.case_of(example(body, **world)).golden
    assert (golden and set(golden)) == aspects


@pytest.mark.parametrize(
    "body",
    [
        'par { let v1 = "a" } use Probe(v = v1)',
        'if true { let v1 = "a" } use Probe(v = v1)',
        'par { purge fuzz_keys { } persist into fuzz_keys { id: "a" body: "a" } }',
        'par { return "a" use Probe(v = "b") }',
        "par { purge fuzz_down { } retrieve fuzz_down { as: r } }",
        "let v1 = 1 / 0 use Probe(v = v1)",
        "mutate fuzz_facts { _confidence: 0.1 }",
        "if true { " * 9 + 'use Probe(v = "a")' + " }" * 9,
        "par { " + 'persist into fuzz_notes { id: "a" } ' * 11 + "}",
    ],
)
def test_an_example_that_could_accuse_a_correct_runtime_is_refused(body):
    with pytest.raises(Invalid):
        strategies.case_of(example(body))


def test_a_rare_delivery_never_stands_beside_a_usual_one():
    """It would turn a fault with the usual one from a must into a should."""
    examples = batch(Generator(["delivery"], (), (), edition=2), "tests", 60)
    rarities = {frozenset(DELIVERIES[name].rare for name in each.delivery) for each in examples}
    assert rarities == {frozenset([True]), frozenset([False])}


def test_an_mcp_tool_is_drawn_with_each_failure_that_has_words():
    examples = batch(Generator(["turns"], (), (), edition=2), "tests", 60)
    faults = {script.fault for each in examples for script in each.tools if script.tool == "remote"}
    assert {"error", "is-error"} <= faults

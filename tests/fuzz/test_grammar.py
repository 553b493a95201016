"""Drawing from the whole grammar: every construct, only what a runner declares, and every pair in turn."""

import random
from contextlib import suppress

import pytest

from conformance import Bench, Setup, Target, parse_case
from conformance.corpus.writer import render_case
from conformance.fuzz.campaign.drawing import batch
from conformance.fuzz.campaign.sources import pool_of, usable
from conformance.fuzz.generation.assembly import assemble
from conformance.fuzz.generation.examples import Generator
from conformance.fuzz.generation.grammar.kinds import KINDS, kind_of
from conformance.fuzz.generation.grammar.outlines import Grammar, Outline
from conformance.fuzz.generation.grammar.pairs import PairPlan, Turn, every_pair
from conformance.language import parse, tree
from conformance.language.capabilities import CAPABILITIES, OF_THE_FIRST_EDITION
from conformance.prediction import Invalid
from conformance.prediction.sketch import Sketch

UNPREDICTED = ("pairs", "grammar", "splices", "checks")


def generated(capabilities, campaigns=UNPREDICTED, size=80, without=()):
    found = []
    for example in batch(Generator(campaigns, without, capabilities, 2, pool=pool_of(())), "tests", size):
        with suppress(Invalid):
            found.append(assemble(example))
    return found


def test_every_statement_that_a_runner_can_declare_is_drawn():
    drawn = {kind.node for kind in KINDS.values()}
    for place in (tree.Place.FLOW, tree.Place.STEP):
        for keyword, constructs in tree.CONSTRUCTS[place].items():
            if any(construct.capability for construct in constructs):
                assert any(node.CONSTRUCT in constructs for node in drawn), keyword


@pytest.mark.parametrize("name", KINDS)
def test_the_plainest_program_of_a_kind_has_it_and_expects_nothing(name):
    made = assemble(Grammar(CAPABILITIES).example(lambda size: 0, Outline((name,)), "grammar"))
    assert name in {kind_of(made.program, node) for node in Sketch(made.case, made.program).statements()}
    assert (made.case.golden, made.case.abort) == (None, None)


def test_most_examples_are_valid_and_survive_being_written():
    found = generated(CAPABILITIES, size=200)
    assert len(found) > 150
    assert {each.example.campaign for each in found} == set(UNPREDICTED)
    for each in found:
        assert parse(each.case.source) == each.program
        assert parse_case(render_case(each.case), each.case.id).needs == each.case.needs


@pytest.mark.parametrize("declared", [(), ("step_body", "effect"), ("agent", "listen", "stream_arms", "declassify")])
def test_only_what_the_runner_declares_is_drawn(declared):
    found = generated(declared, size=50, without=["database"])
    assert {need for each in found for need in each.case.needs} <= set(declared)
    assert [each.case.source for each in found if each.case.tables] == []


def test_a_server_that_cannot_be_restarted_is_left_nothing():
    found = generated(list(usable(CAPABILITIES, restartable=False)), size=50)
    assert [each.case.source for each in found if each.case.facts.has("cache", "dataspace", "channel", "budget")] == []


def test_a_runner_with_few_constructs_is_given_few_unpredicted_programs():
    def share(capabilities):
        return Generator((), (), capabilities, 2, pool=pool_of(())).unpredicted_share

    assert 0 < share(OF_THE_FIRST_EDITION) < 0.1
    assert share(CAPABILITIES) > 0.3


def test_the_plan_goes_through_every_pair_in_fewer_programs_than_pairs():
    grammar = Grammar((), without=["stores", "navigate", "memory", "jumps", "personas", "anchors"])
    plan, pairs, started = PairPlan(grammar, Turn()), set(every_pair(grammar)), set()
    choose, programs = random.Random(1).randrange, 0
    while not started >= pairs:
        started.update(plan.next_row(choose).pairs)
        programs += 1
        assert programs < len(pairs) * 0.6


def test_a_later_night_begins_with_the_pairs_that_never_ran():
    grammar = Grammar(())
    ran = {str(pair) for pair in every_pair(grammar)} - {"for holds recall"}
    first = PairPlan(grammar, Turn(ran_before=ran)).next_row(random.Random(1).randrange)
    assert "for holds recall" in map(str, first.pairs)


def test_nearly_all_of_it_compiles_on_axon_lang(axon_binary):
    cases = [each.case for each in generated(CAPABILITIES, ("pairs", "grammar"), 100)]
    with Bench(Setup(Target(runner="axon-lang", binary=axon_binary))) as bench:
        refused = [case.source for case in cases if bench.adapter.check(case.source).outcome != "accepted"]
    assert len(refused) <= len(cases) // 20, refused

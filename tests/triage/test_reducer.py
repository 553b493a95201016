"""The reducer on cases that no generator made."""

import random
from dataclasses import replace
from itertools import islice

import pytest

from conformance import parse_case
from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.corpus.reader import read_cases
from conformance.language import ParseError, parse
from conformance.prediction import Invalid
from conformance.prediction.sketch import Sketch
from conformance.triage.moves import SHRINKING
from conformance.triage.reducer import Failing, OutOfTime, Reducer
from conformance.triage.restating import restated

SHOP = """
tool Audit { provider: http runtime: audit parameters: { note: String } }
tool Ship { provider: http runtime: ship parameters: { city: String, express: Bool, boxes: Int? } }
axonstore orders { backend: postgresql connection: "env:DSN" }
persona Clerk { domain: ["shipping"] }
flow Order(city: String, boxes: Int) -> String {
    step Greet { ask: "greet ${city}" }
    persist into orders { id: "a" city: "${city}" }
    if boxes > 1 {
        use Audit(note = Greet.output)
        use Ship(city = city, express = true, boxes = boxes)
    }
    purge orders { where: "id = 'old'" }
}
"""
WORLD = """/*---
args = { city = "Oslo", boxes = 3 }
tables.orders = { columns = { id = "text", city = "text" }, rows = [{ id = "old" }] }
---*/"""


def reduced(runner, case, clause):
    with Bench(Setup(Target(runner))) as bench:
        result = bench.run(case)
        fault = next(fault for fault in result.faults() if fault.clause == clause)
        return Reducer(bench.run, Failing(result, fault)).reduce(SHRINKING).case


def test_a_fault_that_passes_keeps_the_words_of_its_answer_and_nothing_idle_stays():
    world = """/*---
plain = true
args = { unread = 1 }
model = [{ reply = "año y más", fault = "cut", at = 1, times = 1 }, { reply = "año y más" }]
tools = [{ reply = "idle" }]
---*/"""
    case = parse_case(world + 'flow F(unread: Int) { step S { ask: "a" } }', "busy")
    small = reduced("mutant:retry-keeps-the-first-half", case, "retry.intact")
    assert ([script.reply for script in small.model], small.args, small.tools) == (["a", "a"], {}, ())


def test_a_users_program_shrinks_to_the_statement_that_matters():
    case = replace(parse_case(WORLD + SHOP, "shop"), plain=True)
    small = reduced("mutant:sse-purge-rolled-back", case, "mode.effects")
    assert (small.facts.features, small.args, small.facts.tools, small.facts.personas) == (("purge",), {}, {}, {})
    assert (small.plain, small.golden) == (True, None)


def test_a_corpus_case_gets_the_golden_of_its_smaller_program():
    (case,) = read_cases(expression="use/typed-step-outputs")
    small = reduced("mutant:bool-sent-as-text", case, "use.typed")
    assert (small.facts.statements, small.model) == (1, ())
    assert small.golden["tools"][0]["arguments"]["urgent"] is True


def test_when_time_is_up_the_smallest_so_far_stands():
    def out_of_time(case):
        raise OutOfTime

    with Bench(Setup(Target("mutant:sse-purge-rolled-back"))) as bench:
        result = bench.run(parse_case(WORLD + SHOP, "shop"))
    reducer = Reducer(out_of_time, Failing(result, result.faults()[0]))
    assert (reducer.reduce(SHRINKING).result, reducer.cut_short) == (result, True)


def candidates(case):
    try:
        before = Sketch(case, parse(case.source))
    except ParseError:
        return
    for move in SHRINKING:
        for edited in move(before):
            try:
                yield restated(edited, before).case
            except Invalid:
                continue


def test_a_probe_that_no_longer_gets_its_walk_is_no_lost_walk(bench):
    (case,) = read_cases(expression="navigate/grounded-two-corpora")
    spoilt = next(candidate for candidate in candidates(case) if 'use Probe(v = "a")' in candidate.source)
    assert (spoilt.walks, bench.run(spoilt).failures) == ((), [])


@pytest.mark.parametrize("name", ["stream/tool-events", "step/given", "path-encoded", "mandate/step-applies-a-tool"])
def test_an_edit_drops_what_a_staged_case_expected(name):
    (case,) = read_cases(expression=name)
    assert {(candidate.clause, candidate.golden) for candidate in candidates(case)} == {("", None)}


def test_an_edit_keeps_the_arguments_that_go_in_the_url():
    cases = [
        case for case in read_cases(expression="endpoints/") if case.endpoint and case.endpoint.arguments_in_the_url
    ]
    assert len(cases) > 5
    for case in cases:
        for candidate in candidates(case):
            assert set(case.endpoint.arguments_in_the_url) <= set(candidate.args), case.id


def test_no_edit_leaves_a_broken_tool_call_without_its_tool(bench):
    (case,) = read_cases(expression="cut-inside-tool-arguments")
    assert [candidate.source for candidate in candidates(case) if bench.run(candidate).failures] == []


def test_no_edit_leaves_a_request_waiting_for_a_flow_that_is_never_woken():
    (case,) = read_cases(expression="woken-writes-its-store")
    waiting = [candidate for candidate in candidates(case) if candidate.awaits]
    assert waiting and all("hibernate" in candidate.source for candidate in waiting)


@pytest.mark.parametrize("share", range(2))
def test_no_smaller_corpus_case_accuses_the_reference(bench, share):
    chance = random.Random(share)
    tried = 0
    for case in chance.sample([case for case in read_cases() if not case.compile and not case.keyless], 60):
        # A case about sizes has thousands.
        found = list(islice(candidates(case), 60))
        for candidate in chance.sample(found, min(len(found), 1)):
            assert bench.run(candidate).failures == [], candidate.source
            tried += 1
    assert tried > 40


def with_many_calls():
    calls = "".join(f'use Audit(note = "call {number}")\n' for number in range(100))
    return parse_case(f'{SHOP.partition("tool Ship")[0]}flow F() -> String {{\n{calls}return "done" }}', "long")


def test_a_case_with_more_calls_than_the_reference_predicts_is_reduced():
    assert "use Audit" not in reduced("mutant:sse-result-dropped", with_many_calls(), "mode.result").source


def test_time_runs_out_even_if_no_candidate_is_fit_to_run():
    def unsound_edits(sketch):
        while True:
            yield sketch.with_body(parse("flow F() { break }").declarations[0].body)

    with Bench(Setup(Target("mutant:sse-result-dropped"))) as bench:
        result = bench.run(with_many_calls())
        reducer = Reducer(bench.run, Failing(result, result.faults()[0]), seconds=0)
        reducer.reduce([unsound_edits])
    assert reducer.cut_short

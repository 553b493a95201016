import json

import pytest

from conformance.bench.asks import find_ask
from conformance.bench.model_wire import ModelRequest, Turn
from conformance.clauses.order import site_of
from conformance.corpus.reader import parse_case
from conformance.model.observation import Call

FACTS = parse_case(
    'flow F(x: String) { step A { ask: "Pick a city" } step B { ask: "Describe ${x} briefly" } }', "c"
).facts
ASK = 'Describe "año"\n briefly'
FIRST = Call("model", body="Pick a city", answer="Lima")


def found(*turns, system="", earlier=(), facts=FACTS):
    return find_ask(ModelRequest(tuple(Turn("user", text) for text in turns), system), facts, earlier).text


@pytest.mark.parametrize(
    "turns",
    [
        [ASK],
        [ASK, "Input: tides"],
        [json.dumps({"step": "B", "task": ASK})],
        [json.dumps({"before": [{"content": "Pick a city"}], "task": ASK})],
        [f"Do this:\n{json.dumps({'task': ASK})}\nThanks."],
        [f"user: Pick a city\nassistant: Lima\n{ASK}"],
    ],
)
def test_the_ask_is_found_wherever_it_stands_among_the_user_turns(turns):
    assert found(*turns, earlier=[FIRST]) == ASK


@pytest.mark.parametrize("answer", ["", "city"])
def test_a_transcript_ends_after_an_answer_that_is_empty_or_stands_in_its_ask_too(answer):
    earlier = [Call("model", body="Pick a city", answer=answer)]
    assert "Pick" not in found(f"user: Pick a city\nassistant: {answer}\n{ASK}", earlier=earlier)


def test_of_a_system_prompt_only_the_lines_of_the_ask_are_taken():
    assert found("Proceed.", system=f"Describe things well.\n{ASK}\nmode: sse") == ASK


@pytest.mark.parametrize(
    "text", ['Describe {"note": "Pick a city"} briefly', "Describe Pick a city\nLima briefly", "Hello"]
)
def test_what_an_ask_interpolates_is_left_as_it_is(text):
    assert found(text, earlier=[FIRST]) == text


def test_a_call_that_is_no_steps_is_not_taken_for_one_by_its_system_prompt():
    assert found("Navigate: Guide", system="Pick a city", earlier=[FIRST]) == "Navigate: Guide"


def test_an_ask_with_no_word_of_its_own_is_the_last_user_turn():
    facts = parse_case('flow F(x: String) { step A { ask: "Answer" } step B { ask: "${x}" } }', "c").facts
    assert found("tides", system="Answer well.", facts=facts) == "tides"


@pytest.mark.parametrize("ask", ["", "${x}"])
def test_a_turn_that_holds_no_ask_is_not_laid_on_a_step_whose_ask_has_no_words(ask):
    source = f'flow F(x: String) {{ step A {{ ask: "Weigh it" }} step B {{ ask: "{ask}" }} }}'
    after_the_ask = Call("model", body="Input: (none)")
    assert site_of(after_the_ask, parse_case(source, "c").facts) is None
    assert site_of(after_the_ask, parse_case(source.replace('step A { ask: "Weigh it" }', ""), "c").facts).name == "B"

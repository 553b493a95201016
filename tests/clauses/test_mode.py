from dataclasses import replace

import pytest

from conformance.model.observation import Reply, Token
from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts
from tests.support import PROBE

CALL = PROBE + 'flow F() { use Probe(v = "a") }'
A, B = sent("probe", v="a"), sent("probe", v="b")
GOLDEN = {"tools": [{"tool": "probe", "arguments": {"v": "a"}}]}
TWO_STEPS = 'flow F() { step One { ask: "first" } step Two { ask: "second" } }'
TWO_BRANCHES = 'flow F() { par { step One { ask: "first" } step Two { ask: "second" } } }'
SAID = (asked("first", answer="red "), asked("second", answer="deer"))


def streamed(*calls, tokens=(), mode="sse", **fields):
    return ran(*calls, mode=mode, reply=Reply("completed", tokens=tuple(Token(*token) for token in tokens), **fields))


def test_without_a_golden_both_modes_answer_for_a_difference():
    assert verdicts("mode.effects", staged(CALL), ran(A), ran(B, mode="sse")) == {"json": "fail", "sse": "fail"}


def test_a_golden_says_which_mode_is_wrong():
    case = staged(CALL, 'clause = "mode.effects"', GOLDEN)
    assert verdicts("mode.effects", case, ran(B), ran(A, mode="sse")) == {"json": "fail", "sse": "pass"}


def test_an_optional_mode_never_counts_against_a_core_one():
    found = verdicts("mode.effects", staged(CALL), ran(A), ran(A, mode="sse"), ran(B, mode="poll"))
    assert found == {"json": "pass", "sse": "pass", "poll": "fail"}


def test_a_mode_whose_model_answered_for_a_structural_node_is_no_measure():
    runs = ran(asked("use Probe"), B), ran(A, mode="sse")
    assert verdicts("mode.effects", staged(CALL), *runs) == {"json": "fail"}
    assert verdicts("mode.prompts", staged(CALL), *runs) == {"json": "fail"}


def test_lost_arguments_are_one_finding():
    case = staged(CALL, 'clause = "mode.arguments"', GOLDEN | {"outcome": "completed"})
    runs = ran(A), aborted("unbound", mode="sse")
    assert verdicts("mode.arguments", case, *runs) == {"json": "pass", "sse": "fail"}
    assert verdicts("mode.effects", case, *runs) == verdicts("mode.verbs", case, *runs) == {}


def test_the_mode_that_aborts_answers_for_the_verb_alone():
    runs = ran(A), aborted("no handler", mode="sse")
    assert verdicts("mode.verbs", staged(CALL), *runs) == {"json": "pass", "sse": "fail"}
    assert verdicts("mode.effects", staged(CALL), *runs) == {}


def test_the_mode_that_hides_an_anchor_is_blamed():
    case = staged('anchor Rule { require: mark_rule } flow F() { step One { ask: "a" } }')
    runs = ran(asked("a", markers=("mark_rule",))), ran(asked("a"), mode="sse")
    assert verdicts("mode.anchors", case, *runs) == {"json": "pass", "sse": "fail"}


@pytest.mark.parametrize(
    ("value", "stream", "status"),
    [
        ("red", streamed(value="red"), "pass"),
        ("red", streamed(tokens=[("r", "return"), ("ed", "return")]), "pass"),
        (1.5, streamed(value="1.50"), "pass"),
        ("red", streamed(value="blue"), "fail"),
        ("red", streamed(), "fail"),
        (0, streamed(), "fail"),
        ("", streamed(), None),
    ],
)
def test_a_result_may_arrive_in_any_part_of_a_stream(value, stream, status):
    case = staged("flow F(x: String) { return x }", 'args = { x = "" }')
    assert verdicts("mode.result", case, ran(reply=Reply("completed", value=value)), stream).get("sse") == status


@pytest.mark.parametrize(
    ("source", "tokens", "status"),
    [
        (TWO_STEPS, [("r", "One"), ("ed ", "One"), ("deer", "Two")], "pass"),
        (TWO_STEPS, [("red deer",)], "pass"),
        (TWO_STEPS, [("red", "One"), ("deer", "Two")], "fail"),
        (TWO_STEPS, [("red", "One"), (" deer", "Two")], "fail"),
        (TWO_STEPS, [("deer", "Two"), ("red ", "One")], "fail"),
        (TWO_STEPS, [], "fail"),
        (TWO_BRANCHES, [("de", "Two"), ("red ", "One"), ("er", "Two")], "pass"),
        (TWO_BRANCHES, [("deer", "One"), ("red ", "Two")], "fail"),
        (TWO_BRANCHES, [("de",), ("red ",), ("er",)], "pass"),
        (TWO_BRANCHES, [("de",), ("red ",)], "fail"),
    ],
)
def test_text_is_put_together_step_by_step(source, tokens, status):
    assert verdict("mode.text", staged(source), streamed(*SAID, tokens=tokens)) == status


@pytest.mark.parametrize(("text", "status"), [("red [tool]deer", "pass"), ("red[tool]deer", "fail")])
def test_a_stream_without_step_names_may_carry_other_output_too(text, status):
    case = staged(PROBE + 'flow F() { step One { ask: "first" } use Probe(v = "a") step Two { ask: "second" } }')
    assert verdict("mode.text", case, streamed(*SAID, tokens=[(text,)], mode="openai")) == status


def test_only_a_draft_that_an_anchor_threw_away_may_be_missing():
    case = staged('anchor RequiresCitation { require: source } flow F() { step One { ask: "first" } }')
    assert verdict("mode.text", case, streamed(*SAID, tokens=[("deer", "One")])) is None
    assert verdict("mode.text", case, streamed(SAID[0])) == "fail"


def test_settling_is_held_only_by_a_run_that_was_watched():
    case = staged(CALL)
    assert verdict("mode.settled", case, ran(A)) is None
    assert verdict("mode.settled", case, replace(ran(A), watched=True)) == "pass"
    assert verdict("mode.settled", case, ran(replace(A, late=True))) == "fail"
    assert verdict("mode.settled", case, replace(ran(A), watched=True, late_writes=True)) == "fail"


def test_a_budget_only_has_to_act_alike_in_every_mode():
    budget = "budget Hourly { rate: 1 per hour on Tool(Probe) } "
    case = staged(budget + CALL, 'clause = "mode.budget"', GOLDEN)
    assert set(verdicts("mode.budget", case, aborted("no"), aborted("no", mode="sse")).values()) == {"pass"}
    assert set(verdicts("mode.budget", case, ran(A, B), ran(A, B, mode="sse")).values()) == {"pass"}
    assert verdicts("mode.budget", case, ran(A), ran(A, B, mode="sse")) == {"json": "pass", "sse": "fail"}


def test_running_past_hibernate_is_legal_if_every_mode_does():
    case = staged(PROBE + 'flow F() { use Probe(v = "a") hibernate wake 1h }', 'clause = "mode.halt"', GOLDEN)
    assert verdicts("mode.halt", case, ran(A, B), ran(A, B, mode="sse")) == {"json": "pass", "sse": "pass"}
    assert verdicts("mode.halt", case, ran(A, B), ran(A, mode="sse")) == {"json": "fail", "sse": "pass"}


def test_a_stream_that_only_echoes_another_modes_wrong_result_has_not_delivered_the_value():
    case = staged('flow F() { step One { ask: "first" } return "<${One}>" }', "", {"result": "<red>"})
    wrong = ran(asked("first", answer="red"), reply=Reply("completed", value="red"))
    stream = streamed(asked("first", answer="red"), tokens=[("red", "One")])
    assert verdicts("mode.result", case, wrong, stream)["sse"] == "fail"

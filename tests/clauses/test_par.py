from dataclasses import replace
from itertools import permutations

import pytest

from conformance.clauses.order import listed
from conformance.model.observation import Reply, Token
from tests.clauses.staged import asked, ran, sent, staged, verdict
from tests.support import PROBE

WEST, EAST, AFTER = (f'use Probe(v = "{word}")' for word in ("west", "east", "after"))
JOIN = f"par {{ {WEST} {EAST} }} {AFTER}"
STEPS = 'flow F() { par { if go { step A { ask: "one" } step B { ask: "two" } } step C { ask: "three" } } }'


def flow(body, front=""):
    return staged(f"{PROBE} flow F() {{ {body} }}", front)


def call(word, started=0, ended=0, **fields):
    return replace(sent("probe", v=word), started=started, ended=ended, **fields)


def test_schedules_get_one_listing_exactly_when_the_program_allows_both():
    facts = flow(f'par {{ if go {{ {WEST} use Probe(v = "north") }} {EAST} }} {AFTER}').facts

    def listing(words):
        return listed([call(word) for word in words], facts, lambda made: made.body)

    source_order = ("west", "north", "east", "after")
    assert {words for words in permutations(source_order) if listing(words) == listing(source_order)} == {
        source_order,
        ("west", "east", "north", "after"),
        ("east", "west", "north", "after"),
    }


@pytest.mark.parametrize("body", [JOIN, f"for day in days {{ {JOIN} }}"])
@pytest.mark.parametrize(("started", "status"), [(10, "pass"), (5, "fail")])
def test_the_next_node_waits_for_the_slowest_branch(body, started, status):
    run = ran(call("west", 1, 9), call("east", 2, 3), call("after", started, 11))
    assert verdict("par.join", flow(body), run) == status


def test_the_next_turn_of_a_loop_follows_the_node_after_the_join():
    turns = [call(word, 2 * at, 2 * at + 1) for at, word in enumerate(["west", "east", "after"] * 2)]
    assert verdict("par.join", flow(f"for day in days {{ {JOIN} }}"), ran(*turns)) == "pass"


@pytest.mark.parametrize(
    ("calls", "status"),
    [
        ([call("west", barrier="call"), call("east")], "pass"),
        ([call("west", barrier="call", released=False), call("east")], "fail"),
        ([call("west", barrier="call", released=False)], "blocked"),
        ([call("east")], "blocked"),
    ],
)
def test_a_branch_that_never_ran_says_nothing_of_concurrency(calls, status):
    case = flow(JOIN, 'clause = "par.concurrent"\ntools = [{ when = "west", until_call = "east" }]')
    assert verdict("par.concurrent", case, ran(*calls)) == status


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        (["0", "0", "0", "1"], "pass"),
        (["left", "left", "left", "right"], "pass"),
        (["par[0].step[0]", "par[0].step[0]", "par[0].step[1]", "par[1].step[0]"], "pass"),
        (["par", "par", "par", "par"], "fail"),
        (["0", "", "0", "1"], "fail"),
        (["0", "0", "1", "1"], "fail"),
        (["10", "11", "12", "2"], "fail"),
        (["n1", "n1", "n2", "n3"], "fail"),
        (["A", "A", "B", "C"], "fail"),
    ],
)
def test_a_key_is_shared_within_a_branch_and_differs_between_them(keys, status):
    tokens = tuple(Token("word", step, {"key": key}) for step, key in zip("AABC", keys, strict=True))
    assert verdict("par.branch_key", staged(STEPS), ran(mode="sse", reply=Reply("completed", tokens=tokens))) == status


@pytest.mark.parametrize(("labels", "status"), [([{"lane": "a"}, {"lane": "b"}], "pass"), ([{}, {}], "fail")])
def test_tokens_without_a_step_name_are_traced_by_their_text(labels, status):
    tokens = (Token("apple", "", labels[0]), Token("zinc", "", labels[1]))
    calls = asked("one", answer="apple"), asked("three", answer="zinc")
    run = ran(*calls, mode="openai", reply=Reply("completed", tokens=tokens))
    assert verdict("par.branch_key", staged(STEPS), run) == status


@pytest.mark.parametrize(
    ("nodes", "status"),
    [
        ((("C", "zinc"), ("A", "apple")), "pass"),
        ((("A", "zinc"), ("C", "apple")), "fail"),
        ((("A", ""), ("C", "zinc")), "fail"),
        ((("C", "zinc"),), "fail"),
        ((("Par", "apple\nzinc"),), None),
    ],
)
def test_a_reply_that_lists_one_branch_lists_each_with_its_own_result(nodes, status):
    run = ran(asked("one", answer="apple"), asked("three", answer="zinc"), reply=Reply("completed", nodes=nodes))
    assert verdict("par.attribution", staged(STEPS, 'clause = "par.attribution"'), run) == status


@pytest.mark.parametrize(("text", "status"), [("apple", "pass"), ("sunset", "fail")])
def test_a_reply_may_list_steps_and_leave_out_tools(text, status):
    case = flow(f'par {{ step A {{ ask: "one" }} {WEST} }}', 'clause = "par.attribution"')
    calls = asked("one", answer="apple"), call("west", answer="sunset")
    assert verdict("par.attribution", case, ran(*calls, reply=Reply("completed", nodes=(("A", text),)))) == status


@pytest.mark.parametrize(("text", "status"), [("sunset", "pass"), ("sunrise", "fail")])
def test_a_reply_may_list_an_mcp_result_with_the_json_around_it(text, status):
    case = flow(f"par {{ {WEST} }}", 'clause = "par.attribution"')
    remote = replace(call("west", answer="sunset"), rpc={"method": "tools/call"})
    nodes = (("Probe", {"content": [{"type": "text", "text": text}]}),)
    assert verdict("par.attribution", case, ran(remote, reply=Reply("completed", nodes=nodes))) == status


def test_a_model_call_that_no_step_asks_for_is_not_taken_for_the_only_step():
    case = flow(f'par {{ {WEST} {EAST} }} step A {{ ask: "goodbye" }}')
    calls = asked("sum this up", started=1, ended=2), call("west", 3, 4), asked("goodbye", started=5, ended=6)
    assert verdict("par.join", case, ran(*calls)) == "pass"
    assert verdict("mode.text", case, ran(*calls, mode="sse")) is None

from dataclasses import replace

import pytest

from conformance.goldens.behaviour import UNSETTLED, behaviour
from conformance.model.observation import Call, Compilation, Gap, Token, Trial
from tests.report.judged import probe, program, seen

STEPS = 'par { step East { ask: "east" } step West { ask: "west" } }'
FORK = 'use Probe(v = "before") par { use Probe(v = "east") use Probe(v = "west") }'
WEST_FAILS = 'tools = [{ when = "west", fail = 500 }]'


def shown(case, *calls, **reply):
    return behaviour(Trial(case, observations=(seen("sse", *calls, **reply),)), ["sse"])["sse"]


def asked(prompt, *history):
    return Call("model", body=prompt, history=history)


def test_it_holds_what_was_done_and_no_time_or_wire():
    calls = probe("one", started=1.0, ended=2.0), asked("why", ("user", "a")), probe("late", late=True)
    tokens = Token("a", "S"), Token(" b", "S")
    assert shown(program("x"), *calls, tokens=tokens, value="5", blame=None, wire="HTTP 200") == {
        "outcome": "completed",
        "calls": [{"tool": "probe", "arguments": {"v": "one"}}, {"prompt": "why", "history": ["user: a"]}],
        "stream": [{"step": "S", "text": "a b"}],
        "result": "5",
        "blame": None,
    }


@pytest.mark.parametrize("step", ["named", "unnamed"])
def test_the_order_of_branches_does_not_show(step):
    def run(first, second):
        tokens = [
            Token(f" {name}{n}", name.title() if step == "named" else "") for n in "12" for name in (first, second)
        ]
        calls = asked(first), asked(second, ("user", first))
        nodes = ((first, "a"), (second, "b"))
        return shown(program("x", STEPS), *calls, tokens=tokens, nodes=nodes, lineage=[first, second], value=second)

    assert run("east", "west") == run("west", "east")
    assert "east1 east2" in str(run("east", "west")["stream"])


def test_order_outside_par_and_values_inside_it_do_show():
    case = program("x", f'{FORK} use Probe(v = "after")')
    base = shown(case, *map(probe, ["before", "east", "west", "after"]), value="ok")
    assert base["result"] == "ok"
    for calls in (
        "before east after west",
        "before east West after",
        "before east after",
        "before east east west after",
    ):
        assert shown(case, *map(probe, calls.split()), value="ok") != base


def test_how_far_the_siblings_of_a_failing_branch_got_does_not_show():
    case, before, west = program("x", FORK, WEST_FAILS), probe("before"), probe("west", failed=True)
    ending = {"outcome": "failed", "diagnostic": "west broke"}
    alone = shown(case, before, west, lineage=["west"], **ending)
    assert alone == shown(case, before, probe("east"), west, lineage=["east", "west"], **ending)
    assert [call["arguments"]["v"] for call in alone["calls"]] == ["before", "west"]
    assert alone["diagnostic"] == "west broke"


def test_which_of_two_failing_branches_is_reported_does_not_show():
    case = program("x", FORK, 'tools = [{ when = "west", fail = 500 }, { when = "east", fail = 500 }]')
    east, west = (shown(case, probe(v, failed=True), outcome="failed", diagnostic=v) for v in ("east", "west"))
    assert east == west == {"outcome": "failed", "diagnostic": UNSETTLED}


def test_a_failure_after_the_join_hides_nothing():
    case = program("x", f'{FORK} use Probe(v = "after")', 'tools = [{ when = "after", fail = 500 }]')
    calls = probe("before"), probe("west"), probe("east"), probe("after", failed=True)
    assert len(shown(case, *calls, outcome="failed")["calls"]) == 4


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("1798209341461", "<clock>"),
        ("2026-03-04T05:06:07.123Z", "<time>"),
        ("4349d8ba-cbd0-4f25-810b-f1ccea0d1a11", "<id>"),
        ("12.5ms", "<duration>"),
        ("127.0.0.1:40123", "<address>"),
    ],
)
def test_volatile_text_is_marked_unless_the_case_gave_it(text, mark):
    assert shown(program("x"), diagnostic=f"at {text}.")["diagnostic"] == f"at {mark}."
    assert shown(replace(program("x"), args={"v": text}), value=text)["result"] == text


def test_a_refusal_is_behaviour_and_a_fault_of_ours_is_not():
    gaps = {"sse": Gap("blocked", "no database", "postgres_not_found"), "rpc": Gap("error", "our bug")}
    trial = Trial(program("x"), Compilation("refused", "no such verb"), gaps=gaps)
    assert behaviour(trial, ["json", "sse", "rpc"]) == {"json": {"outcome": "refused", "errors": "no such verb"}}


def test_a_logged_program_that_no_longer_parses_has_an_unsettled_result():
    case = program("x", f'{FORK} use Probe(v = "after")')
    assert shown(case, value="ok")["result"] == "ok"
    assert shown(replace(case, source="flow $"), value="ok")["result"] == UNSETTLED

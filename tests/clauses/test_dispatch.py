import pytest

from conformance.model.observation import Call, Reply
from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts
from tests.support import PROBE

USE = PROBE + 'flow F() { use Probe(v = "a") }'
APPLY = PROBE + 'flow F() { step S { apply: Probe ask: "look" } }'
CALL = sent("probe", v="a")
OFFER = {"Probe": {"type": "object", "properties": {"v": {"type": "string"}}}}


@pytest.mark.parametrize(
    ("calls", "status"),
    [
        ([CALL], "pass"),
        ([], "fail"),
        ([CALL, CALL], "fail"),
        ([sent("Probe", v="a")], "fail"),
        ([CALL, asked("call Probe")], "fail"),
        ([Call("tool", "probe", {"v": "a"}, failed=True)] * 2, "pass"),
    ],
)
def test_use_is_one_request_unless_it_failed(calls, status):
    assert verdict("use.direct", staged(USE, 'clause = "use.direct"'), ran(*calls)) == status


@pytest.mark.parametrize(("second", "status"), [("wish", "pass"), ("a", "fail")])
def test_a_call_that_the_model_asked_for_is_no_repeat_of_use(second, status):
    source = PROBE + 'flow F() { step S { ask: "go" } use Probe(v = "a") }'
    run = ran(asked("go", asked={"v": "wish"}), sent("probe", v=second), CALL)
    assert verdict("use.direct", staged(source), run) == status


def test_calls_lost_to_a_hidden_abort_are_not_held_against_use():
    source = PROBE + 'flow F() { use Probe(v = "a") step S { ask: "go" } use Probe(v = "b") }'
    assert verdict("use.direct", staged(source), ran(CALL, asked("go"))) == "fail"
    assert verdict("use.direct", staged(source), ran(CALL, asked("go", failed=True))) == "pass"
    assert verdict("use.direct", staged(source, 'abort = { node = "S", cause = ["x"] }'), ran(CALL)) == "pass"
    found = verdicts("use.direct", staged(source), ran(CALL), aborted("no model", CALL, mode="sse"))
    assert found == {"json": "pass", "sse": "pass"}


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"n": 1.0, "b": False}, "pass"),
        ({"b": False, "n": 1, "left_out": None}, "pass"),
        ({"n": "1", "b": False}, "fail"),
        ({"n": True, "b": False}, "fail"),
        ({"n": 1, "b": 0}, "fail"),
        ({"n": 1}, "fail"),
    ],
)
def test_arguments_are_compared_by_json_type(arguments, status):
    source = "tool T { provider: http parameters: { n: Int, b: Bool } }\nflow F() { use T(n = 1, b = false) }"
    golden = {"tools": [{"tool": "T", "arguments": {"n": 1, "b": False}}]}
    assert verdict("use.typed", staged(source, 'clause = "use.typed"', golden), ran(sent("T", **arguments))) == status


@pytest.mark.parametrize(
    ("rpc", "status"),
    [
        ({"method": "tools/call", "params": {"name": "Probe", "arguments": {"v": "a"}}}, "pass"),
        ({"method": "tools/call", "params": {"name": "probe", "arguments": {"v": "a"}}}, "pass"),
        ({"method": "tools/call", "params": {"name": "Other", "arguments": {"v": "a"}}}, "fail"),
        ({"method": "tools/call", "params": {"name": "Probe", "arguments": '{"v": "a"}'}}, "fail"),
        ({"method": "tools/call", "params": {"v": "a"}}, "fail"),
        ({"method": "Probe", "params": {"name": "Probe", "arguments": {"v": "a"}}}, "fail"),
        (None, "fail"),
        ("tools/call", "fail"),
    ],
)
def test_an_mcp_call_names_its_own_tool(rpc, status):
    case = staged(USE.replace("http", "mcp"))
    assert verdict("use.mcp", case, ran(Call("tool", "probe", {"v": "a"}, rpc=rpc))) == status


def test_an_undispatched_tool_is_refused_or_left_to_the_model():
    case = staged('tool T { parameters: { v: String } }\nflow F() { use T(v = "a") }', 'clause = "use.undispatched"')
    runs = (aborted("no provider"), ran(asked("call T")), ran())
    assert [verdict("use.undispatched", case, run) for run in runs] == ["pass", "pass", "fail"]


@pytest.mark.parametrize(
    ("calls", "status"),
    [
        ([asked("look", offered=OFFER)], "pass"),
        ([asked("look", offered={"Other": {}, **OFFER})], "pass"),
        ([asked("look", offered=OFFER, asked={"v": "a"}), CALL, asked("look")], "pass"),
        ([asked("look")], "fail"),
        ([CALL], "fail"),
    ],
)
def test_the_tool_is_offered_in_the_first_turn(calls, status):
    assert verdict("apply.offered", staged(APPLY), ran(*calls)) == status


def test_the_tool_is_offered_in_every_round_of_a_loop():
    case = staged(PROBE + 'flow F(xs: List<String>) { for x in xs { step S { apply: Probe ask: "look" } } }')
    first = asked("look", offered=OFFER)
    assert verdict("apply.offered", case, ran(first, first)) == "pass"
    assert verdict("apply.offered", case, ran(first, asked("look"))) == "fail"
    assert verdict("apply.offered", case, ran(asked("look", offered=OFFER, asked={}), asked("look"))) == "pass"


def test_only_the_model_decides_that_an_applied_tool_is_called():
    case = staged(APPLY)
    assert verdict("apply.not_forced", case, ran(asked("look"))) == "pass"
    assert verdict("apply.not_forced", case, ran(asked("look"), CALL)) == "fail"
    assert verdict("apply.not_forced", case, ran(asked("look", asked={"v": "a"}), CALL)) is None


def test_the_models_arguments_go_to_the_tool_or_to_the_client():
    case, request = staged(APPLY), asked("look", asked={"v": "a"})
    assert verdict("apply.invocable", case, ran(request, CALL)) == "pass"
    handed_over = Reply("completed", tool_requests=('{"v": "a"}',))
    assert verdict("apply.invocable", case, ran(request, reply=handed_over)) == "pass"
    assert verdict("apply.invocable", case, ran(request, sent("probe", v="look"))) == "fail"
    assert verdict("apply.invocable", case, ran(request)) == "fail"


@pytest.mark.parametrize(
    ("shown", "status"),
    [
        (OFFER["Probe"], "pass"),
        ({"properties": {"v": {"type": ["string", "null"]}}}, "pass"),
        ({"properties": {"v": {"type": "integer"}}}, "fail"),
        ({"properties": {"input": {}}}, "fail"),
        ({}, "fail"),
        (None, "fail"),
    ],
)
def test_the_schema_on_offer_is_the_declared_one(shown, status):
    assert verdict("apply.schema", staged(APPLY), ran(asked("look", offered={"Probe": shown}))) == status

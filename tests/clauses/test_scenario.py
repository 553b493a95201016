"""A scenario's `expect`, against runs that are put together by hand."""

import pytest

from conformance.clauses import judge
from conformance.corpus.reader import parse_case
from conformance.corpus.writer import render_case
from conformance.model.observation import Compilation, Reply, Trial
from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts

EXPECT = "scenario.expect"
TOOLS = "tool Log { provider: http runtime: audit } tool Mail { provider: http }\n"
IN_TURN = TOOLS + 'flow F() { use Log(v = "a") use Mail(to = "b") }'
AT_ONCE = TOOLS + 'flow F() { par { use Log(v = "a") use Log(v = "b") } use Mail(to = "c") }'


def miss(expect, run, source=IN_TURN):
    trial = Trial(staged(source, f"expect = {{ {expect} }}"), Compilation("accepted"), observations=(run,))
    [found] = [each for each in judge(trial, ["json"]).verdicts if each.clause == EXPECT]
    return (found.kind, found.expected, found.actual) if found.status == "fail" else None


def test_a_case_that_expects_nothing_gets_no_verdict():
    assert verdict(EXPECT, staged(IN_TURN), ran()) is None
    assert verdict(EXPECT, staged(IN_TURN, "expect = {}"), ran()) is None


def test_calls_go_by_the_declared_name_and_are_all_of_them_in_order():
    run = ran(sent("audit", v="a", n=1), sent("Mail", to="b"))
    log, mail = '{ tool = "Log", arguments = { v = "a" } }', '{ tool = "Mail" }'
    assert miss(f"calls = [{log}, {mail}]", run) is None
    assert miss(f"calls = [{log}]", run) == ("calls", "after call 1: no more", 'after call 1: Mail(to = "b")')
    assert miss(f"calls = [{mail}, {log}]", run)[0] == "calls"
    assert miss("calls = []", run) == ("calls", "no call", 'Log(n = 1, v = "a"), Mail(to = "b")')
    assert miss(f'calls = [{{ tool = "Log", arguments = {{ n = "1" }} }}, {mail}]', run)[0] == "calls"


def test_branches_may_be_expected_in_any_order_but_not_after_their_join():
    a, b = (f'{{ tool = "Log", arguments = {{ v = "{v}" }} }}' for v in "ab")
    mail = '{ tool = "Mail" }'
    run = ran(sent("audit", v="b"), sent("audit", v="a"), sent("Mail", to="c"))
    assert miss(f"calls = [{a}, {b}, {mail}]", run, AT_ONCE) is None
    assert miss(f'calls = [{{ tool = "Log" }}, {b}, {mail}]', run, AT_ONCE) is None
    assert miss(f"calls = [{a}, {mail}, {b}]", run, AT_ONCE)[0] == "calls"


def test_rows_are_all_of_them_in_any_order_by_the_columns_that_are_named():
    run = ran(rows={"t": [{"id": 1, "v": "a"}, {"id": 2, "v": "a"}]})
    assert miss('rows.t = [{ v = "a" }, { id = 1 }]', run) is None
    assert miss('rows.t = [{ v = "a" }]', run) == ("rows", 't: [{"v": "a"}]', 't: [{"v": "a"}, {"v": "a"}]')
    assert miss("rows.t = [{ id = 1 }, { id = 1 }]", run)[0] == "rows"
    assert miss("rows.t = []", run)[0] == "rows"


@pytest.mark.parametrize(
    ("held", "missed"),
    [
        ('outcome = "completed"', 'outcome = "failed"'),
        ("model_calls = 1", "model_calls = 0"),
        ('prompt_contains = "grade"', 'prompt_contains = "grades"'),
        ('prompt_contains = ["grade", "formal"]', 'prompt_contains = ["grade", "precise"]'),
        ("result = { n = 1 }", "result = { n = true }"),
        ("""result = '{"n": 1.0}'""", 'result = ""'),
    ],
)
def test_each_key_can_hold_and_miss(held, missed):
    run = ran(asked("grade it", system="tone: formal"), reply=Reply("completed", value='{"n": 1}'))
    assert miss(held, run) is None
    assert miss(missed, run)[0] == missed.split()[0]


def test_an_error_is_expected_by_its_words_and_an_unexpected_one_explains_a_miss():
    assert miss('error_contains = "floor"', aborted("below the floor")) is None
    assert miss('error_contains = "floor"', ran())[2] == "completed"
    assert miss('calls = [{ tool = "Log" }]', aborted("no table"))[2] == "no call, and the flow failed: no table"


def test_a_result_is_judged_where_it_is_reported_and_never_passes_unseen():
    case = staged(IN_TURN, 'expect.result = "a"')
    assert verdicts(EXPECT, case, ran(reply=Reply("completed", value="a")), ran(mode="sse")) == {"json": "pass"}
    assert verdicts(EXPECT, case, ran(), ran(mode="sse")) == {"json": "fail", "sse": "fail"}


def test_a_witness_keeps_what_was_expected():
    case = staged(IN_TURN, 'expect = { calls = [], result = false, rows.t = [], error_contains = "x" }')
    assert parse_case(render_case(case), "staged").expect == case.expect

"""Cases of edition 2 that say nothing of how a run ends."""

from dataclasses import replace

import pytest

from conformance.clauses import judge
from conformance.model.case import Twin
from conformance.model.observation import Compilation, Trial
from conformance.triage.symptoms import what_happened
from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts

MINT = "credential Pass { ttl: 5m grants: [a.b] } flow F() { mint Pass as token }"
PROBE = 'tool P { provider: http runtime: p parameters: { v: String } } flow F() { stream { use P(v = "a") } }'


def unforeseen(source, edition=2):
    return replace(staged(source, "edition = 2"), clause="", edition=edition)


def test_an_abort_has_to_name_some_node_by_any_of_its_words():
    said = ("Pass: no issuer", "cannot MINT", "node #1 failed")
    assert [verdict("failure.named", unforeseen(MINT), aborted(each)) for each in said] == ["pass", "pass", "fail"]
    assert verdict("failure.named", unforeseen(MINT, edition=1), aborted("node #1 failed")) is None


def test_a_streams_arm_may_be_named_by_its_event():
    case = unforeseen('flow F() { step S { stream { on_chunk: { ask: "b" } } ask: "a" } }')
    assert verdict("failure.named", case, aborted("failed at 'on_chunk'")) == "pass"


@pytest.mark.parametrize(("field", "word"), [('reason: "why"', "reason"), ("navigate: Book", "navigate")])
def test_a_steps_field_that_does_work_of_its_own_may_be_named(field, word):
    case = unforeseen(f'flow F() {{ step S {{ ask: "a" {field} }} }}')
    assert verdict("failure.named", case, aborted(f"failed at {word}")) == "pass"


def test_a_runtime_that_goes_on_after_a_failed_call_does_so_in_every_mode():
    failed = replace(sent("p", v="a"), failed=True)
    runs = (ran(failed), aborted("P failed", failed, mode="sse"))
    assert verdicts("mode.verbs", unforeseen(PROBE), *runs) == {"json": "pass", "sse": "fail"}
    assert verdicts("mode.verbs", unforeseen(PROBE, edition=1), *runs) == {}


def test_which_of_two_branches_is_reported_is_free():
    case = unforeseen("flow F() { par { mint A as a mint B as b } }")
    assert verdicts("failure.identical", case, aborted("mint A"), aborted("mint B", mode="sse")) == {}


def test_a_prompt_in_the_runtimes_own_words_may_quote_a_sibling():
    case = unforeseen('flow F() { par { reason debate step S { ask: "b" } } }')
    one = ran(asked("think"), asked("b"))
    assert set(verdicts("mode.prompts", case, one, ran(asked("b"), asked("think on b"), mode="sse")).values()) == {
        "pass"
    }
    assert set(verdicts("mode.prompts", case, one, ran(asked("b"), mode="sse")).values()) == {"fail"}


def judged(relation, *twin_calls):
    """A program that calls nothing, where its twin makes these calls in each mode."""
    case = replace(unforeseen(PROBE), twin=Twin(("stream", "if true"), alike=("outcome", "tools"), relation=relation))
    twins = tuple(ran(*calls, mode=mode) for mode, calls in zip(("json", "sse"), twin_calls, strict=True))
    trial = Trial(
        case, Compilation("accepted"), observations=(ran(), ran(mode="sse")), twin_observations=twins, edition=2
    )
    return judge(trial, ("json", "sse"))


def changed(relation, *twin_calls):
    failures = judged(relation, *twin_calls).failures
    return {(each.clause, each.actual) for each in failures if each.kind == "changed-by-edit"}


def test_a_call_that_only_the_plainer_twin_makes_is_told_as_lost():
    call = [sent("p", v="a")]
    result = judged("unwrap", call, call)
    (bug,) = (fault for fault in result.faults() if fault.kind == "changed-by-edit")
    assert "not due" not in what_happened(result, bug)


def test_a_plainer_twin_is_the_measure_where_its_own_modes_agree():
    call = [sent("p", v="a")]
    assert changed("unwrap", call, call) == {("values.control", "[]")}
    assert changed("respell", call, call) == {("use.typed", "[]")}
    assert changed("unwrap", call, []) == set()


@pytest.mark.parametrize("keyword", ["par", "break", "continue"])
def test_a_node_with_no_name_may_go_by_its_keyword(keyword):
    case = unforeseen("flow F(xs: List<String>) { par { for x in xs { break } for y in xs { continue } } }")
    assert verdict("failure.named", case, aborted(f"failed at {keyword}")) == "pass"

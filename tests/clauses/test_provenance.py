import pytest

from conformance.model.observation import Reply
from conformance.model.values import NOT_REPORTED
from tests.clauses.staged import ran, staged, verdicts

STEPS = 'step A { ask: "a" } step B { ask: "b" }'


def lineages(body, buffered, streamed, outcome="completed", front=""):
    runs = ran(reply=Reply(outcome, lineage=buffered)), ran(reply=Reply(outcome, lineage=streamed), mode="sse")
    return verdicts("provenance.lineage", staged(f"flow F() {{ {body} }}", front), *runs)


@pytest.mark.parametrize("missing", [NOT_REPORTED, None, []])
def test_the_mode_that_delivers_nothing_is_blamed_alone(missing):
    assert lineages(STEPS, ["A", "B"], missing) == {"sse": "fail"}


def test_absent_in_every_mode_is_never_equal():
    assert lineages(STEPS, [], []) == {}
    assert lineages(STEPS, [], [], front='clause = "provenance.lineage"') == {"json": "fail", "sse": "fail"}


def test_order_is_free_only_under_par():
    assert lineages(STEPS, ["A", "B"], ["B", "A"]) == {"json": "fail", "sse": "fail"}
    assert lineages(f"par {{ {STEPS} }}", ["A", "B"], ["B", "A"]) == {"json": "pass", "sse": "pass"}


def test_an_abort_need_not_deliver_a_lineage_but_two_that_do_agree():
    assert lineages(STEPS, ["A"], NOT_REPORTED, "failed") == {}
    assert lineages(STEPS, ["A"], ["A", "B"], "failed") == {"json": "fail", "sse": "fail"}


def test_siblings_of_an_aborted_branch_may_get_as_far_as_they_do():
    assert lineages(f"par {{ {STEPS} }}", ["A"], ["A", "B"], "failed") == {}

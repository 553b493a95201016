import pytest

from conformance.model.verdict import Verdict
from conformance.report.baseline import Baseline
from conformance.report.baseline_update import updated
from conformance.report.summary import Summary
from conformance.report.text import inert
from conformance.triage.grouping import group
from tests.report.runs import fails, passes, result, run_of

GOOD = result("good", passes(mode="json"), passes())


@pytest.mark.parametrize(
    ("run", "status", "code"),
    [
        (run_of(GOOD), "certified", 0),
        (run_of(GOOD, whole=False), "passed", 0),
        (run_of(GOOD, result("a", fails())), "not-certified", 1),
        (run_of(GOOD, result("a", fails()), whole=False), "failed", 1),
        (run_of(GOOD, result("a", fails("values.compare"))), "certified", 0),
        (run_of(GOOD, result("a", Verdict("use.typed", "sse", "blocked"))), "not-certified", 1),
        (run_of(GOOD, result("a", fails("compile.names", "compile"))), "not-certified", 1),
        (run_of(GOOD, result("a", Verdict("mode.budget", "sse", "unsupported"))), "certified", 0),
        (run_of(GOOD, result("a", fails(), Verdict("use.typed", "sse", "error"))), "incomplete", 3),
        (run_of(GOOD, footer=False), "incomplete", 3),
        (run_of(GOOD, planned=("good", "lost")), "incomplete", 3),
        (run_of(), "incomplete", 3),
        (run_of(result("a", Verdict("use.typed", "sse", "unsupported"))), "incomplete", 3),
    ],
)
def test_status_and_exit_code(run, status, code):
    assert (Summary(run).status, Summary(run).exit_code) == (status, code)


def test_an_optional_mode_is_certified_apart():
    summary = Summary(run_of(GOOD, result("a", fails(mode="poll")), modes=("json", "sse", "poll", "cli")))
    assert summary.modes == {"json": "certified", "sse": "certified", "poll": "not-certified", "cli": "unsupported"}
    assert (summary.status, summary.exit_code) == ("certified", 1)


def test_a_baseline_changes_the_exit_code_and_not_the_status():
    run = run_of(result("a", fails()))
    summary = Summary(run, updated(Baseline(), run))
    assert (summary.status, summary.exit_code) == ("not-certified", 0)


def test_two_bugs_under_one_clause_are_two_findings():
    run = run_of(
        result("plain", passes("use.lists"), features=("list", "use")),
        result("comma-nested", fails("use.lists", aspect="tools"), features=("if", "list", "list:comma"), statements=2),
        result("comma", fails("use.lists", aspect="tools"), features=("list", "list:comma", "use")),
        result("digits", fails("use.lists", aspect="tools"), features=("list", "list:number-like", "use")),
    )
    assert [(f.features, f.cases, f.witness.id) for f in group(run)] == [
        (("list:comma",), ("comma", "comma-nested"), "comma"),
        (("list:number-like",), ("digits",), "digits"),
    ]


def test_a_failure_that_does_not_recur_is_still_reported():
    assert [f.intermittent for f in group(run_of(result("a", fails()), rechecks=[result("a", passes())]))] == [True]
    assert [f.intermittent for f in group(run_of(result("a", fails()), rechecks=[result("a", fails())]))] == [False]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31m\x00\ud800\r\n", "\\x1b[31m\\x00\\ud800\\r\\n"),
        ("  ::error::x", "  :\\:error::x"),
        ("a ##[error]b", "a ##\\[error]b"),
        ("std::fmt año", "std::fmt año"),
    ],
)
def test_foreign_text_is_inert(text, shown):
    assert inert(text) == shown


def test_a_case_that_an_optional_mode_cannot_run_joins_the_same_finding():
    run = run_of(result("a", fails(), fails(mode="poll")), result("b", fails()), result("c", fails(mode="poll")))
    assert [(f.modes, f.cases) for f in group(run)] == [(("sse", "poll"), ("a", "b")), (("poll",), ("c",))]

from dataclasses import replace

from conformance.report.baseline import Baseline, compare, read_baseline
from conformance.report.baseline_update import render_baseline, updated
from tests.report.runs import fails, passes, result, run_of

KNOWN = run_of(result("a", fails(), passes("use.typed")), result("b", fails()))


def explained(run):
    return Baseline(known=[k.model_copy(update={"reason": "why"}) for k in updated(Baseline(), run).known])


def kinds(run):
    differences = compare(explained(KNOWN), run)
    return {
        kind: [(d.case, d.clause, d.mode) for d in entries] for kind, entries in vars(differences).items() if entries
    }


def test_the_same_failures_differ_in_nothing():
    assert kinds(KNOWN) == {}


def test_excusing_one_check_hides_no_other():
    run = run_of(result("a", fails(), fails(mode="json"), fails("use.typed")), result("b", fails()))
    assert kinds(run) == {"new": [("a", "mode.effects", "json"), ("a", "use.typed", "sse")]}


def test_failing_differently_and_not_failing_both_show():
    run = run_of(result("a", fails(actual="other")), result("b", passes()))
    assert kinds(run) == {"changed": [("a", "mode.effects", "sse")], "stale": [("b", "mode.effects", "sse")]}


def test_order_counts_in_every_mode_but_cli():
    def run(actual):
        return run_of(result("a", fails(actual=actual), fails(mode="cli", actual=actual)), modes=("sse", "cli"))

    known = explained(run('["x", "y"]'))
    assert [entry.mode for entry in compare(known, run('["y", "x"]')).changed] == ["sse"]
    assert [entry.mode for entry in compare(known, run('["y", "y"]')).changed] == ["cli", "sse"]


def test_an_entry_is_stale_only_where_the_run_looked():
    assert kinds(run_of(result("a", fails()), whole=False)) == {}
    assert kinds(run_of(result("a"), result("b"), modes=("json",))) == {}
    assert kinds(run_of(result("a", fails()))) == {"stale": [("b", "mode.effects", "sse")]}


def test_an_update_keeps_reasons_and_what_the_run_did_not_cover():
    run = run_of(result("a", fails(actual="new")), result("c", fails(), fails("use.typed")), whole=False)
    assert [(k.clause, k.reason, k.cases) for k in updated(explained(KNOWN), run).known] == [
        ("mode.effects", "why", {"a": {"sse": "new"}, "b": {"sse": "x"}, "c": {"sse": "x"}}),
        ("use.typed", "", {"c": {"sse": "x"}}),
    ]


def test_a_bug_that_now_shows_as_another_kind_of_fault_is_known_as_that():
    other = replace(fails(), kind="modes-disagree", message="the modes disagree")
    (bug,) = updated(explained(KNOWN), run_of(result("a", other), result("b", other))).known
    assert (bug.kind, bug.message, bug.reason) == ("modes-disagree", "the modes disagree", "why")
    (bug,) = updated(explained(KNOWN), run_of(result("a", other), result("b", fails()))).known
    assert bug.kind == fails().kind


def test_any_text_survives_the_file(tmp_path):
    texts = ['a "b"', 'it\'s "x"', "\x00\x7f\r\n\\ 😀\u2028"]
    baseline = explained(run_of(*(result(text, fails(actual=text)) for text in texts)))
    (tmp_path / "known.toml").write_text(render_baseline(baseline))
    assert read_baseline(tmp_path / "known.toml") == baseline

"""New, known and fixed, in each report."""

import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest

from conformance.report.formats.junit import render_junit
from conformance.report.formats.markdown import render_markdown
from conformance.report.formats.page import render_page
from conformance.report.summary import Summary
from conformance.report.terminal import report_lines
from tests.report import pages
from tests.report.pages import baseline_of, campaign, failing, passing, run_of, shown, unjudged

SOFT = failing("failure/soft", "failure.tool", "hides a failed call")
BEFORE = run_of(failing(), SOFT, whole=True)
BASELINE = baseline_of(BEFORE, "It can wait.")
NOW = run_of(passing("mode/twice"), SOFT, failing("use/odd", "use.typed", "mistypes"))
CHANGED = replace(SOFT, verdicts=(SOFT.verdicts[0], replace(SOFT.verdicts[1], actual="3 requests")))


def printed(run, baseline=BASELINE):
    return "\n".join(line.text for line in report_lines(Summary(run, baseline), Path()))


def in_order(text, *parts):
    return sorted(parts, key=text.index) == list(parts)


def test_the_terminal():
    text = printed(NOW)
    assert in_order(text, "1. Mistypes\n  NEW FAIL", "KNOWN  Hides a failed call", "  It can wait.", "FIXED  mode.eff")
    assert text.count("  again  ") == 1


def test_the_markdown():
    text = render_markdown(shown(NOW, baseline=BASELINE))
    assert "1 new, 1 known, 1 fixed" in text
    assert in_order(text, "## Fix list: new", "Mistypes", "## Fixed", "| 1 of 2 cases |", "## Known", "| Hides a")
    assert "| should | sse | 1 | It can wait. |" in text


def test_junit():
    root = fromstring(render_junit(shown(NOW, baseline=BASELINE)).encode())
    said = {test.get("name"): (test[0].tag, test[0].get("message")) for test in root.iter("testcase") if len(test)}
    assert said == {
        "odd [sse]": ("failure", "new: use.typed: mistypes"),
        "soft [sse]": ("skipped", "known: It can wait."),
        "mode.effects": ("failure", "fixed: update the file with `axon-conformance baseline`"),
    }


@pytest.mark.parametrize(
    ("run", "code", "words"),
    [
        (BEFORE, 0, "Nothing differs"),
        (run_of(failing(), CHANGED), 1, "3 requests"),
        (run_of(failing(), SOFT, failing("one-more", "failure.tool", "hides a failed call")), 1, "one-more"),
        (run_of(failing(), SOFT, unjudged("one-refused", "blocked", "did not compile")), 1, "one-refused"),
        (run_of(failing(), whole=True), 1, "failure/soft"),
    ],
)
def test_every_report_shows_why_the_run_differs_and_calls_nothing_fixed(run, code, words):
    reports = shown(run, baseline=BASELINE)
    junit = render_junit(reports)
    assert (reports[0].summary.exit_code, "<failure" in junit) == (code, bool(code))
    assert reports[0].fixed == []
    for text in (printed(run), render_markdown(reports), junit, render_page(reports)):
        assert words in text


def test_a_new_bug_is_not_taken_in_by_a_known_one():
    hides = replace(SOFT.verdicts[1], aspect="")
    known = replace(SOFT, verdicts=(hides,))
    run = run_of(known, replace(passing(), verdicts=(replace(hides, clause="failure.model"),)))
    assert len(Summary(run).fix_list) == 1
    assert [entry.clauses for entry in Summary(run, BASELINE).to_fix] == [["failure.model"]]


def test_a_campaign_shows_what_became_of_the_bugs_that_it_knew():
    night = campaign(failing("use/odd", "use.typed", "mistypes"))
    night = replace(night, footer=replace(night.footer, campaign={"known": ["failure/soft"], "fixed": ["old-bug"]}))
    reports = shown(night, baseline=BASELINE)
    assert "baseline" not in reports[0].summary.data()
    for text in (render_markdown(reports), render_page(reports)):
        assert in_order(text, "1 new or back, 1 known, 1 fixed", "Mistypes", "old-bug", "failure/soft", "It can wait.")


def test_a_reason_stays_text():
    reports = shown(NOW, baseline=baseline_of(BEFORE, pages.HOSTILE))
    for render in (render_markdown, render_junit, render_page):
        pages.assert_inert_in_a_log(render(reports))
        assert "<img" not in render(reports)


def test_report_knows_the_runs_baseline_later_and_takes_another(cli, tmp_path):
    certify = ("certify", "--runner", "mutant:bool-sent-as-text", "-k", "use/typed-literals", "--out", "run")

    def report(*options):
        assert cli("report", "run", "--format", "markdown", *options).code == 0
        return (tmp_path / "run" / "report.md").read_text()

    cli(*certify)
    cli("baseline", "run", "known.toml")
    known = tmp_path / "known.toml"
    known.write_text(known.read_text().replace('reason = ""', 'reason = "It can wait."'))
    assert "It can wait." in report("--baseline", known)
    assert "baseline" not in report()
    assert cli(*certify, "--baseline", known).code == 0
    known.unlink()
    assert "It can wait." in report()

    # A run with no baseline forgets it, and a folder with no witness still gets a command that runs.
    cli(*certify)
    (tmp_path / "run" / "findings" / "use.typed-1.axon").unlink()
    text = report()
    assert "It can wait." not in text
    command = next(line for line in text.split("\n") if line.startswith("axon-conformance replay"))
    assert cli(*shlex.split(command)[1:]).code == 1

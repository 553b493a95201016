import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from conformance.clauses import judge
from conformance.model.observation import Compilation, Gap
from conformance.model.run import Stage
from conformance.model.verdict import Verdict
from conformance.report.diff import compare_runs
from conformance.report.diff.views import SCREEN_LINES, SCREEN_WIDTH, markdown, terminal_lines
from tests.report.judged import HOSTILE, MODES, result, run_of, saved, seen, unobserved

REFUSED = {"deployed": Compilation("refused", "no such verb")}
UNSUPPORTED = {"gaps": dict.fromkeys(MODES, Gap("unsupported", "not declared"))}


def kinds(old, new):
    found = compare_runs(run_of(old, result("other")), run_of(new, result("other")))
    return {cause.kind for cause in found.causes}, found.exit_code


def crashed(name):
    runs = tuple(seen(mode, outcome="crashed") for mode in MODES)
    return judge(replace(result(name).trial, observations=runs), MODES)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (result("a"), result("a"), (set(), 0)),
        (result("a"), result("a", "two"), ({"regression"}, 1)),
        (result("a", "two"), result("a"), ({"fix"}, 0)),
        (result("a", "two"), result("a", "three"), ({"behaviour"}, 0)),
        (result("a", lineage=["x"]), result("a", lineage=["y"]), ({"behaviour"}, 0)),
        (result("a"), unobserved("a", **REFUSED), ({"regression"}, 1)),
        (result("a", "two"), unobserved("a", **REFUSED), ({"regression"}, 1)),
        (result("a", "two"), crashed("a"), ({"regression"}, 1)),
        (result("a", "two"), unobserved("a", **UNSUPPORTED), ({"unjudged"}, 0)),
        (unobserved("a", **REFUSED), result("a", "two"), ({"fix", "uncovered"}, 0)),
    ],
)
def test_each_kind_of_change(old, new, expected):
    assert kinds(old, new) == expected


def test_a_failure_that_a_fix_brings_to_light_is_no_regression():
    def judged(*verdicts):
        return replace(result("a"), verdicts=tuple(Verdict(f"failure.{name}", *rest) for name, *rest in verdicts))

    silent, differs = ("reported", "json", "fail"), ("identical", "sse", "fail")
    assert kinds(judged(silent), judged(("reported", "json", "pass"), differs)) == ({"fix", "uncovered"}, 0)
    assert kinds(judged(silent), judged(silent, differs)) == ({"regression"}, 1)


def test_one_fault_is_one_cause():
    found = compare_runs(run_of(*map(result, "abc")), run_of(result("a", "two"), result("b", "six"), result("c")))
    (cause,) = found.causes
    assert (cause.subject, cause.modes, cause.cases) == ("mode.effects", ("sse",), ("a", "b"))
    assert '"two"' in cause.example.lines[1]


def test_cases_added_removed_and_edited():
    edited = result("b")
    edited = replace(edited, trial=replace(edited.trial, case=replace(edited.trial.case, about="new words")))
    found = compare_runs(run_of(result("a", "two"), result("b")), run_of(edited, result("c", "two")))
    assert (found.added, found.removed, found.edited, found.causes) == (("c",), ("a",), ("b",), ())
    assert found.exit_code == 0


@pytest.mark.parametrize("way", ["killed", "no database", "our error"])
def test_what_did_not_run_is_neither_fixed_nor_removed(way):
    old = run_of(result("a"), result("b", "two"))
    if way == "killed":
        new = replace(old, results={"a": result("a")}, footer=None)
    else:
        gap = Gap("blocked", "no database", "postgres_not_found") if way == "no database" else Gap("error", "a bug")
        stages = (Stage("cases", "unavailable" if gap.blocker else "completed"),)
        new = run_of(result("a"), unobserved("b", gaps=dict.fromkeys(MODES, gap)), stages=stages)
    for found in (compare_runs(old, new), compare_runs(new, old)):
        assert (found.exit_code, found.differs, found.compared) == (3, False, 1)
        assert "incomplete" in markdown(found)


def test_runs_with_nothing_in_common_do_not_pass():
    assert compare_runs(run_of(result("a")), run_of(result("b"))).exit_code == 3


def test_a_changed_clause_is_not_laid_on_the_runtime():
    lenient = replace(result("a", "two"), verdicts=result("a").verdicts)
    assert not compare_runs(run_of(lenient, suite="0.0.1"), run_of(result("a", "two"))).causes


@pytest.mark.parametrize("filler", ["`", "|", "😀", "\x00", "<"])
def test_any_number_of_changes_fits_a_comment_and_a_screen(filler):
    base, text = result("a"), filler * 500

    def failing(number, status):
        trial = replace(base.trial, case=replace(base.trial.case, id=f"{number}{text}"))
        return replace(
            base, trial=trial, verdicts=(Verdict("use.typed", "sse", status, f"{number}{text}", text, text),)
        )

    old = run_of(*(failing(n, "pass" if n % 2 else "fail") for n in range(300)), version=text)
    new = run_of(*(failing(n, "fail" if n % 2 else "pass") for n in range(100, 400)))
    found = compare_runs(old, new)
    comment, screen = markdown(found), terminal_lines(found)
    assert len(comment.encode()) <= 65_536
    assert "Regressions: 100 cases, 100 causes" in comment
    assert "| 1 | `use.typed` | sse |" in comment
    assert len(screen) <= SCREEN_LINES
    assert max(len(line.text) for line in screen) <= SCREEN_WIDTH
    assert len(found.data()["regressions"]) == 100


def test_the_command_keeps_hostile_text_inert_in_every_format(cli, tmp_path):
    old = saved(run_of(result("a"), result("b", value="x")), tmp_path / "old")
    new = run_of(result("a", HOSTILE), result("b", value=HOSTILE), result(HOSTILE), version=HOSTILE)
    new = saved(new, tmp_path / "new")
    text, comment, data = (cli("diff", old, new, "--all", "--format", form) for form in ("text", "markdown", "json"))
    for done in (text, comment, data):
        assert done.code == 1
        assert not re.search(r"[\x00-\x09\x0b-\x1f\u202e]|^\s*::", done.out, re.MULTILINE)
    page = MarkdownIt("commonmark").enable("table").render(comment.out)
    assert not re.search(r"</script|<img|<a |<!--", page)
    assert "@name" in page
    assert "@name" not in re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)
    assert json.loads(data.out)["added"] == [HOSTILE]


def test_notes_that_fill_the_screen_leave_no_room_for_causes():
    def failing(number, status):
        return replace(result(f"case-{number}"), verdicts=(Verdict("use.typed", "sse", status, f"fault {number}"),))

    old, new = (run_of(*(failing(number, status) for number in range(200))) for status in ("pass", "fail"))
    crowded = replace(compare_runs(old, new), notes=("a note",) * SCREEN_LINES)
    assert not [line for line in terminal_lines(crowded) if "use.typed" in line.text]

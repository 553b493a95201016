import json
import subprocess
from dataclasses import replace

import pytest

from conformance.clauses import judge
from conformance.jobs.snapshots import compare_snapshots, read_stored, update_snapshots
from conformance.model.errors import InputError
from conformance.model.observation import Compilation, Gap
from conformance.model.run import Stage
from conformance.model.verdict import Verdict
from conformance.report.diff.views import markdown, terminal_lines
from tests.report.judged import HOSTILE, MODES, result, run_of, seen, unobserved
from tests.support import PROBE, write_case

RUN = run_of(result("a"), result("deep/b"))
FORMAT_1 = """{"case": "a", "format": 1, "kind": "axon-conformance snapshot", "modes": {
  "json": {"calls": [{"arguments": {"v": "one"}, "tool": "probe"}], "outcome": "completed"},
  "sse": {"calls": [{"arguments": {"v": "one"}, "tool": "probe"}], "outcome": "completed"}}}"""


def stored(folder, run, known=None):
    return read_stored(folder, [r.trial.case for r in run.results.values()], known or set(run.results))


def check(folder, run, known=None):
    return compare_snapshots(stored(folder, run, known), run)


def update(folder, run, known=None):
    return update_snapshots(stored(folder, run, known), run)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    update(tmp_path / "snapshots", RUN)
    return tmp_path / "snapshots"


def test_a_missing_snapshot_fails_and_checking_writes_nothing(tmp_path):
    found = check(tmp_path, RUN)
    assert (found.exit_code, found.added, contents(tmp_path)) == (1, ("a", "deep/b"), {})


def test_one_file_for_each_case_and_only_what_differs_is_written(folder):
    assert sorted(contents(folder)) == ["a.snapshot.json", "deep/b.snapshot.json"]
    changed = run_of(result("a", "two"), result("deep/b"))
    (cause,) = check(folder, changed).causes
    assert cause.example.lines == ('- calls[0].arguments.v: "one"', '+ calls[0].arguments.v: "two"')
    assert "mode.effects" in cause.failing
    assert update(folder, changed).written == ["a"]
    assert check(folder, changed).exit_code == 0


def views(found):
    return "\n".join(line.text for line in terminal_lines(found)), markdown(found)


def test_a_change_names_what_it_broke_and_not_what_was_broken_before(folder):
    lost = Verdict("provenance.lineage", "sse", "fail", "no lineage", "[]", "not reported", kind="not-delivered")
    changed = result("a", "")
    found = check(folder, run_of(replace(changed, verdicts=(*changed.verdicts, lost)), result("deep/b")))
    for text in views(found):
        assert "An argument arrives empty" in text
        assert "lineage" not in text


def test_a_program_that_no_longer_compiles_is_named_with_its_error_and_its_clause(tmp_path):
    def refused(name, error):
        return unobserved(name, deployed=Compilation("refused", f"x.axon  1 error(s)\n  error [line 4]: {error}"))

    update(tmp_path, run_of(*map(result, "abcd")))
    broken = refused("a", "no tool 'A' is declared"), refused("b", "no tool 'B' is declared"), refused("c", "too deep")
    found = check(tmp_path, run_of(*broken, result("d")))
    assert [(group.cases, group.message, group.failing) for group in found.causes[:1]] == [
        (("a", "b"), "no longer compiles: error [line 4]: no tool 'A' is declared", ("mode.effects",))
    ]
    assert found.causes[1].failing == ("mode.effects",)
    for text in views(found):
        assert "no longer compiles" in text and "too deep" in text


def test_format_1_opens_with_any_line_ending_and_a_later_one_is_refused(tmp_path):
    path, run = tmp_path / "a.snapshot.json", run_of(result("a"))
    path.write_text(FORMAT_1, encoding="utf-8-sig", newline="\r\n")
    assert check(tmp_path, run).exit_code == 0
    path.write_text(FORMAT_1.replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="has format 2"):
        update(tmp_path, run)


@pytest.mark.parametrize("value", [HOSTILE, "a\r\nb\u2028", 1.5, {"": [None, True]}, json.loads("[" * 99 + "]" * 99)])
def test_any_value_is_stable_once_written(tmp_path, value):
    run = run_of(result("a", value=value))
    update(tmp_path, run)
    assert check(tmp_path, run).exit_code == 0
    assert not set(b"\x00\x1b") & set(contents(tmp_path)["a.snapshot.json"])


@pytest.mark.parametrize("way", ["crashed", "timed-out", "blocked"])
def test_silence_never_replaces_an_answer(folder, way):
    silent = unobserved("a", gaps=dict.fromkeys(MODES, Gap("blocked", "we cannot restart it")))
    if way != "blocked":
        silent = judge(replace(result("a").trial, observations=tuple(seen(m, outcome=way) for m in MODES)), MODES)
    run, before = run_of(silent, result("deep/b")), contents(folder)
    assert check(folder, run).exit_code == 1
    assert (update(folder, run).kept, contents(folder)) == (["a"], before)
    (folder / "a.snapshot.json").unlink()
    assert (update(folder, run).written, check(folder, run).exit_code) == (["a"], 0)


def test_an_incomplete_run_touches_nothing(folder):
    run, before = run_of(result("a", "two"), stages=(Stage("cases", "unavailable"),)), contents(folder)
    update(folder, run)
    assert (check(folder, run).exit_code, contents(folder)) == (3, before)


def test_a_run_keeps_the_modes_and_cases_that_it_left_out(folder):
    update(folder, run_of(result("a", "two"), modes=("sse",)), known={"a", "deep/b"})
    assert check(folder, run_of(result("a", "two"), result("deep/b"))).exit_code == 0


def test_only_our_own_snapshots_are_removed(folder):
    others = {"notes.txt": b"x", "mine.snapshot.json": b"{}", "copy.snapshot.json": FORMAT_1.encode()}
    for name, data in others.items():
        (folder / name).write_bytes(data)
    assert check(folder, run_of(result("a"))).removed == ("deep/b",)
    assert update(folder, run_of(result("a"))).removed == ["deep/b"]
    assert contents(folder).keys() == {"a.snapshot.json", *others}
    with pytest.raises(InputError, match="not one of our snapshots"):
        update(folder, run_of(result("a"), result("mine")))


def test_another_set_of_cases_does_not_empty_the_folder(folder):
    with pytest.raises(InputError, match="snapshots of other cases"):
        update(folder, run_of(result("z")))


def test_a_merge_conflict_fails_the_check_and_is_mended_by_an_update(folder):
    before = contents(folder)
    (folder / "a.snapshot.json").write_bytes(b"<<<<<<< ours\n" + before["a.snapshot.json"])
    assert check(folder, RUN).exit_code == 1
    update(folder, RUN)
    assert contents(folder) == before


def write_cases(folder):
    switch = "tool Switch { provider: http runtime: switch parameters: { enabled: Bool } }\n"
    write_case(folder, "switch", switch + "flow Main() -> String { use Switch(enabled = true) }")
    steps = " ".join(f'step S{n} {{ ask: "ask {n}" }} use Probe(v = "call {n}")' for n in range(3))
    source = f'{PROBE}flow Main() -> String {{ par {{ {steps} }} step Last {{ ask: "sum up" }} }}'
    write_case(folder, "par", source)
    write_case(folder, "par-aborts", source, 'model = [{ when = "ask 1", fail = 400 }]')


def test_git_diff_shows_a_fault_and_nothing_else(cli, tmp_path):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    write_cases(tmp_path / "cases")
    command = ("snapshot", "--cases", "cases", "--mode", "json", "--mode", "sse", "--mode", "openai")
    assert cli(*command, "--update").code == 0
    git("init")
    git("add", "snapshots")
    assert cli(*command, "--runner", "variation:par-jittered", "-n", 2).code == 0
    down = cli(*command, "--runner", "axon-lang", "--binary", "false", "--update")
    assert (down.code, git("diff")) == (3, "")
    mutant = cli(*command, "--runner", "mutant:bool-sent-as-text", "--update", "--format", "markdown")
    assert '+ calls[0].arguments.enabled: "true"' in mutant.out
    assert git("diff", "--name-only") == "snapshots/switch.snapshot.json\n"
    changed = {" ".join(line.split()) for line in git("diff", "-U0").splitlines() if line[:2] in ("- ", "+ ")}
    # The spy's answer follows from the request.
    assert {line for line in changed if "result h" not in line} == {'- "enabled": true', '+ "enabled": "true"'}


def test_a_dry_run_writes_nothing(cli, tmp_path):
    write_cases(tmp_path / "cases")
    done = cli("snapshot", "--cases", "cases", "--update", "--dry-run", "--json")
    assert (done.code, done.json["stages"][-1]["state"]) == (0, "ready")
    assert [path.name for path in tmp_path.iterdir()] == ["cases"]


def test_snapshots_of_the_real_runtime_are_stable(cli, tmp_path, axon_binary):
    write_cases(tmp_path / "cases")
    command = ("snapshot", "--cases", "cases", "--runner", "axon-lang", "--binary", axon_binary)
    assert cli(*command, "--update").code == 0
    assert cli(*command, "-n", 2).code == 0

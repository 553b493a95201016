"""A run passes only on what it examined, and takes nothing from the folder or the file that it is given."""

import json
import shutil
import tomllib

import pytest
import tomli_w

from conformance import shipped
from tests.command_line import run_cli
from tests.support import PROBE, write_case

BUGGY = ("--runner", "mutant:bool-sent-as-text")


def runner(tmp_path, **lines):
    """The reference under a manifest of the user's own."""
    settings = tomllib.loads((shipped.folder("runners") / "reference" / "runner.toml").read_text())
    changes = tomllib.loads("\n".join(f"{key} = {value}" for key, value in lines.items()))
    (tmp_path / "runner.toml").write_text(tomli_w.dumps(settings | changes))
    return "--runner", "runner.toml"


def test_a_runner_with_one_mode_does_not_pass_the_mode_law(cli, tmp_path):
    json_only = runner(tmp_path, modes='["json"]')
    assert cli("certify", *json_only, "-k", "mode/effects-same-call-twice").code == 3
    done = cli("certify", *json_only, "-k", "mode/effects-same-call-twice or use.typed")
    assert (done.code, "No case ran in sse" in done.err) == (3, True)
    assert cli("certify", *json_only, "-k", "use.typed").code == 0


def test_a_lone_case_that_does_not_compile_is_no_pass(cli, tmp_path):
    write_case(tmp_path / "cases", "lone", 'flow F() { use Absent(v = "a") }', 'clause = "failure.tool"')
    done = cli("certify", "--cases", "cases", "--json")
    assert (done.code, done.json["status"]) == (3, "incomplete")


def test_a_must_clause_that_judged_nothing_is_named(cli, tmp_path):
    arguments = ("certify", *runner(tmp_path, capabilities="[]"), "-k", "mode.budget or use.typed")
    done = cli(*arguments)
    assert (done.code, "Must clauses that judged nothing here: mode.budget." in done.out) == (0, True)
    assert json.loads((tmp_path / "out/certify/summary.json").read_text())["unexamined"] == ["mode.budget"]


def test_an_empty_shard_says_so(cli):
    done = cli("certify", "-k", "mode/effects-same-call-twice", "--shard", "2/2")
    assert (done.code, done.err) == (3, "Shard 2/2 is empty: the selection has 1 case.\n")


@pytest.mark.parametrize("footer", ["kept", "cut off"])
def test_an_edited_log_is_not_sealed_anew(cli, tmp_path, footer):
    arguments = ("certify", *BUGGY, "-k", "use/typed-step-outputs", "--out", "out")
    cli(*arguments)
    log = tmp_path / "out/results.jsonl"
    lines = log.read_text().replace('"status":"fail"', '"status":"pass"').splitlines(keepends=True)
    log.write_text(edited := "".join(lines if footer == "kept" else lines[:-1]))
    done = cli(*arguments, "--resume")
    assert (done.code, "the log was edited" in done.err, log.read_text()) == (2, True, edited)
    assert cli("verify", "out").code == 1


def test_a_log_with_other_line_endings_resumes_and_verifies(cli, tmp_path):
    arguments = ("certify", "-k", "use.typed", "--out", "out")
    cli(*arguments)
    log = tmp_path / "out/results.jsonl"
    log.write_bytes(b"\r\n".join(log.read_bytes().split(b"\n")[:5]) + b"\r\n")
    assert (cli(*arguments, "--resume").code, cli("verify", "out").code) == (0, 0)


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    short = ("--campaign", "dispatch", "--without", "database", "--seed", "1", "--examples", "20")
    (finding,) = run_cli("fuzz", *BUGGY, *short, "--out", "night", "--json", cwd=folder).json["findings"]
    return folder / "night", finding["cases"][0]


@pytest.fixture
def night(campaign, tmp_path):
    shutil.copytree(campaign[0], tmp_path / "night")
    return tmp_path / "night" / "findings" / f"{campaign[1]}.axon"


def test_a_campaign_with_findings_verifies(cli, night):
    assert cli("verify", "night").code == 0


@pytest.mark.parametrize(
    "command",
    [
        ("certify", "-k", "use.typed"),
        ("certify", "-k", "use.typed", "--runner", "axon-lang", "--binary", "absent"),
        ("certify", "-k", "use.typed", "--resume"),
        ("snapshot", "-k", "use.typed"),
        ("check", "mine.axon"),
    ],
)
def test_no_other_job_clears_the_folder_of_a_campaign(cli, tmp_path, night, command):
    (tmp_path / "mine.axon").write_text(PROBE + 'flow F() { use Probe(v = "a") }')
    before = {path: path.read_bytes() for path in night.parents[1].rglob("*.*")}
    assert cli(*command, "--out", "night").code == 2
    assert {path: path.read_bytes() for path in night.parents[1].rglob("*.*")} == before


def test_only_its_own_runner_and_modes_can_show_that_a_finding_is_fixed(cli, tmp_path, night):
    def tonight(*arguments):
        done = cli("fuzz", *arguments, "--examples", "1", "--seed", "1", "--out", "night", "--json")
        return done.json["fixed"], done.json["unjudged"], night.exists()

    mended = runner(tmp_path, name='"mutant:bool-sent-as-text"')
    assert tonight() == ([], [night.stem], True)
    assert tonight(*mended, "--mode", "json") == ([], [night.stem], True)
    assert tonight(*mended) == ([night.stem], [], False)
    assert (tmp_path / "night" / "fixed" / night.name).exists()


def test_a_baseline_loses_no_entry_to_another_runtime_or_to_a_run_that_could_not_look(cli, tmp_path):
    cli("certify", *BUGGY, "-k", "use.typed", "--out", "buggy")
    cli("baseline", "buggy", "known.toml")
    known = (tmp_path / "known.toml").read_text()

    cli("certify", "-k", "use.typed", "--out", "other")
    done = cli("baseline", "other", "known.toml")
    assert (done.code, (tmp_path / "known.toml").read_text()) == (2, known)

    mended_in_json = runner(tmp_path, name='"mutant:bool-sent-as-text"', modes='["json"]')
    cli("certify", *mended_in_json, "-k", "use.typed", "--out", "half")
    assert cli("baseline", "half", "known.toml").code == 0
    now = (tmp_path / "known.toml").read_text()
    assert (now.count("sse = "), now.count("json = ")) == (known.count("sse = "), 0)


def test_a_baseline_is_written_through_a_link(cli, tmp_path):
    (tmp_path / "known.toml").symlink_to("shared.toml")
    cli("certify", *BUGGY, "-k", "use/typed-step-outputs", "--out", "run")
    cli("baseline", "run", "known.toml")
    assert (tmp_path / "known.toml").is_symlink()
    assert "use.typed" in (tmp_path / "shared.toml").read_text()

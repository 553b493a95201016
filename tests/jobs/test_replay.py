"""From a witness to its fix: `replay`, `bisect`, and the options that shorten a run."""

import shutil
import subprocess
import sys

import pytest

from tests.command_line import run_cli
from tests.support import PROBE, acme_runner, build_of, write_case

BUG = "bool-sent-as-text"
OTHER_BUG = "sse-lineage-lacks-writes"
CASE = "use/typed-step-outputs"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    run_cli("certify", *acme_runner(folder, BUG), "-k", "use.typed", "--out", "run", cwd=folder)
    return folder / "run"


@pytest.fixture
def witness(run):
    return run / "findings" / "use.typed-1.axon"


def test_replay_is_about_that_bug_alone(cli, tmp_path):
    program = """tool Flag { provider: http runtime: flag parameters: { b: Bool } }
        axonstore t { backend: postgresql connection: "env:DSN" }
        flow F() { mutate t { id: "a" } use Flag(b = true) }"""
    write_case(tmp_path, "both", program, 'clause = "use.typed"\ntables.t.columns = { id = "text" }')
    cli("check", *acme_runner(tmp_path, BUG), "both.axon", "--out", "run")
    witness = "run/findings/use.typed-1.axon"
    for build, expected in {BUG: (1, "RECURS"), "": (0, "GONE"), OTHER_BUG: (0, "GONE")}.items():
        done = cli("replay", *acme_runner(tmp_path, build), witness)
        assert (done.code, done.out.split()[0]) == expected
    assert cli("check", *acme_runner(tmp_path, OTHER_BUG), witness).code == 1


def test_what_cannot_be_told_is_neither_there_nor_gone(cli, tmp_path, witness):
    assert cli("replay", "--mode", "json", witness).code == 3
    absent = (*acme_runner(tmp_path), "--binary", "absent")
    assert (cli("replay", *absent, witness).code, cli("replay", "--bisect", *absent, witness).code) == (3, 125)

    refused = tmp_path / "refused.axon"
    refused.write_text(witness.read_text() + "flow Other() { use Absent(v = 1) }")
    assert cli("replay", refused, "--json").json["witnesses"][0]["why_unknown"].endswith("did not compile")


def test_a_program_that_names_no_bug_is_refused(cli, tmp_path):
    done = cli("replay", write_case(tmp_path, "mine", PROBE + 'flow F() { use Probe(v = "a") }'))
    assert (done.code, "is no witness" in done.err) == (2, True)


def test_bisect_finds_where_a_bug_came_and_went(cli, tmp_path, run, witness):
    builds = [str(build_of(tmp_path, name)) for name in (OTHER_BUG, BUG, "")]
    one = cli("bisect", *acme_runner(tmp_path), "--json", witness, builds[0], "absent", *builds[1:]).json
    assert (one["first_failing"], one["first_fixed"], one["states"][1]) == (builds[1], builds[2], "unknown")

    whole = cli("bisect", *acme_runner(tmp_path), run, *builds[1:])
    assert whole.out.startswith(f"Probably one bug, in {len(list(run.glob('findings/*')))} findings")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_bisect_run_finds_the_commit(tmp_path, witness):
    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@localhost", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    git("init", "-q")
    for subject, build in {"start": "", "unbuildable": None, "other": OTHER_BUG, "culprit": BUG, "later": BUG}.items():
        (tmp_path / "axon").write_text("" if build is None else build_of(tmp_path, build).read_text())
        (tmp_path / "axon").chmod(0o755)
        git("add", "axon")
        git("commit", "-q", "--allow-empty", "-m", subject)
    git("bisect", "start", "HEAD", "HEAD~4")
    replay = (sys.executable, "-m", "conformance", "replay", "--bisect", *acme_runner(tmp_path), "--binary", "./axon")
    git("bisect", "run", *replay, witness)
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "culprit\n"


def test_last_failed_runs_what_failed_and_then_everything(cli, tmp_path, run):
    shutil.copytree(run, tmp_path / "out")
    arguments = ("certify", "-k", "use.typed", "--last-failed", "--out", "out", "--json")
    still = cli(*arguments, *acme_runner(tmp_path, BUG)).json
    assert (CASE in still["failing"], still["cases"]) == (True, len(still["failing"]))
    mended = cli(*arguments, *acme_runner(tmp_path, "")).json
    assert (mended["status"], mended["cases"]) == ("passed", still["cases"])
    assert cli(*arguments, *acme_runner(tmp_path, "")).json["cases"] > still["cases"]


@pytest.mark.parametrize("workers", [1, 2])
def test_fail_fast_is_a_failure_and_no_certificate(cli, tmp_path, workers):
    done = cli("certify", *acme_runner(tmp_path, OTHER_BUG), "--fail-fast", "-n", workers, "--json")
    assert (done.code, done.json["status"], len(done.json["failing"])) == (1, "failed", 1)
    assert (list(tmp_path.glob("out/certify/certificate*")), cli("verify", "out/certify").code) == ([], 0)


def test_a_log_gets_lines_of_progress(cli):
    done = cli("certify", "-k", "use/")
    assert done.err.count(" cases\n") == 4

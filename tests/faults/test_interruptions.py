"""Things that go wrong on our side: no finished result is lost, and nothing is left behind."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest

from conformance.report.log import read_run
from tests.faults.stagecraft import Scene, status, until

TABLE = 'tables.t.columns = { id = "text" }'
FLOWS = ["Fine", "Fine", "HangOnce", "Fine"]


def finish(process):
    output, _ = process.communicate(timeout=120)
    assert "Traceback" not in output, output
    return process.returncode, output


def resumes(cli, scene):
    before = (scene.out / "results.jsonl").read_bytes()
    done = cli(*scene.arguments, "--resume", "--json", env=scene.env)
    assert (done.code, done.json["status"]) == (0, "passed")
    assert (scene.out / "results.jsonl").read_bytes().startswith(before)


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 2), (signal.SIGTERM, 1), (signal.SIGKILL, 2)])
def test_a_signal_keeps_the_results_and_leaves_nothing(cli, tmp_path, postgres_url, number, workers):
    scene = Scene(tmp_path, FLOWS, front=TABLE)
    process = scene.start("-n", workers)
    until(lambda: scene.pids("hanging") and len(read_run(scene.out).results) >= 2)
    # A terminal sends Ctrl-C to the whole group; the others come to the one process.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    assert finish(process)[0] == (-9 if number == signal.SIGKILL else 3)
    assert {"00-Fine", "01-Fine"} <= set(read_run(scene.out).results)
    assert "02-HangOnce" in read_run(scene.out).missing
    until(lambda: not scene.leftovers())
    resumes(cli, scene)


def test_a_killed_worker_is_replaced_and_its_case_run_again(tmp_path):
    scene = Scene(tmp_path, FLOWS)
    process = scene.start("-n", 2)
    runtime = until(lambda: scene.pids("hanging"))[0]
    os.kill(int(status(runtime)[1]), signal.SIGKILL)
    code, output = finish(process)
    assert (code, read_run(scene.out).missing) == (0, [])
    assert "A worker died" in output
    until(lambda: not scene.leftovers())


def test_a_witness_that_never_runs_again_leaves_the_run_incomplete(cli, tmp_path):
    scene = Scene(tmp_path, ["Fine", "KillsWorkerLater"])
    done = cli(*scene.arguments, "-n", 2, "--json", env=scene.env)
    last = done.json["stages"][-1]
    assert (done.code, done.json["cases"], last["name"], last["blockers"]) == (3, 2, "recheck", ["results_missing"])
    until(lambda: not scene.leftovers())


def test_a_lost_database_blocks_the_store_cases_until_resumed(cli, tmp_path, postgres_url):
    scene = Scene(tmp_path, FLOWS, front=TABLE)
    process = scene.start()
    runtime = until(lambda: scene.pids("hanging"))[0]
    postmaster = int(next(scene.temporary.glob("*/data/postmaster.pid")).read_text().split()[0])
    os.kill(postmaster, signal.SIGQUIT)
    until(lambda: status(postmaster)[0] in ("Z", "gone"))
    os.kill(runtime, signal.SIGKILL)
    code, output = finish(process)
    summary = json.loads((scene.out / "summary.json").read_text())
    assert (code, summary["findings"], list(summary["blocked"].values())) == (3, [], [["02-HangOnce", "03-Fine"]])
    assert "PostgreSQL was lost" in output
    resumes(cli, scene)


def test_without_postgresql_the_store_cases_are_blocked_and_the_rest_run(cli, tmp_path):
    scene = Scene(tmp_path, ["Fine"], front=TABLE)
    (tmp_path / "cases" / "plain.axon").write_text("flow Fine() -> String { }")
    done = cli(*scene.arguments, "--json", env=scene.env | {"AXON_POSTGRES_BIN": str(tmp_path)})
    assert (done.code, done.json["status"], list(done.json["blocked"].values())) == (3, "incomplete", [["00-Fine"]])
    stage = next(stage for stage in done.json["stages"] if stage["name"] == "database")
    assert (stage["state"], stage["blockers"]) == ("unavailable", ["postgres_not_found"])
    assert done.err.count("apt install postgresql") == 1


@pytest.mark.parametrize("full", ["temporary", "out"])
def test_a_disk_that_fills_in_mid_case_ends_the_run_and_spoils_no_result(cli, tmp_path, full):
    scene = Scene(tmp_path, ["Fine", "FillOnce", *["Fine"] * 10])
    (tmp_path / "small").mkdir()
    mount = "mount -t tmpfs -o size=4m none small"
    if subprocess.run(["sh", "-c", f"unshare --mount {mount}"], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("needs the right to make namespaces")
    script = {
        "temporary": f'{mount} && TMPDIR=$PWD/small "$@"',
        "out": f'{mount} && "$@" --out small/out; code=$?; cp -r small/out out; exit $code',
    }
    command = ["unshare", "--mount", "sh", "-c", script[full], "sh", sys.executable, "-m", "conformance"]
    done = subprocess.run([*command, *scene.arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "Free some space" in done.stderr
    kept = read_run(scene.out).results
    assert 0 < len(kept) < 12
    if full == "temporary":
        # The runtime died of the full disk, which is no fault of its own.
        assert list(kept) == ["00-Fine"]
        resumes(cli, scene)
    else:
        assert cli(*scene.arguments, "--resume", "--json").json["cases"] == 12


def test_a_log_that_cannot_grow_ends_the_run_and_spoils_no_line(cli, tmp_path):
    scene = Scene(tmp_path, ["Fine"] * 12)
    command = [sys.executable, "-m", "conformance", *map(str, scene.arguments)]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)),
    )
    assert done.returncode == 3
    assert "results.jsonl: cannot be written" in done.stderr
    assert "Traceback" not in done.stderr
    assert 0 < len(read_run(scene.out).results) < 12
    resumes(cli, scene)


def test_two_runs_at_once_do_not_collide(cli, tmp_path):
    scene = Scene(tmp_path, FLOWS)
    first = scene.start()
    until(lambda: scene.pids("hanging"))
    same, other = cli(*scene.arguments), cli(*scene.arguments, "--out", tmp_path / "other")
    first.terminate()
    finish(first)
    assert (same.code, other.code) == (2, 0)
    assert "another run is writing here" in same.err
    assert len(read_run(scene.out).results) == 2


def test_out_never_destroys_what_we_did_not_write(cli, tmp_path):
    scene = Scene(tmp_path, ["Crash"])
    assert cli(*scene.arguments).code == 1
    (scene.out / "findings" / "mine.axon").write_text("mine")
    (tmp_path / "cases" / "00-Crash.axon").write_text("flow Fine() -> String { }")
    assert cli(*scene.arguments).code == 0
    assert [path.name for path in (scene.out / "findings").iterdir()] == ["mine.axon"]
    (tmp_path / "summary.json").write_text("theirs")
    assert cli(*scene.arguments, "--out", tmp_path).code == 2
    assert (tmp_path / "summary.json").read_text() == "theirs"


def test_resume_refuses_another_run(cli, tmp_path):
    scene = Scene(tmp_path, ["Fine"])
    assert cli(*scene.arguments).code == 0
    done = cli(*scene.arguments, "--resume", "--mode", "json")
    assert done.code == 2
    assert "differs in its modes" in done.err


def test_a_cluster_that_was_started_ahead_and_never_used_is_removed(cli, tmp_path, postgres_url):
    scene = Scene(tmp_path, [])
    done = cli("certify", "--runner", "axon-lang", "--binary", "absent", env=scene.env)
    assert (done.code, scene.leftovers()) == (3, [])

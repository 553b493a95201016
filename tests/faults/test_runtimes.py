"""Broken runtimes: the case in flight gets the right verdict, and the run goes on."""

import json

import pytest

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.corpus.reader import parse_case
from conformance.report.log import read_run
from tests.faults.stagecraft import Scene, alive, until
from tests.support import statuses

FAULTS = {
    "Hang": ("timed-out", "timed-out"),
    "Drip": ("timed-out", "timed-out"),
    "DripHeaders": ("timed-out", "timed-out"),
    "Endless": ("timed-out", "timed-out"),
    "Crash": ("crashed", "crashed"),
    "Garbage": ("garbled", "garbled"),
    "BadUtf8": ("garbled", "completed"),
    "NotANumber": ("garbled", "garbled"),
    "Duplicates": ("garbled", "garbled"),
    "Deep": ("garbled", "garbled"),
}


def flow(name):
    return parse_case(f"flow {name}() -> String {{ }}", name)


@pytest.mark.parametrize(("name", "outcomes"), FAULTS.items(), ids=FAULTS)
def test_a_fault_fails_its_own_case_and_no_other(tmp_path, name, outcomes):
    scene = Scene(tmp_path, [], run_seconds=1.5 if "timed-out" in outcomes else 60)
    with Bench(Setup(Target(str(tmp_path)))) as bench:
        result, after = bench.run(flow(name)), bench.run(flow("Fine"))
    assert tuple(run.reply.outcome for run in result.trial.observations) == outcomes
    stream = "wire.survives" if outcomes[1] in ("timed-out", "crashed") else "wire.terminator"
    assert {(verdict.clause, verdict.mode) for verdict in result.failures} >= {
        ("wire.survives", "json"),
        (stream, "sse"),
    }
    assert {verdict.status for verdict in after.verdicts} == {"pass"}
    until(lambda: not any(map(alive, scene.pids())))


def test_floods_surrogates_and_one_429_do_no_harm_on_two_workers(cli, tmp_path):
    scene = Scene(tmp_path, ["Flood", "Surrogate", "LimitedOnce", "Crash", "Fine"])
    done = cli(*scene.arguments, "-n", 2, "--json", env=scene.env)
    assert (done.code, done.json["cases"]) == (1, 5)
    assert [finding["cases"] for finding in done.json["findings"]] == [["03-Crash"]]
    assert list(read_run(scene.out).rechecks) == ["03-Crash"]
    assert read_run(scene.out).results["01-Surrogate"].trial.observations[0].reply.value == "\\ud800"
    until(lambda: not scene.leftovers())


def test_the_runtime_gets_an_empty_folder_and_nothing_of_our_environment(cli, tmp_path):
    scene = Scene(tmp_path, ["Fine"])
    assert cli(*scene.arguments, env=scene.env).code == 0
    environment, files = json.loads((tmp_path / "environment").read_text())
    assert files == []
    assert not {"SECRET_OF_OURS", "PATH", "HOME"} & set(environment)
    assert environment["HTTPS_PROXY"].startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    ("quirk", "flows", "blocker", "words"),
    [
        ("never-starts", ["Fine"], "server_does_not_start", "did not answer"),
        ("no-server", ["Fine"], "server_does_not_start", "this build has no server"),
        ("other-model", ["Fine"], "model_not_wired", "never reached our spy model"),
        ("other-tools", ["Fine"], "tools_not_wired", "never reached our spy tools"),
        ("none", ["Limited"], "rate_limited", "429"),
        ("rots", ["Fine", "Crash", *["Fine"] * 20], "runtime_keeps_dying", "3 cases in a row"),
    ],
)
def test_a_hopeless_runtime_gets_one_diagnosis(cli, tmp_path, quirk, flows, blocker, words):
    scene = Scene(tmp_path, flows, quirk, start_seconds=0.5 if quirk == "never-starts" else 60)
    done = cli(*scene.arguments, "--json", env=scene.env)
    assert (done.code, done.json["status"], done.json["stages"][-1]["blockers"]) == (3, "incomplete", [blocker])
    assert done.err.count("\n") == 1
    assert words in done.err
    assert done.json["cases"] == (4 if quirk == "rots" else 0)
    until(lambda: not scene.leftovers())


@pytest.mark.parametrize(
    ("binary", "words"), [("absent", "was not found"), (".", "not an executable"), ("/bin/true", "not an AXON")]
)
def test_a_wrong_binary_gets_one_message(cli, binary, words):
    done = cli("certify", "--runner", "axon-lang", "--binary", binary, "-k", "use.typed")
    assert (done.code, done.out, done.err.count("\n")) == (3, "", 1)
    assert words in done.err


def test_an_adapter_that_raises_makes_the_run_incomplete_and_accuses_no_one(cli, tmp_path):
    scene = Scene(tmp_path, ["Fine", "Odd", "Fine"])
    (tmp_path / "mine.py").write_text(
        "from conformance.adapters.http import HttpAdapter\n"
        "class Mine(HttpAdapter):\n"
        "    def run(self, program, mode, heard):\n"
        "        assert program.flow != 'Odd', '\\ud800'\n"
        "        return super().run(program, mode, heard)\n"
    )
    with (tmp_path / "runner.toml").open("a") as manifest:
        manifest.write('adapter = "mine.py:Mine"\n')
    done = cli(*scene.arguments, "--json", env=scene.env)
    assert (done.code, done.json["findings"], done.json["cases"]) == (3, [], 3)
    assert statuses(read_run(scene.out).results["01-Odd"], "wire.survives") == {"json": "error", "sse": "error"}

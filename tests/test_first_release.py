"""What version 0.1.0 wrote still opens, and what its manual showed still works.

`tests/data/0.1.0` holds files that this version wrote, unedited: `run` and `baseline.toml` on the mutant below,
`nightly` from a campaign on it, and `snapshots` and `certified` on the reference.
"""

import json
import lzma
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings

import conformance
from conformance.report.log import read_run
from conformance.report.summary import Summary

DATA = Path(__file__).parent / "data" / "0.1.0"
BUGGY = ("--runner", "mutant:bool-sent-as-text")
SELECTION = ("-k", "use.typed or provenance.blame")
FINDING = "use.typed-15b1c555"


@pytest.fixture
def old(tmp_path):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.mark.parametrize("folder", ["run", "nightly"])
def test_a_log_gives_the_findings_that_it_gave_then(cli, old, folder):
    then, now = json.loads((old / folder / "summary.json").read_text()), Summary(read_run(old / folder)).data()
    for key in ("status", "cases", "modes", "clauses", "runtime"):
        assert now[key] == then[key]
    for key in ("clause", "modes", "message", "cases", "witness", "intermittent"):
        assert [finding[key] for finding in now["findings"]] == [finding[key] for finding in then["findings"]]
    assert (cli("report", folder).code, cli("verify", folder).code) == (0, 0)


def test_a_certificate_verifies_and_an_edited_one_does_not(cli, old):
    packed = old / "certified" / "results.jsonl.xz"
    packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    assert cli("verify", "certified").code == 0
    page = old / "certified" / "certificate.md"
    page.write_text(page.read_text().replace("sqlite", "postgresql"))
    assert cli("verify", "certified").code != 0


def test_a_baseline_stays_green_and_still_notices_a_change(cli, old):
    assert cli("certify", *BUGGY, *SELECTION, "--baseline", "baseline.toml", "--out", "now").code == 0
    assert cli("diff", "run", "now", "--json").json["regressions"] == []
    assert cli("certify", *SELECTION, "--baseline", "baseline.toml", "--out", "mended").code == 1
    assert cli("baseline", "mended", "baseline.toml").code == 2
    assert cli("baseline", "now", "baseline.toml").code == 0
    assert cli("certify", *BUGGY, *SELECTION, "--baseline", "baseline.toml").code == 0


def test_snapshots_stay_green_and_still_notice_a_change(cli, old):
    selection = ("-k", "use.typed or provenance.blame or laws/")
    assert cli("snapshot", *selection).code == 0
    assert cli("snapshot", *selection, *BUGGY).code == 1


def test_a_witness_still_replays(cli, old):
    for witness in ("run/findings/use.typed-1.axon", f"nightly/findings/{FINDING}.axon"):
        assert (cli("check", *BUGGY, witness).code, cli("check", witness).code) == (1, 0)


def test_a_finding_is_still_known_on_the_next_night_and_no_other_runner_closes_it(cli, old):
    short = ("--campaign", "dispatch", "--without", "database", "--seed", "1", "--out", "nightly", "--json")
    elsewhere = cli("fuzz", *short, "--examples", "1")
    assert (elsewhere.json["fixed"], elsewhere.json["unjudged"]) == ([], [FINDING])
    tonight = cli("fuzz", *BUGGY, *short, "--examples", "20")
    assert (tonight.code, tonight.json["known"], tonight.json["findings"]) == (0, [FINDING], [])


def test_a_run_that_it_began_is_finished(cli, old):
    log = old / "run" / "results.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:4]))
    done = cli("certify", *BUGGY, *SELECTION, "--out", "run", "--resume", "--json")
    assert (done.json["status"], done.json["edition"], cli("verify", "run").code) == ("failed", 1, 0)


def test_the_property_in_its_manual():
    from conformance.adapters import Target
    from conformance.bench.bench import Bench, Setup
    from conformance.fuzz.strategies import cases

    with Bench(Setup(Target(runner="reference"))) as bench:

        @settings(max_examples=5)
        @given(cases(campaigns=["structural"], without=["database"]))
        def holds(case):
            assert [run.reply.tokens for run in bench.run(case).trial.observations] == [(), ()]

        holds()


def test_every_name_in_its_manual_is_there():
    documented = {
        "adapters": "Compilation Identity Reply Token Target SetupError Unavailable Throttled",
        "bench.bench": "Bench Setup",
        "corpus.reader": "parse_case read_case",
        "fuzz.strategies": "cases programs examples case_of CAMPAIGNS FEATURES",
        "language": "render parse",
        "reference.cli": "main",
        "reference.interpreter": "Interpreter",
        "reference.parts": "Parts",
        "reference.memory": "MemoryDatabase MemoryTable",
    }
    for module, names in documented.items():
        assert set(names.split()) <= set(dir(__import__(f"conformance.{module}", fromlist=["_"])))


def test_the_package_offers_its_api_and_imports_none_of_it_unasked():
    assert all(getattr(conformance, name) is not None for name in conformance.__all__)
    script = "import conformance, sys; print([name for name in sys.modules if name.startswith('conformance.')])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"

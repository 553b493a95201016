import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from conformance import read_case
from conformance.fuzz.campaign.drawing import batch
from conformance.fuzz.generation.examples import Generator
from conformance.report.log import read_run
from tests.command_line import run_cli

BUGGY = ("--runner", "mutant:bool-sent-as-text")
SHORT = ("--campaign", "dispatch", "--without", "database", "--seed", "1", "--examples", "20")


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A campaign on two workers that has found the one bug."""
    folder = tmp_path_factory.mktemp("night")
    return folder / "out", run_cli("fuzz", *BUGGY, *SHORT, "-n", "2", "--out", "out", "--json", cwd=folder)


def test_a_seeded_campaign_finds_nothing_in_the_reference(cli, tmp_path):
    done = cli("fuzz", "--seed", "5", "--examples", "80", "--json")
    assert (done.code, done.json["status"], done.json["cases"], done.json["findings"]) == (0, "passed", 80, [])
    assert done.err.startswith("seed 5\n")
    coverage = done.json["coverage"]
    assert coverage["programs"]["compiled"] == coverage["programs"]["well-typed"] > 0
    assert coverage["programs"]["spliced"] >= coverage["programs"]["spliced and compiled"] > 0
    assert all(coverage[group] for group in ("constructs", "nestings", "faults", "relations", "clauses"))
    assert json.loads((tmp_path / "out/fuzz/summary.json").read_text()) == done.json
    assert read_run(tmp_path / "out/fuzz").footer.campaign["coverage"] == coverage
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_finding_is_one_file_that_check_replays(cli, night):
    out, done = night
    (finding,) = done.json["findings"]
    assert (done.code, done.json["cases"], finding["clause"], finding["intermittent"]) == (1, 20, "use.typed", False)
    saved = read_case(out / finding["witness"])
    assert (saved.signature, saved.found_on) == (read_run(out).results[saved.id].signatures[0], BUGGY[1])
    assert saved.signature.trigger == ("type:Bool", "use")
    assert cli("check", *BUGGY, out / finding["witness"]).code == 1
    assert cli("check", out / finding["witness"]).code == 0


def test_the_next_night_reports_only_what_has_changed(cli, night, tmp_path):
    out = shutil.copytree(night[0], tmp_path / "out")
    (name,) = night[1].json["findings"][0]["cases"]
    again = cli("fuzz", *BUGGY, *SHORT, "--out", out, "--json")
    assert (again.code, again.json["findings"], again.json["known"], again.json["fixed"]) == (0, [], [name], [])
    assert again.json["coverage"]["programs"]["steered round"]


def test_a_bug_that_a_baseline_knows_from_the_corpus_is_not_new(cli):
    cli("certify", *BUGGY, "-k", "use.typed", "--out", "run")
    assert cli("baseline", "run", "known.toml").code == 0
    done = cli("fuzz", *BUGGY, *SHORT, "--baseline", "known.toml", "--json")
    assert (done.code, done.json["findings"]) == (0, [])
    assert done.json["known"]


def test_promote_writes_a_case_with_its_golden_and_replaces_nothing(cli, night, tmp_path):
    witness = night[0] / night[1].json["findings"][0]["witness"]
    assert cli("promote", witness, "--to", "mine", "--name", "bool", "--about", "A Bool stays one.").code == 0
    golden = json.loads((tmp_path / "mine/bool.golden.json").read_text())
    assert golden == {"tools": [{"arguments": {"b": True}, "tool": "flag"}]}
    assert "golden" not in (tmp_path / "mine/bool.axon").read_text()
    again = cli("promote", witness, "--to", "mine", "--name", "bool")
    assert (again.code, "exists already" in again.err) == (2, True)


def test_sigterm_keeps_what_was_found(tmp_path):
    command = [sys.executable, "-m", "conformance", "fuzz", *BUGGY, *SHORT[:-2], "--time", "5m"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        assert any(line.startswith("found ") for line in child.stderr)
        child.send_signal(signal.SIGTERM)
        assert "interrupted" in child.stderr.read()
    summary = json.loads((tmp_path / "out/fuzz/summary.json").read_text())
    assert (child.returncode, summary["status"]) == (3, "incomplete")
    assert (tmp_path / "out/fuzz" / summary["findings"][0]["witness"]).exists()


def test_ci_does_not_repeat_the_same_programs(cli):
    nights = [cli("fuzz", "--dry-run", env=os.environ | {"CI": "true"}) for _ in range(2)]
    assert [night.code for night in nights] == [0, 0]
    assert nights[0].err.split("\n")[0] != nights[1].err.split("\n")[0]
    # The profile of these tests is derandomised, as Hypothesis's own is in CI.
    first, second, again = (batch(Generator((), (), ()), seed, 10) for seed in ("1/0/0", "1/1/0", "1/0/0"))
    assert first == again
    assert sum(example in second for example in first) <= 1


@pytest.mark.parametrize("arguments", [("--time", "soon"), ("--time", "0"), ("--campaign", "par", "--without", "par")])
def test_a_campaign_that_cannot_run_is_wrong_usage(cli, arguments):
    assert cli("fuzz", *arguments).code == 2

"""`repro.py`, run as its reader would: by a Python that has nothing but its standard library."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PROBE, build_of, write_case

CASES = Path(__file__).parents[2] / "cases"


@pytest.fixture
def script(tmp_path):
    """`script(witness, mutant)` gives what the witness's script prints for that build, by heading and by run."""

    def run(witness, mutant="", *options, runner="reference", code=0):
        if not (tmp_path / "bug").exists():
            command = [sys.executable, "-m", "conformance", "repro", witness, "--runner", runner, "--out", "bug"]
            subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        command = [sys.executable, "-I", "-S", "bug/repro.py", build_of(tmp_path, mutant), *options]
        env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PYTHONPATH": str(CASES.parent)}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return table(done.stdout) | {"all": done.stdout + done.stderr}

    return run


def table(output):
    found = {}
    for title, rows in re.findall(r"^(\w.*)\n((?:  \w.*\n)+)", output, re.MULTILINE):
        cells = re.findall(r"^  (.*?)  +(.*)", rows, re.MULTILINE)
        found[title] = {label: text for labels, text in cells for label in labels.split(", ")}
    return found


def test_it_shows_the_bug_and_then_its_fix(script):
    witness = CASES / "use/typed-literals.axon"
    broken = script(witness, "bool-sent-as-text")["tool calls"]
    assert ": true" in broken["expected"]
    assert '"true"' in broken["sse"]
    assert script(witness)["tool calls"] == broken | {"json": "as expected", "sse": "as expected"}


@pytest.mark.parametrize("case", ["mode/effects-model-text-to-tool-and-row", "par/join-slow-first-branch"])
def test_a_sound_runtime_does_all_that_is_expected(script, case):
    shown = script(CASES / f"{case}.axon")
    pinned = [rows for rows in shown.values() if isinstance(rows, dict) and "expected" in rows]
    assert "expected" in shown["tool calls"]
    assert {(rows["json"], rows["sse"]) for rows in pinned} == {("as expected", "as expected")}


def test_what_a_request_holds_beside_its_ask_is_shown_where_the_case_is_about_that(script):
    witness, title = CASES / "constructs/context/sampling.axon", "temperature and max_tokens of each request"
    sound = script(witness)
    assert "system prompts" in sound
    assert '"temperature": 0.25' in sound[title]["json"]
    assert "0.25" not in script(witness, "sampling-unforwarded")[title]["json"]


def test_a_delivery_is_played_beside_the_plain_one(script):
    witness = CASES / "delivery/split-characters.axon"
    assert len(set(script(witness)["tool calls"].values())) == 1
    broken = script(witness, "model-decoded-piece-by-piece")["tool calls"]
    assert broken["sse"] != broken["sse rough"]


def test_tables_are_made_in_a_database_of_its_own_which_it_drops(script, postgres_url):
    if not shutil.which("psql"):
        pytest.skip("put psql on PATH to run this")
    witness = CASES / "mode/effects-every-store-verb.axon"
    assert "--database-url" in script(witness, runner="axon-lang", code=3)["all"]
    shown = script(witness, "", "--database-url", postgres_url, "--all")
    assert (shown["rows afterwards"]["sse"], postgres_url.split(":")[2][:12] in shown["all"]) == ("as expected", False)
    listing = subprocess.run(["psql", "-Xl", postgres_url], capture_output=True, text=True, check=True).stdout
    assert "axon_repro" not in listing


def test_no_text_of_a_witness_is_run_and_no_setting_of_a_runner_is_passed_on(script, tmp_path):
    front = 'clause = "mode.text"\nargs = { v = "\\"\\"\\"\\n\'\\u001b[31m ::error:: {x}" }'
    witness = write_case(tmp_path, "odd", PROBE + "flow F(v: String) { use Probe(v = v) }", front)
    (tmp_path / "mine.toml").write_text('name = "mine"\nenv = { VENDOR = "sk-private" }')
    shown = script(witness, runner="mine.toml")
    assert "[31m" in shown["tool calls"]["json"]
    assert not re.search("\x1b|::error::", shown["all"])
    assert "sk-private" not in (tmp_path / "bug/repro.py").read_text()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((next(CASES.glob("requests/*.axon")),), "several requests"),
        ((CASES / "use/typed-literals.axon", "--runner", "javascript"), "an adapter of its own"),
        ((CASES / "use/typed-literals.axon",), "not ours to replace"),
    ],
)
def test_what_a_script_cannot_show_is_refused_and_nothing_is_written(cli, tmp_path, arguments, said):
    (tmp_path / "program.axon").write_text("mine")
    done = cli("repro", *arguments, "--out", ".")
    assert (done.code, said in done.err, (tmp_path / "repro.py").exists()) == (2, True, False)
    assert (tmp_path / "program.axon").read_text() == "mine"

"""The plugin, in another project's pytest run."""

import re
import shutil
import subprocess
import sys

import pytest

from conformance import shipped
from tests.programs.projects import CALM, URGENT, desk, write

INERT = """
import sys

def test_nothing_of_the_suite_is_loaded():
    assert {name for name in sys.modules if name.startswith("conformance.")} == {"conformance.plugin"}
    assert not {"httpx", "pydantic", "psycopg", "click"} & set(sys.modules)

def test_that_wants_a_bench(axon_bench):
    raise AssertionError
"""


def run_pytest(folder, tests, *arguments):
    (folder / "test_theirs.py").write_text(tests)
    (folder / "pytest.ini").write_text("[pytest]\n")
    # Found by its entry point, but without the other plugins that happen to be installed.
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-paxon-conformance", "-rs", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout + done.stderr


def test_without_a_runner_it_is_inert(tmp_path):
    write(tmp_path, desk())
    code, output = run_pytest(tmp_path, INERT)
    assert code == 0, output
    assert "1 passed, 1 skipped" in output
    assert "give --axon-runner" in output


def guides_example():
    guide = (shipped.PACKAGE.parent / "docs/adapters.md").read_text(encoding="utf-8")
    return re.search(r"```python\n(.*?)```", guide.partition("## In your own pytest run")[2], re.DOTALL)[1]


def test_the_guides_example_passes(tmp_path):
    modes = "\ndef test_modes(axon_bench):\n    assert axon_bench.modes == ('json', 'openai')\n"
    code, output = run_pytest(
        tmp_path, guides_example() + modes, "--axon-runner=reference", "--axon-mode=openai", "--axon-mode=json"
    )
    assert code == 0, output
    assert "2 passed" in output


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--axon-runner=referense"], 4, 'Did you mean "reference"?'),
        (["--axon-runner=reference", "--axon-mode=ssee"], 4, 'Did you mean "sse"?'),
        (["--axon-runner=reference", "--axon-mode=cli"], 4, 'does not declare "cli"'),
        (["--axon-runner=reference", "--axon-database-url=mysql://x"], 4, "not a valid address"),
        (["--axon-binary=axon"], 4, "need --axon-runner"),
        (["--axon-runner=axon-lang", "--axon-binary=./absent"], 1, "./absent was not found"),
    ],
)
def test_a_wrong_set_up_is_explained_and_never_skipped(tmp_path, arguments, code, words):
    status, output = run_pytest(tmp_path, "def test_it(axon_bench): pass", *arguments)
    assert status == code
    assert words in output
    assert "Traceback" not in output and "During handling" not in output


def test_scenarios_are_tests_with_ids_and_plain_misses(tmp_path):
    write(tmp_path, desk(URGENT.replace('v = "fire"', 'v = "ice"') + CALM))
    code, output = run_pytest(tmp_path, "", "--axon-runner=reference", "-v", "-pxdist", "-n2")
    assert (code, "1 failed, 1 passed" in output) == (1, True), output
    assert "PASSED desk.scenarios.toml::calm is dropped" in output
    assert 'expected  Log(v = "ice")\n  got       Log(v = "fire")' in output
    assert "pytest_items.py" not in output
    code, output = run_pytest(tmp_path, "", "--axon-runner=reference", "-k", "calm")
    assert (code, "1 passed, 1 deselected" in output) == (0, True), output


def test_a_runtimes_bug_fails_a_scenario_unless_it_is_known(tmp_path):
    write(tmp_path, desk() | {"known.toml": '[[known]]\nclause = "mode.result"\nkind = "result-lost"'})
    runner = "--axon-runner=mutant:sse-result-dropped"
    code, output = run_pytest(tmp_path, "", runner)
    assert (code, "The runtime breaks mode.result in sse" in output) == (1, True), output
    code, output = run_pytest(tmp_path, "", runner, "--axon-baseline=known.toml")
    assert (code, "KnownRuntimeBug" in output) == (0, True), output


@pytest.mark.parametrize(
    ("scenarios", "code", "said"),
    [
        (URGENT.replace("args", "arsg"), 2, 'desk.scenarios.toml:3: unknown key "scenario.arsg"'),
        (CALM + 'model = [{ when = "waether" }]', 1, "desk.scenarios.toml:4: this script answered no call"),
    ],
)
def test_a_slip_fails_with_its_line(tmp_path, scenarios, code, said):
    write(tmp_path, desk(scenarios))
    status, output = run_pytest(tmp_path, "", "--axon-runner=reference")
    assert (status, said in output) == (code, True), output


def test_the_manuals_examples_pass_on_axon_lang(tmp_path, axon_binary):
    shutil.copytree(shipped.PACKAGE.parent / "examples/helpdesk", tmp_path, dirs_exist_ok=True)
    code, output = run_pytest(tmp_path, guides_example(), "--axon-runner=axon-lang", f"--axon-binary={axon_binary}")
    assert (code, "5 passed" in output) == (0, True), output

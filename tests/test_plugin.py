"""The plugin, in another project's pytest run."""

import re
import subprocess
import sys

import pytest

from conformance import shipped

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
    code, output = run_pytest(tmp_path, INERT)
    assert code == 0, output
    assert "1 passed, 1 skipped" in output
    assert "give --axon-runner" in output


def test_the_guides_example_passes(tmp_path):
    guide = (shipped.PACKAGE.parent / "docs/adapters.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", guide.partition("## In your own pytest run")[2], re.DOTALL)[1]
    modes = "\ndef test_modes(axon_bench):\n    assert axon_bench.modes == ('json', 'openai')\n"
    code, output = run_pytest(
        tmp_path, example + modes, "--axon-runner=reference", "--axon-mode=openai", "--axon-mode=json"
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

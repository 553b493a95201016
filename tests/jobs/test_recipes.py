"""The action and the workflows, as far as they can be tried away from GitHub."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.support import PROBE, write_case

ROOT = Path(__file__).parents[2]
WORKFLOWS = sorted((ROOT / "examples").rglob("*.yml"))


def scripts(path):
    return [dedent(found[2]) for found in re.finditer(r"^( +)run: \|\n((?:\1 .*\n)+)", path.read_text(), re.MULTILINE)]


def test_actionlint_accepts_the_workflows_with_the_action(tmp_path):
    if not shutil.which("actionlint"):
        pytest.skip("put actionlint on PATH to run this")
    # As a local action, so that its metadata and the inputs and outputs that are used of it are checked too.
    folder = tmp_path / ".github" / "workflows"
    folder.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for path in WORKFLOWS:
        (folder / path.name).write_text(path.read_text().replace("OWNER/axon-conformance@main", "./"))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_no_script_holds_an_expression():
    found = [script for path in (ROOT / "action.yml", *WORKFLOWS) for script in scripts(path)]
    assert len(found) >= 3
    assert not [script for script in found if "${{" in script]


def run_script(script, folder, **env):
    shell = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(shell, cwd=folder, env=os.environ | env, capture_output=True).returncode


def write_program(path, script):
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def run_action(folder, command, arguments):
    """Its outputs, and under "code" what it exited with."""
    write_program(
        folder / "axon-conformance" / "bin" / "axon-conformance", f'exec "{sys.executable}" -m conformance "$@"'
    )
    env = {"COMMAND": command, "RUNNER": "reference", "BINARY": "", "OUT": "out put", "RUNNER_TEMP": str(folder)}
    env |= {"ARGUMENTS": arguments, "GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "outputs"}
    code = run_script(scripts(ROOT / "action.yml")[-1], folder, **env)
    return dict(line.split("=", 1) for line in (folder / "outputs").read_text().splitlines()) | {"code": code}


@pytest.mark.parametrize(
    ("command", "extra", "code", "said"),
    [("snapshot", "", 1, "no snapshot yet"), ("certify", "", 0, "passed"), ("certify", "--typo", 2, "could not run")],
)
def test_the_action_passes_on_the_outcome(tmp_path, command, extra, code, said):
    cases = "my $(touch ran) cases"
    write_case(tmp_path / cases, "a", PROBE + 'flow Main() -> String { use Probe(v = "one") }')
    outputs = run_action(tmp_path, command, f"--cases={cases}\n{extra}\n")
    assert (outputs["code"], outputs["exit-code"], "ledger" in outputs) == (code, str(code), False)
    assert said in Path(outputs["markdown"]).read_text().lower()
    assert (tmp_path / "summary").read_text() == Path(outputs["markdown"]).read_text()
    assert not (tmp_path / "ran").exists()


def test_the_example_projects_workflow_passes_and_tells_of_a_miss(tmp_path, postgres_url):
    project = ROOT / "examples" / "helpdesk"
    workflow = (project / ".github" / "workflows" / "flows.yml").read_text()
    steps = re.findall(r"command: (\w+)\n.*\n +arguments: \|\n((?: {12}.*\n)+)", workflow)
    assert [command for command, _ in steps] == ["check", "snapshot"]
    for command, arguments in steps:
        folder = shutil.copytree(project, tmp_path / command)
        assert run_action(folder, command, dedent(arguments))["code"] == 0
    folder = shutil.copytree(project, tmp_path / "changed")
    program = folder / "flows" / "desk.axon"
    program.write_text(program.read_text().replace("on-call", "sales"))
    assert run_action(folder, "check", dedent(steps[0][1]))["code"] == 1
    assert 'team = "sales"' in (folder / "summary").read_text()


def test_after_a_campaign_the_action_passes_on_the_ledger(tmp_path):
    outputs = run_action(tmp_path, "fuzz", "--examples=2\n--without=database\n--seed=1\n")
    assert Path(outputs["ledger"]).read_text() == "# Bugs found by fuzzing\n\n0 open.\n"


@pytest.mark.parametrize(
    ("standing", "request_made"),
    [
        ("", "repos/a/b/issues --field title=Bugs found by fuzzing --field labels[]=ours --field body=@ledger.md"),
        ("12 7", "--method PATCH repos/a/b/issues/12 --field body=@ledger.md"),
    ],
)
def test_the_nightly_recipe_keeps_one_issue(tmp_path, standing, request_made):
    stand_in = f'if [ "$2" = --paginate ]; then for n in {standing}; do echo $n; done; else echo "$*" >>requests; fi'
    write_program(tmp_path / "bin" / "gh", stand_in)
    (script,) = scripts(ROOT / "examples" / "workflows" / "nightly-fuzz.yml")
    path = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    assert run_script(script, tmp_path, PATH=path, GITHUB_REPOSITORY="a/b", LABEL="ours") == 0
    assert (tmp_path / "requests").read_text() == f"api --silent {request_made}\n"


def test_no_action_runs_on_node_20():
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "cache": 5, "upload-artifact": 6, "download-artifact": 7}
    text = "".join(path.read_text() for path in (ROOT / "action.yml", *WORKFLOWS))
    used = re.findall(r"uses: actions/([\w-]+)\S*@v(\d+)", text)
    assert {name for name, _ in used} == set(first_on_node_24)
    assert [name for name, major in used if int(major) < first_on_node_24[name]] == []


# Like setup-python's on a runner of one's own, it starts only if it is told where its library is.
# Each program of the environment that it makes is a copy of it.
PYTHON = """#!/bin/sh
case "$LD_LIBRARY_PATH" in "$RUNNER_TEMP/python/lib"*) ;; *) exit 127 ;; esac
echo "${0##*/} $*" >>"$RUNNER_TEMP/calls"
if [ "$2" = venv ]; then mkdir -p "$3/bin" && cp "$0" "$3/bin/pip" && cp "$0" "$3/bin/axon-conformance"; fi
"""


def test_the_action_installs_the_tested_versions_with_a_python_that_is_not_on_the_path(tmp_path):
    python = tmp_path / "python" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(PYTHON)
    python.chmod(0o755)
    env = {"PYTHON": str(python), "RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": "/action", "COMMAND": "snapshot"}
    env |= {"PATH": os.environ["PATH"], "GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "outputs"}
    for script in scripts(ROOT / "action.yml"):
        assert subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=env).returncode == 0
    _, *installs, run = (tmp_path / "calls").read_text().splitlines()
    assert installs and all("--constraint /action/constraints.txt" in install for install in installs)
    assert run.startswith("axon-conformance snapshot")

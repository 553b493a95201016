"""Small builders that many tests share."""

import json
import subprocess
import sys
from dataclasses import dataclass

PROBE = "tool Probe { provider: http runtime: probe parameters: { v: String } }\n"


@dataclass(frozen=True)
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_cli(*arguments, cwd=None, env=None):
    """Run the command line as a user does, and insist that it shows no traceback."""
    command = [sys.executable, "-m", "conformance", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env, timeout=600)
    assert "Traceback (most recent call last)" not in done.stdout + done.stderr, done.stdout + done.stderr
    return Finished(done.returncode, done.stdout, done.stderr)


def case_text(source, front=""):
    return f"/*---\n{front}\n---*/\n{source}\n"


def write_case(folder, name, source, front=""):
    path = folder / f"{name}.axon"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(case_text(source, front), encoding="utf-8")
    return path


def statuses(result, clause):
    """A result's verdicts on one clause, by mode."""
    return {verdict.mode: verdict.status for verdict in result.verdicts if verdict.clause == clause}

"""Running the command line in a process of its own."""

import atexit
import json
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PATIENCE = 600

# Imports are most of a short command, and the tests run hundreds. So each is forked from a process that has them.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        __name__,
        "conformance.cli",
        "conformance.cli.running",
        "conformance.jobs.controller",
        "conformance.programs.job",
        "conformance.programs.results.summary",
        "conformance.adapters.http",
    ]
)


@dataclass(frozen=True)
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_cli(*arguments, cwd=None, env=None):
    """Run the command line as a user does, and insist that it shows no traceback.

    With `env` it gets a new interpreter, since that reads some variables as it starts.
    """
    words = list(map(str, arguments))
    done = _forked(words, cwd or Path.cwd()) if env is None else _started(words, cwd, env)
    assert "Traceback (most recent call last)" not in done.out + done.err, done.out + done.err
    return done


def _started(words, cwd, env):
    command = [sys.executable, "-m", "conformance", *words]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env, timeout=PATIENCE)
    return Finished(done.returncode, done.stdout, done.stderr)


def _forked(words, cwd):
    with tempfile.TemporaryDirectory() as folder:
        outputs = (Path(folder, "out"), Path(folder, "err"))
        child = _FORKS.Process(target=_be_the_command, args=(words, cwd, dict(os.environ), outputs))
        child.start()
        child.join(PATIENCE)
        if child.exitcode is None:
            child.kill()
            raise TimeoutError(words)
        return Finished(child.exitcode, *(path.read_text() for path in outputs))


def _be_the_command(words, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.argv[1:] = words
    sys.path.insert(0, str(cwd))
    try:
        runpy.run_module("conformance", run_name="__main__")
    finally:
        # A forked process ends without them.
        atexit._run_exitfuncs()

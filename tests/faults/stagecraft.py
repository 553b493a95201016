"""A fake runtime with its cases, and ways to see what a run left behind."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.support import write_case

FAKE = Path(__file__).with_name("fake_runtime.py")


class Scene:
    def __init__(self, folder, flows, quirk="none", run_seconds=60, start_seconds=60, front=""):
        self.folder, self.out = folder, folder / "out"
        # PostgreSQL's user has to be able to reach it, which pytest's own folder does not allow.
        self._temporary = tempfile.TemporaryDirectory()
        self.temporary = Path(self._temporary.name)
        self.temporary.chmod(0o755)
        (folder / "runner.toml").write_text(
            f'name = "fake"\ncommand = {json.dumps([sys.executable, "-S", str(FAKE), quirk, str(folder)])}\n'
            f"limits = {{ run_seconds = {run_seconds}, start_seconds = {start_seconds} }}\n"
        )
        for index, flow in enumerate(flows):
            write_case(folder / "cases", f"{index:02}-{flow}", f"flow {flow}() -> String {{ }}", front)
        self.arguments = ["certify", "--runner", folder, "--cases", folder / "cases", "--out", self.out]
        self.env = os.environ | {"TMPDIR": str(self.temporary), "SECRET_OF_OURS": "x"}

    def start(self, *arguments):
        command = [sys.executable, "-m", "conformance", *map(str, (*self.arguments, *arguments))]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        # A shell's background job inherits an ignored Ctrl-C, which a terminal's does not.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        return subprocess.Popen(command, env=self.env, start_new_session=True, preexec_fn=heed, **pipes)

    def pids(self, name="pids"):
        path = self.folder / name
        return [int(word) for word in path.read_text().split()] if path.exists() else []

    def leftovers(self):
        """Processes and files of the run that still exist."""
        here = (path.parent.name for path in Path("/proc").glob("[0-9]*/cwd") if _inside(path, self.temporary))
        return [*filter(alive, {*self.pids(), *map(int, here)}), *self.temporary.iterdir()]


def _inside(link, folder):
    try:
        return link.readlink().is_relative_to(folder)
    except OSError:
        return False


def status(pid):
    """The fields of /proc/PID/stat after the name: the state, the parent and so on."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["gone"]


def alive(pid):
    return status(pid)[0] not in ("gone", "Z")


def until(condition):
    """Wait for what another process does. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value

"""A child in its own process group, with bounded output and a bounded life."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Final

from conformance.model.errors import SetupError
from conformance.system.clock import Deadline
from conformance.system.janitor import entrust

GRACE_SECONDS: Final = 5
KEPT_LOG: Final = 4096
KEPT_OUTPUT: Final = 16 * 1024 * 1024


class _Tail(threading.Thread):
    """Drains a pipe, so that a child never blocks on it, and keeps only its end."""

    def __init__(self, pipe: IO[bytes], keep: int) -> None:
        super().__init__(daemon=True)
        self._pipe, self._keep, self._data = pipe, keep, bytearray()
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := os.read(self._pipe.fileno(), 65536):
                self._data += chunk
                del self._data[: -self._keep]

    def text(self, wait: float) -> str:
        for moment in Deadline(wait).slices():
            self.join(moment)
            if not self.is_alive():
                break
        return bytes(self._data).decode("utf-8", "backslashreplace")


class Process:
    """`stop_signal` is sent to the group first; whatever it leaves is killed."""

    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        folder: Path,
        *,
        stop_signal: int = signal.SIGKILL,
        **options: Any,
    ) -> None:
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            **options,
        }
        try:
            self.child = subprocess.Popen(command, env=env, cwd=folder, start_new_session=True, **options)
        except OSError as error:
            raise SetupError(
                f"{command[0]}: cannot be run: {error.strerror}.",
                "Give the path of an executable for this machine.",
                blocker="binary_not_runnable",
            ) from None
        self._stop_signal = stop_signal
        self._done = entrust("group", self.child.pid, int(stop_signal))
        pipe = self.child.stderr or self.child.stdout
        assert pipe is not None
        self._log = _Tail(pipe, KEPT_OUTPUT if self.child.stderr else KEPT_LOG)

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def wait(self, seconds: float) -> bool:
        """Whether it ended in this time."""
        for moment in Deadline(seconds).slices():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.child.wait(moment)
                return True
        return not self.alive

    def log(self) -> str:
        """The end of its output, or of its standard error if that has a pipe of its own."""
        return self._log.text(0 if self.alive else 1)

    def ending(self) -> str:
        return ending(self.child.returncode)

    def stop(self) -> None:
        if self._stop_signal != signal.SIGKILL:
            self._signal_group(self._stop_signal)
            self.wait(GRACE_SECONDS)
        self._signal_group(signal.SIGKILL)
        self.child.wait()
        self._done()

    def _signal_group(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.child.pid, number)


def ending(code: int | None) -> str:
    if code is None:
        return "did not finish in time"
    return f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"


@dataclass(frozen=True)
class Finished:
    code: int | None
    """None if it ran out of time."""
    stdout: str
    stderr: str


def run(command: Sequence[str], env: Mapping[str, str], folder: Path, seconds: float, **options: Any) -> Finished:
    process = Process(command, env, folder, stderr=subprocess.PIPE, **options)
    assert process.child.stdout is not None
    try:
        stdout = _Tail(process.child.stdout, KEPT_OUTPUT)
        in_time = process.wait(seconds)
    finally:
        process.stop()
    return Finished(process.child.returncode if in_time else None, stdout.text(1), process.log())


def last_words(text: str) -> str:
    """A program's output on one line: its first and last words, if it is long."""
    words = [word[:200] for word in text.split()]
    return " ".join(words if len(words) <= 50 else [*words[:25], "...", *words[-25:]]) or "nothing"

"""A child in its own process group, with bounded output and a bounded life."""

import contextlib
import os
import selectors
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Final

from conformance.model.errors import SetupError
from conformance.system.clock import Deadline
from conformance.system.janitor import entrust

GRACE_SECONDS: Final = 5
PIPE_SECONDS: Final = 0.2
KEPT_LOG: Final = 4096
KEPT_JOURNAL: Final = 64 * 1024
KEPT_OUTPUT: Final = 16 * 1024 * 1024


class Journal:
    """What one process after another prints, for a reader who takes it piece by piece. Only its end is kept."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._data = bytearray()
        self._overflowed = False
        self.catch_up: Callable[[], object] = lambda: None
        """Reads what is still in the pipe of the newest process."""

    def add(self, chunk: bytes) -> None:
        with self._lock:
            self._data += chunk
            self._overflowed |= len(self._data) > KEPT_JOURNAL
            del self._data[:-KEPT_JOURNAL]

    def take(self) -> str:
        """The lines since the last call. Only whole ones, since nobody could tell half a secret for one."""
        self.catch_up()
        with self._lock:
            lines, newline, self._data = self._data.rpartition(b"\n")
            if newline and self._overflowed:
                lines, self._overflowed = lines.partition(b"\n")[2], False
        return lines.decode("utf-8", "backslashreplace")


class _Tail(threading.Thread):
    """Drains a pipe, so that a child never blocks on it, and keeps only its end."""

    def __init__(self, pipe: IO[bytes], keep: int, journal: Journal | None = None) -> None:
        super().__init__(daemon=True)
        self._pipe, self._keep, self._data = pipe, keep, bytearray()
        self._journal, self._ended = journal, False
        self._reading = threading.Lock()
        os.set_blocking(pipe.fileno(), False)
        if journal:
            # The process before this one may have had last words.
            journal.catch_up()
            journal.catch_up = self._catch_up
        self.start()

    def run(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._pipe, selectors.EVENT_READ)
            while self._read():
                selector.select()
        with self._reading:
            self._pipe.close()

    def _read(self) -> bool:
        """Take what has come, without waiting. False at the pipe's end."""
        with self._reading:
            try:
                chunk = b"" if self._pipe.closed else os.read(self._pipe.fileno(), 65536)
            except BlockingIOError:
                return True
            self._data += chunk
            del self._data[: -self._keep]
            if self._journal and not self._ended:
                # The end of the output also ends its last line.
                self._journal.add(chunk or b"\n")
            self._ended = not chunk
            return not self._ended

    def _catch_up(self) -> None:
        # One read empties the pipe, and the second finds whether it has ended.
        self._read()
        self._read()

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
        journal: Journal | None = None,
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
        self._log = _Tail(pipe, KEPT_OUTPUT if self.child.stderr else KEPT_LOG, journal)

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def wait(self, seconds: float) -> bool:
        """Whether it ended in this time."""
        for moment in Deadline(seconds).slices():
            if self._log.is_alive() and self.alive:
                # `Popen.wait` polls ever more slowly, while the pipe's end wakes us at once.
                self._log.join(moment)
                continue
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
        # Its pipe may close a moment after it has gone, and only that ends its last line.
        self._log.join(PIPE_SECONDS)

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

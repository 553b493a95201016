"""Lines to and from a child process, under a deadline and a cap on size, whatever the child does."""

import os
import selectors
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Final

from conformance.system.clock import Deadline
from conformance.system.process import Journal, Process
from conformance.system.scratch import Scratch

FAREWELL_SECONDS: Final = 5


class Pipe:
    """Raises `TimeoutError` past the deadline, `EOFError` once the child has gone, `OverflowError` past the cap."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], journal: Journal | None = None) -> None:
        with ExitStack() as stack:
            folder = stack.enter_context(closing(Scratch())).path
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self.process = Process(command, env, folder, stop_signal=signal.SIGTERM, journal=journal, **pipes)
            stack.callback(self.process.stop)
            assert self.process.child.stdin and self.process.child.stdout
            self._input = stack.enter_context(self.process.child.stdin)
            self._output = stack.enter_context(self.process.child.stdout)
            os.set_blocking(self._input.fileno(), False)
            self._open = stack.pop_all()
        self._pending = bytearray()
        self._deadline, self._allowance = Deadline(0), 0

    def send(self, line: bytes, seconds: float, allowance: int) -> None:
        """Begin an exchange. The time and the bytes are for all of it, however many lines come back."""
        self._deadline, self._allowance = Deadline(seconds), allowance
        rest = memoryview(line + b"\n")
        while rest:
            self._await(self._input.fileno(), selectors.EVENT_WRITE)
            try:
                rest = rest[os.write(self._input.fileno(), rest) :]
            except BrokenPipeError:
                # What it wrote before it left may say why.
                return

    def receive(self) -> bytes:
        searched = 0
        while (end := self._pending.find(b"\n", searched)) < 0:
            searched = len(self._pending)
            self._await(self._output.fileno(), selectors.EVENT_READ)
            chunk = os.read(self._output.fileno(), 65536)
            if not chunk:
                raise EOFError
            self._allowance -= len(chunk)
            if self._allowance < 0:
                raise OverflowError
            self._pending += chunk
        line = bytes(self._pending[:end])
        del self._pending[: end + 1]
        return line

    @property
    def unfinished(self) -> bool:
        """Whether part of a line has come."""
        return bool(self._pending)

    def _await(self, descriptor: int, event: int) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(descriptor, event)
            for moment in self._deadline.slices():
                # A child of the child can hold the pipe open, so its end is no sign to wait for.
                alive = self.process.alive
                if selector.select(moment if alive else 0):
                    return
                if not alive:
                    raise EOFError
        raise TimeoutError

    def close(self, *, patient: bool) -> None:
        """The end of its input tells the child to leave. Whatever is left of its process group is ended."""
        with self._open:
            self._input.close()
            if patient:
                self.process.wait(FAREWELL_SECONDS)

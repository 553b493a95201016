"""Temporary folders and free loopback ports."""

import errno
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from conformance.model.errors import Unavailable
from conformance.system.janitor import entrust

LEAST_ROOM: Final = 1024**2


class Scratch:
    """An empty folder, removed by `close` or else when we end."""

    def __init__(self) -> None:
        try:
            self.path = Path(tempfile.mkdtemp(prefix="axon-conformance-"))
        except OSError as error:
            raise Unavailable(
                f"No temporary folder can be made: {error.strerror}.",
                "Free some space or set TMPDIR.",
                blocker="cannot_write",
            ) from None
        self._done = entrust("folder", str(self.path))

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._done()


def require_room() -> None:
    """Raises `Unavailable` if the disk under the temporary folders is full."""
    folder = tempfile.gettempdir()
    usage = shutil.disk_usage(folder)
    # Some file systems have no size, and give zero for both.
    if usage.total and usage.free < LEAST_ROOM:
        raise Unavailable(
            f"{folder}: the disk is full, so a runtime's failure to write would say nothing of the runtime.",
            "Free some space or set TMPDIR.",
            blocker="cannot_write",
        )


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def reserved_port() -> Iterator[int]:
    """A free port, which no other process of ours is given until the block ends.

    A runtime takes a while to listen. If another worker's server got the port meanwhile, our requests would reach
    that server and count as calls of its case. The lock is the UDP port of the same number, which leaves the TCP
    port free and goes with our process.
    """
    with socket.socket(type=socket.SOCK_DGRAM) as lock:
        port = free_port()
        while not _binds(lock, port):
            port = free_port()
        yield port


def _binds(lock: socket.socket, port: int) -> bool:
    try:
        lock.bind(("127.0.0.1", port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True

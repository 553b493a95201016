"""Temporary folders and free loopback ports."""

import shutil
import socket
import tempfile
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

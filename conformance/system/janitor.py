"""A process that cleans up after us even when we are killed outright.

It reads a list of chores from a pipe. The pipe closes when we end, however we end, and it then
does the chores that were not struck off. It runs as a script and imports nothing of ours.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable

_lock = threading.Lock()
_janitor: subprocess.Popen[bytes] | None = None


def entrust(*chore: str | int) -> Callable[[], None]:
    """Hand over ("group", id, signal), ("folder", path) or ("database", url, name); return its undoing."""
    _send(True, chore)
    return lambda: _send(False, chore)


def _send(due: bool, chore: tuple[str | int, ...]) -> None:
    global _janitor
    with _lock:
        if _janitor is None:
            _janitor = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            # It ends after us, so there is nothing to wait for and nothing to warn of.
            _janitor.returncode = 0
        assert _janitor.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            _janitor.stdin.write(json.dumps([due, chore]).encode() + b"\n")


def _end_group(group: int, first: int) -> None:
    os.killpg(group, first)
    for _ in range(40):
        time.sleep(0.05)
        os.killpg(group, 0)
    os.killpg(group, signal.SIGKILL)


def drop_database(url: str, name: str) -> None:
    import psycopg
    from psycopg import sql

    with psycopg.connect(url, autocommit=True, connect_timeout=5) as admin:
        admin.execute(sql.SQL("drop database if exists {} with (force)").format(sql.Identifier(name)))


def _work() -> None:
    chores: dict[tuple[str | int, ...], None] = {}
    for line in sys.stdin.buffer:
        due, chore = json.loads(line)
        if due:
            chores[tuple(chore)] = None
        else:
            chores.pop(tuple(chore), None)
    actions: dict[object, Callable[..., None]] = {
        "group": _end_group,
        "folder": shutil.rmtree,
        "database": drop_database,
    }
    for kind, *arguments in reversed(chores):
        with contextlib.suppress(Exception):
            actions[kind](*arguments)


if __name__ == "__main__":
    _work()

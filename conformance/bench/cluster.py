"""A temporary PostgreSQL cluster on loopback, which we start and remove."""

import os
import pwd
import re
import secrets
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path
from threading import Thread
from typing import Any, Final

from conformance.model.errors import Unavailable
from conformance.system.clock import Deadline
from conformance.system.process import Process, last_words, run
from conformance.system.scratch import Scratch, reserved_port

HOW: Final = (
    "Install it (apt install postgresql, or brew install postgresql) and have initdb on PATH, "
    "or give a server with --database-url."
)
SETTINGS: Final = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "autovacuum": "on",
    "shared_buffers": "32MB",
    "max_connections": "400",
    "timezone": "UTC",
}
PLACES: Final = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def find_programs() -> Path:
    """The folder with `initdb` and `postgres`. Debian and others keep it off PATH."""
    if chosen := os.environ.get("AXON_POSTGRES_BIN"):
        candidates = [Path(chosen)]
    else:
        installed = [path for place in PLACES for path in Path("/").glob(place)]
        candidates = sorted(installed, key=_release, reverse=True)
        if initdb := shutil.which("initdb"):
            candidates.insert(0, Path(initdb).resolve().parent)
    for folder in candidates:
        if (folder / "initdb").is_file() and (folder / "postgres").is_file():
            return folder
    raise Unavailable("PostgreSQL was not found, and the store cases need it.", HOW, blocker="postgres_not_found")


def _release(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", str(folder))]


def _owner() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    for name in ("postgres", "nobody"):
        try:
            account = pwd.getpwnam(name)
        except KeyError:
            continue
        return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    raise Unavailable("PostgreSQL cannot run as root, and there is no other user.", HOW, blocker="postgres_not_found")


def _failed(log: str) -> Unavailable:
    return Unavailable(
        f"Our temporary PostgreSQL did not start: {last_words(log)}",
        "Give a server with --database-url.",
        blocker="postgres_does_not_start",
    )


class Cluster:
    def __init__(self) -> None:
        programs, owner = find_programs(), _owner()
        password = secrets.token_hex(12)
        with ExitStack() as stack:
            port = stack.enter_context(reserved_port())
            self.url = f"postgresql://axon:{password}@127.0.0.1:{port}/postgres?sslmode=disable"
            scratch = Scratch()
            folder = scratch.path
            # Its thousands of files go while we write the report. Python waits for the thread before it ends.
            stack.callback(Thread(target=scratch.close).start)
            (folder / "password").write_text(password)
            if owner:
                os.chown(folder, owner["user"], owner["group"])
                os.chown(folder / "password", owner["user"], owner["group"])
            # A runtime connects anew for every run, and SCRAM would cost more than the run does.
            options = ["-U", "axon", "--auth=md5", "--pwfile=password", "-E", "UTF8", "--locale=C", "--no-sync"]
            made = run([str(programs / "initdb"), "-D", "data", *options], {}, folder, 120, **owner)
            if made.code != 0:
                raise _failed(made.stderr)
            settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
            command = [str(programs / "postgres"), "-D", "data", "-p", str(port), *settings]
            self.process = Process(command, {"LC_ALL": "C"}, folder, stop_signal=signal.SIGQUIT, **owner)
            stack.callback(self.process.stop)
            deadline = Deadline(60)
            while "ready to accept connections" not in self.process.log():
                if self.process.wait(0.01) or deadline.passed:
                    raise _failed(self.process.log())
            self._open = stack.pop_all()

    def close(self) -> None:
        self._open.close()

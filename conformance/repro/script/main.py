"""Playing the plan."""

import argparse
import contextlib
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from conformance.repro.script.mocks import Calls, Mock
from conformance.repro.script.server import Server
from conformance.repro.script.showing import aspects_of, say, show_runs
from conformance.repro.script.tables import CannotRun, PostgresTables, SqliteTables


def open_tables(plan: Any, url: str, folder: Path) -> Any:
    if url:
        return PostgresTables(url)
    if plan["database"] == "sqlite":
        return SqliteTables(folder)
    raise CannotRun(
        "This program has tables. Give a PostgreSQL server on which a database may be made and dropped, "
        "with --database-url or in AXON_DATABASE_URL."
    )


def model_port(server: Server, plan: Any) -> int:
    """Old releases, and `axon run`, call the model on one port whatever they are told."""
    code, said = server.command("version")
    release = re.search(r"(\d+)\.(\d+)\.(\d+)", said)
    if code or not release:
        raise CannotRun(f"That is no AXON runtime. Asked for its version, it printed: {said[:200] or 'nothing'}")
    say(f"Runtime:  {said.splitlines()[0]}")
    is_old = [int(part) for part in release.groups()] < plan["fixed_port_before"]
    return int(plan["fixed_port"]) if is_old or "cli" in plan["modes"] else 0


def start_mocks(plan: Any, port: int) -> "list[Mock]":
    idle = Calls(plan["worlds"][0])
    try:
        return [Mock("model", port, idle), Mock("tools", 0, idle), Mock("trap", 0, idle)]
    except OSError as error:
        raise CannotRun(f"The mock model cannot listen on port {port}: {error}. Stop what holds it.") from None


def play(world: Any, plan: Any, server: Server, mocks: "list[Mock]", tables: Any) -> "dict[str, dict[str, Any]]":
    """One world in each mode."""
    source = (Path(__file__).parent / world["program"]).read_text(encoding="utf-8")
    runs = {}
    for mode in plan["modes"]:
        if tables:
            tables.load(world["tables"], world["sql"])
        if plan["restarts"] or not server.process:
            server.start()
        accepted, why = server.deploy(source + world["endpoints"])
        calls = Calls(world, streams=mode in plan["streaming"])
        for mock in mocks:
            mock.calls = calls
        if not accepted:
            reply = {"outcome": "not deployed", "error": why, "wire": ""}
        elif mode == "cli":
            code, said = server.command(*plan["run"], source=source + world["run"])
            failed = code or re.search(r'"success":\s*false', said)
            reply = {"outcome": "failed" if failed else "completed", "wire": said, "error": said if failed else ""}
        else:
            reply = server.run(world["requests"][mode], calls.hear)
        calls.hear("", ended=True)
        rows = {name: tables.rows(name) for name in tables.names()} if tables else {}
        time.sleep(plan["settle_seconds"])
        run = aspects_of(reply, calls, rows, plan)
        if plan["settle_seconds"] and tables and rows != {name: tables.rows(name) for name in tables.names()}:
            run["late"].append("a write to a table")
        runs[f"{mode} {world['name']}".strip()] = run
        if reply["outcome"] == "no answer":
            server.stop()
    return runs


def compile_only(world: Any, server: Server) -> None:
    source = (Path(__file__).parent / world["program"]).read_text(encoding="utf-8")
    code, said = server.command("check", "program.axon", "--no-color", source=source)
    say(f"check   exits with {code}")
    for line in said.splitlines():
        say(f"  | {line}")
    server.start()
    accepted, why = server.deploy(source + world["endpoints"])
    say("deploy  accepted" if accepted else f"deploy  refused: {why}")


def reproduce(plan: Any, options: argparse.Namespace, stack: contextlib.ExitStack) -> None:
    name, *words = options.executable
    found = shutil.which(str(Path(name).absolute())) or shutil.which(name)
    if not found:
        raise CannotRun(f"{name} is no executable.")
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    server = Server([str(Path(found).absolute()), *words], plan, folder)
    tables = None
    if plan["database"]:
        tables = stack.enter_context(contextlib.closing(open_tables(plan, options.database_url, folder)))
    stack.callback(server.stop)
    server.env = {**plan["env"], **{name: os.environ[name] for name in plan["your_env"] if name in os.environ}}
    for line in plan["heading"]:
        say(line)
    mocks = start_mocks(plan, model_port(server, plan))
    places = {"dsn": tables.dsn if tables else "", **{mock.role: mock.url for mock in mocks}}
    server.env.update({name: value.format(**places) for name, value in plan["wiring"].items()})
    say()
    if plan["compiles_only"]:
        return compile_only(plan["worlds"][0], server)
    runs = {}
    for world in plan["worlds"]:
        runs.update(play(world, plan, server, mocks, tables))
    show_runs(runs, plan, options.all)
    log = server.log.read_text(errors="replace").strip().splitlines()
    if log and options.all:
        say("the runtime's log")
        for line in log:
            say(f"  | {line}")
    return None


def main(plan: Any) -> int:
    parser = argparse.ArgumentParser(description="Run the program beside this file, and show what each mode did.")
    parser.add_argument("executable", nargs="+", help="the runtime, such as build/axon")
    parser.add_argument("--all", action="store_true", help="show all that was seen, uncut, and the runtime's log")
    parser.add_argument("--database-url", default=os.environ.get("AXON_DATABASE_URL", ""), help="a PostgreSQL server")
    options = parser.parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.ExitStack() as stack:
            reproduce(plan, options, stack)
    except (CannotRun, OSError, ValueError, KeyboardInterrupt) as error:
        with contextlib.redirect_stdout(sys.stderr):
            say(str(error) or "Interrupted.")
        return 3
    return 0

import re
import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.model.run import Stage


@command(workflow=True)
@options.runtime_options
@click.option("--no-database", is_flag=True, help="Leave out the database, which only the store cases need.")
def doctor(ui: Ui, target: "Target", no_database: bool) -> Ending:
    """Check a runner step by step: that the runtime starts, and that its effects come to us.

    With --url it first prints the environment in which that server has to be started.
    """
    needed = announce_environment(ui, target)
    stages = []
    for stage in _stages(ui, target, database=not no_database):
        stages.append(stage)
        ui.stage(stage)
    failed = any(stage.failed for stage in stages)
    data = {"status": "incomplete" if failed else "passed", "stages": [asdict(stage) for stage in stages]}
    return Ending(data | {"environment": needed} if needed else data, 3 if failed else 0)


def _stages(ui: Ui, target: "Target", *, database: bool) -> Iterator["Stage"]:
    from conformance.bench.bench import Bench, Setup
    from conformance.bench.doctor import examine
    from conformance.model.errors import SetupError
    from conformance.model.run import Stage

    try:
        bench = Bench(Setup(target), ui.note)
    except SetupError as error:
        yield Stage.stopped("runner", error)
        return
    with bench:
        for note in bench.identity.notes:
            ui.note(note)
        for stage in examine(bench, database=database):
            yield Stage(stage.name, "skipped", detail="--no-database") if stage.state == "skipped" else stage


def server_environment(target: "Target") -> dict[str, str]:
    """What a server at `--url` has to be started with, without passwords. It asks the server nothing.

    Empty without `--url`, and for an adapter of someone else's, which chooses its own ports.
    """
    from conformance.adapters import Wiring
    from conformance.adapters.executable import environment
    from conformance.adapters.http import URL_MODEL_PORT, URL_TOOLS_PORT
    from conformance.adapters.manifest import load_manifest
    from conformance.bench.runtime import MODEL_KEY
    from conformance.bench.stores import TEMPORARY, fixed_name

    manifest = load_manifest(target.runner)
    if not target.url or manifest.adapter != "http":
        return {}
    dsn = ""
    if target.database_url and target.database_url != TEMPORARY:
        from conformance.bench.postgres import database_at

        dsn = database_at(target.database_url, fixed_name(target.url))
        dsn = re.sub(r"(//[^/:]*:)[^/]*@", r"\1<password>@", dsn)
        dsn = re.sub(r"(password=)[^&]*", r"\1<password>", dsn)
    spies = (f"http://{target.spy_host}:{port}" for port in (URL_MODEL_PORT, URL_TOOLS_PORT))
    wiring = Wiring(next(spies), next(spies), "", dsn, MODEL_KEY)
    # The proxy trap has no fixed port, so such a server goes without it.
    return {name: value for name, value in environment(manifest, wiring).items() if not name.lower().endswith("_proxy")}


def announce_environment(ui: Ui, target: "Target") -> dict[str, str]:
    """Print `server_environment` on standard error, as a shell takes it, and return it."""
    needed = server_environment(target)
    if needed:
        ui.note("The server at --url has to run with this environment, and with no model key of yours:")
        for name, value in needed.items():
            ui.note(f"  {name}={shlex.quote(value)}")
        if "DSN" not in needed:
            ui.note("For the store cases, give --database-url: a PostgreSQL server that both sides can reach.")
    return needed

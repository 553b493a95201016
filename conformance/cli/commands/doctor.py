from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.server_environment import announce_environment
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
    data: dict[str, object] = {"status": "incomplete" if failed else "passed", "stages": list(map(asdict, stages))}
    if needed:
        data["environment"] = needed
    return Ending(data, 3 if failed else 0)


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
            if stage.state == "skipped":
                yield Stage(stage.name, "skipped", detail="--no-database")
            else:
                yield stage

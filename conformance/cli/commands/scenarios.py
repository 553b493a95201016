from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options, programs
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError, SetupError

if TYPE_CHECKING:
    from conformance.adapters import Target


@command()
@options.runtime_options
@click.argument("path", type=options.FILE, metavar="PROGRAM.axon")
@programs.args
@programs.sql
@programs.flow
def scenarios(ui: Ui, target: "Target", path: Path, args: tuple[str, ...], sql: Path | None, flow: str) -> Ending:
    """Write a first PROGRAM.scenarios.toml from what the program's flows do today, for you to edit.

    It never replaces a file.
    """
    import os
    from functools import partial

    from conformance.files import write_text
    from conformance.programs.benches import examined_bench
    from conformance.programs.refusal import Refusal
    from conformance.programs.scenarios.drafting import draft
    from conformance.programs.scenarios.file import SUFFIX, is_scenario_file, scenario_file_of
    from conformance.programs.scenarios.writer import render_scenarios
    from conformance.report.text import count

    if existing := (path if is_scenario_file(path) else scenario_file_of(path)):
        raise InputError(f"{existing}: is there already.", "Edit it, or remove it to start again.")
    selection = programs.take_one(path, target, programs.asked_for(args, sql, flow))
    if not selection.programs:
        raise InputError(f"{path}: is a case, with a world of its own.", "Give a program with no front matter.")
    [program] = selection.programs
    database = any(case.uses_database for case in selection.cases)
    drafts = []
    with examined_bench(selection.target_for(target), selection.identity, database=database, note=ui.note) as bench:
        observe = partial(bench.observe, control=True)
        for case in selection.cases:
            try:
                drafts.append(draft(program, case, selection.label(case), observe))
            except Refusal as refusal:
                ui.error(f"{path}: {refusal}")
    if not drafts:
        raise SetupError("No flow ran, so nothing was written.", blocker="no_answer")
    file = path.with_name(path.stem + SUFFIX)
    sql_file = Path(os.path.relpath(sql.resolve(), path.parent.resolve())).as_posix() if sql else ""
    write_text(file, render_scenarios(path.name, drafts, sql_file))
    ui.say(f"{file}: {count(len(drafts), 'scenario')} written. Edit what should be otherwise, then run `check`.")
    return Ending({"file": str(file), "scenarios": [each.fields["name"] for each in drafts]})

"""The options with which `check`, `snapshot`, `reduce`, `scenarios` and `fuzz` take a user's programs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.programs.options import CheckOptions
    from conformance.programs.selection import RefusedFile, Selection

args = click.option(
    "--arg",
    "args",
    multiple=True,
    metavar="NAME=VALUE",
    help="An argument for each flow with this parameter; repeat it for more. Default: made up from the type.",
)
sql = click.option(
    "--sql", type=options.FILE, help="SQL that makes and fills the stores' tables, such as what `pg_dump -s` writes."
)
flow = click.option("--flow", default="", metavar="NAME", help="Run only this flow. Default: every flow.")


def asked_for(pairs: tuple[str, ...], sql_file: Path | None, flow_name: str) -> "CheckOptions":
    from conformance.programs.options import CheckOptions, read_schema
    from conformance.programs.world.arguments import given
    from conformance.programs.world.schema import Schema

    return CheckOptions(given(pairs), read_schema(sql_file) if sql_file else Schema(), flow_name)


def repeated(flags: Mapping[str, Iterable[object]]) -> list[str]:
    """Those that were given, for the command that repeats a run."""
    return [f"{flag}={value}" for flag, values in flags.items() for value in values if value]


def tell_refusals(ui: Ui, refused: "list[RefusedFile]") -> None:
    for each in refused:
        ui.error(f"{'SLIP' if each.blocker == 'slip' else 'REFUSED'}  {each.message}")


def take_one(path: Path, target: "Target", asked: "CheckOptions") -> "Selection":
    """For a command that has one file, whose refusal is then an `InputError`."""
    from conformance.programs.intake import take_programs

    selection = take_programs([path], target, asked)
    for refused in selection.refused:
        raise InputError(refused.message, blocker=refused.blocker)
    return selection

from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.jobs.suite import Plan
    from conformance.programs.selection import Selection


@command(workflow=True)
@options.runtime_options
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@click.option(
    "--arg",
    "args",
    multiple=True,
    metavar="NAME=VALUE",
    help="An argument for each flow with this parameter; repeat it for more. Default: made up from the type.",
)
@click.option("--sql", type=options.FILE, help="A file of SQL that makes and fills the stores' tables.")
@click.option("--flow", default="", metavar="NAME", help="Run only this flow. Default: every flow.")
@options.workers
@options.out
@options.dry_run
def check(
    ui: Ui,
    target: "Target",
    paths: tuple[Path, ...],
    args: tuple[str, ...],
    sql: Path | None,
    flow: str,
    workers: int | None,
    out: Path | None,
    dry_run: bool,
) -> Ending:
    """Say whether your flows do the same in every mode, or run case files again.

    Each PATH is an .axon file or a folder. Every store and tool is pointed at ours, and a program that could
    still reach a real service is refused.
    """
    from dataclasses import asdict

    from conformance.cli.running import run_and_report
    from conformance.jobs.suite import Plan
    from conformance.programs.options import CheckOptions
    from conformance.programs.results.summary import comparison
    from conformance.programs.selection import read_sql, take_programs
    from conformance.programs.world.arguments import given

    asked = CheckOptions(given(args), read_sql(sql) if sql else "", flow)
    selection = take_programs(paths, target, asked)
    if selection.programs and len(target.modes) < 2:
        raise InputError("A program is checked by comparing modes, and --mode names only one.", "Add another.")
    for refused in selection.refused:
        ui.error(f"REFUSED  {refused.message}")
    refusals = {"refused": list(map(asdict, selection.refused))}
    if not selection.cases:
        return Ending({"status": "incomplete", "cases": 0, "stages": [asdict(selection.stage)]} | refusals, 2)
    flags = options.runtime_flags(target)
    own_flags = [f"--arg={pair}" for pair in args]
    if sql:
        own_flags.append(f"--sql={sql}")
    if flow:
        own_flags.append(f"--flow={flow}")
    plan = Plan(
        "check",
        target,
        selection.cases,
        workers=workers,
        command=("check", *flags, *options.mode_flags(target), *own_flags, *map(click.format_filename, paths)),
        runtime_flags=flags,
        dry_run=dry_run,
        control=any(case.plain for case in selection.cases),
        identity=selection.identity,
        stages=(selection.stage,),
        review=comparison,
    )
    if dry_run:
        ending = run_and_report(ui, plan, out)
        broken = any(s["blockers"] for s in ending.data["stages"] if s["name"] != selection.stage.name)
        return Ending(ending.data | refusals, 2 if selection.refused and not broken else ending.code)
    return _run(ui, plan, selection, _apart(out, list(selection.files.values())))


def _apart(out: Path | None, files: list[Path]) -> Path | None:
    """A run clears its folder of the last one's witnesses, which may be the very files to replay."""

    def holds(folder: Path) -> bool:
        return any(file.resolve().is_relative_to((folder / "findings").resolve()) for file in files)

    if out and holds(out):
        raise InputError(f"{out}: this run would replace the witnesses that it replays.", "Give another --out.")
    folder = Path("out", "check")
    while holds(folder):
        folder = folder.with_name(f"{folder.name}-again")
    return out or (None if folder.name == "check" else folder)


def _run(ui: Ui, plan: "Plan", selection: "Selection", out: Path | None) -> Ending:
    from conformance.cli.running import open_out, present
    from conformance.jobs.publishing import publish
    from conformance.jobs.suite import run_suite
    from conformance.programs.results.summary import CheckSummary

    with open_out(out, plan.job) as folder:
        summary = CheckSummary(run_suite(plan, folder, ui), selection=selection)
        publish(summary, folder)
        for refused in summary.refused[len(selection.refused) :]:
            ui.error(f"REFUSED  {refused.message}")
        ui.show(summary.lines())
        return present(ui, summary, folder.path)

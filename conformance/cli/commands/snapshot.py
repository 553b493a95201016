from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import diffing, editions, options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.jobs.snapshots import Update


@command(workflow=True)
@options.runtime_options
@options.keyword
@options.cases
@options.workers
@editions.option
@click.option(
    "--snapshots",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="snapshots",
    show_default=True,
    metavar="DIR",
    help="The folder of snapshots, one file for each case.",
)
@click.option("--update", is_flag=True, help="Write the snapshots that differ, and remove those whose case is gone.")
@diffing.form
@diffing.whole
@options.out
@click.option("--resume", is_flag=True, help="Finish the run in --out, keeping the results that it has.")
@options.dry_run
def snapshot(
    ui: Ui,
    target: "Target",
    expression: str,
    folders: tuple[Path, ...],
    workers: int | None,
    edition: int | None,
    folder: Path,
    update: bool,
    form: str,
    whole: bool,
    out: Path | None,
    resume: bool,
    dry_run: bool,
) -> Ending:
    """Compare a runtime's behaviour, right or wrong, with its snapshots, or record it.

    Exit 1 if a snapshot differs, is missing or has no case. A runtime that is down, or that crashes on a
    case, never replaces a snapshot.
    """
    from conformance.cli.running import open_out, run_and_report
    from conformance.corpus.reader import case_files, read_cases
    from conformance.jobs.editions import cases_of, choose_edition
    from conformance.jobs.loop import RESUME, Plan
    from conformance.jobs.publishing import publish
    from conformance.jobs.snapshots import compare_snapshots, read_stored, update_snapshots
    from conformance.jobs.suite import run_suite
    from conformance.model.run import Stage
    from conformance.report.summary import Summary

    cases = read_cases(folders, expression)
    stored = read_stored(folder, cases, set(case_files(folders)))
    editions_stored = editions.of_run_to_resume(out, "snapshot") if resume else {}
    if stored.edition and not editions_stored:
        editions_stored = {str(folder): stored.edition}
    edition = choose_edition(edition, editions_stored, ui.note)
    plan = Plan(
        "snapshot",
        target,
        cases_of(edition, cases),
        edition=edition,
        workers=workers,
        runtime_flags=options.runtime_flags(target),
        resume=resume,
        way_on=RESUME,
        dry_run=dry_run,
        recheck=False,
    )
    if dry_run:
        return run_and_report(ui, plan, out)
    with open_out(out, plan.job) as opened:
        summary = Summary(run_suite(plan, opened, ui))
        publish(summary, opened)
    found = compare_snapshots(stored, summary.run)
    last = Stage("snapshots", "blocked", ("run_incomplete",)) if found.faults else Stage("snapshots", "completed")
    data = found.data() | {"stages": [asdict(stage) for stage in (*summary.stages, last)]}
    if found.faults or not update:
        diffing.print_diff(ui, found, data, form, whole=whole)
        if found.faults or found.differs:
            ui.note("No snapshot was touched." if found.faults else "To accept this, run again with --update.")
        return Ending(data, found.exit_code)
    done = update_snapshots(stored, summary.run)
    data |= {"status": "changed" if done.kept else "updated", "update": asdict(done)}
    if found.causes or form != "text":
        diffing.print_diff(ui, found, data, form, whole=whole)
    _tell(ui, folder, done)
    return Ending(data, int(bool(done.kept)))


def _tell(ui: Ui, folder: Path, done: "Update") -> None:
    from conformance.report.text import count

    ui.end()
    ui.note(f"{folder}: {count(len(done.written), 'snapshot')} written, {len(done.removed)} removed.")
    if done.kept:
        ui.error(
            f"The runtime gave no answer on {count(len(done.kept), 'case')}, whose snapshots were kept: "
            f"{', '.join(done.kept[:10])}. To record the silence itself, remove the file and update again."
        )

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import diffing, editions, options, programs
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.jobs.snapshots import Update
    from conformance.programs.snapshotting import Objections, SnapshotSelection
    from conformance.report.summary import Summary


@command(workflow=True)
@options.runtime_options
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@programs.args
@programs.sql
@programs.flow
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
    paths: tuple[Path, ...],
    args: tuple[str, ...],
    sql: Path | None,
    flow: str,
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
    """Compare what a runtime does, right or wrong, with its snapshots, or record it.

    With a PATH or --cases, that is on your own programs, scenarios and cases, taken as `check` takes them. Exit 1 if
    a snapshot differs, is missing or has no case. A runtime that is down, or that crashes on a case, never replaces a
    snapshot, and nor does a case with a slip or a scenario that misses.
    """
    from conformance.cli.running import open_out, run_and_report
    from conformance.jobs.editions import cases_of, choose_edition
    from conformance.jobs.loop import RESUME, Plan
    from conformance.jobs.publishing import publish
    from conformance.jobs.suite import run_suite
    from conformance.programs.snapshotting import take_for_snapshots
    from conformance.report.summary import Summary

    if paths or folders:
        asked = programs.asked_for(args, sql, flow)
        taken = take_for_snapshots((*paths, *folders), target, asked, expression, folder, update=update)
    elif args or sql or flow:
        raise InputError("--arg, --sql and --flow are for your own programs.", "Give a PATH, or leave them out.")
    else:
        taken = _corpus(expression, folder)
    programs.tell_refusals(ui, taken.selection.refused)
    if taken.first_release:
        ui.note("Some snapshots are of version 0.1.0, and hold no system prompt. To move on, give --update.")
    if not taken.cases:
        return _nothing_runs(ui, taken, form, update=update)

    editions_stored = editions.of_run_to_resume(out, "snapshot") if resume else {}
    if taken.stored.edition and not editions_stored:
        editions_stored = {str(folder): taken.stored.edition}
    edition = choose_edition(edition, editions_stored, target.runner, ui.note)
    target = taken.selection.target_for(target)
    plan = Plan(
        "snapshot",
        target,
        cases_of(edition, taken.cases),
        edition=edition,
        workers=workers,
        runtime_flags=options.runtime_flags(target),
        resume=resume,
        way_on=RESUME,
        dry_run=dry_run,
        control=any(case.plain for case in taken.cases),
        recheck=False,
        identity=taken.selection.identity,
    )
    if dry_run:
        ending = run_and_report(ui, plan, out)
        return Ending(ending.data, ending.code or _refusal_code(taken, update=update))
    with open_out(out, plan.job) as opened:
        summary = Summary(run_suite(plan, opened, ui))
        publish(summary, opened)
    return _settle(ui, target, taken, summary, form, whole=whole, update=update)


def _corpus(expression: str, folder: Path) -> "SnapshotSelection":
    from conformance.corpus.reader import case_files, read_cases
    from conformance.jobs.snapshots import read_stored
    from conformance.programs.selection import Selection
    from conformance.programs.snapshotting import SnapshotSelection

    cases = read_cases((), expression)
    return SnapshotSelection(Selection(), cases, read_stored(folder, cases, set(case_files())))


def _refusal_code(taken: "SnapshotSelection", *, update: bool) -> int:
    codes = [1 if taken.used_to_run(refused) and not update else 2 for refused in taken.selection.refused]
    return max(codes, default=0)


def _nothing_runs(ui: Ui, taken: "SnapshotSelection", form: str, *, update: bool) -> Ending:
    from conformance.report.diff import Diff

    refused = taken.selection.refused
    found = Diff(f"{taken.stored.folder}/", "", 0, faults=tuple(each.message for each in refused), snapshots=True)
    data = found.data() | {"stages": [asdict(taken.selection.stage)], "refused": list(map(asdict, refused))}
    if form != "text":
        diffing.print_diff(ui, found, data, form, whole=True)
    return Ending(data, _refusal_code(taken, update=update))


def _settle(
    ui: Ui, target: "Target", taken: "SnapshotSelection", summary: "Summary", form: str, *, whole: bool, update: bool
) -> Ending:
    """Compare a finished run with the snapshots and, if that is asked for, update them."""
    from conformance.jobs.snapshots import compare_snapshots, update_snapshots
    from conformance.model.run import Stage

    found = compare_snapshots(taken.stored, taken.news_in(summary.run, target))
    is_incomplete = bool(found.faults)
    objections = taken.objections(summary.run)
    slips = [slip for each in objections.slips.values() for slip in each]
    changed = {case for group in found.causes for case in group.cases}
    # A slip in a case that has changed is most likely part of that change, and not a fault of the input.
    slip_codes = [1 if case in changed and not update else 2 for case in objections.slips]
    code = max(_refusal_code(taken, update=update), int(bool(objections.misses)), *slip_codes)

    last = Stage("snapshots", "blocked", ("run_incomplete",)) if is_incomplete else Stage("snapshots", "completed")
    if code and form != "text":
        # Whoever reads only the comment on a pull request has to see these too.
        refusals = tuple(each.message for each in (*taken.selection.refused, *slips))
        found = replace(found, faults=(*found.faults, *refusals), notes=(*found.notes, *objections.miss_notes()))
    data = found.data() | {
        "stages": [asdict(stage) for stage in (*summary.stages, last)],
        "refused": list(map(asdict, (*taken.selection.refused, *slips))),
        "misses": {case: list(map(asdict, each)) for case, each in objections.misses.items()},
    }
    if update and not is_incomplete:
        done = update_snapshots(taken.stored, objections.recordable(summary.run))
        code = max(code, int(bool(done.kept)))
        data |= {"status": "changed" if code else "updated", "update": asdict(done)}
        if found.causes or form != "text":
            diffing.print_diff(ui, found, data, form, whole=whole)
        _tell(ui, taken.stored.folder, done)
    else:
        if code and data["status"] == "unchanged":
            data["status"] = "changed" if code == 1 else "incomplete"
        diffing.print_diff(ui, found, data, form, whole=whole)
        if is_incomplete or (found.differs and not code):
            ui.note("No snapshot was touched." if is_incomplete else "To accept this, run again with --update.")
        code = 3 if is_incomplete else max(code, int(found.differs))
    _object(ui, objections)
    return Ending(data, code)


def _object(ui: Ui, objections: "Objections") -> None:
    from conformance.report.text import count

    for case, misses in objections.misses.items():
        ui.error(f"MISS  {case}")
        for miss in misses:
            ui.note("\n".join(f"  {line}" for line in miss.lines()))
    for slips in objections.slips.values():
        programs.tell_refusals(ui, slips)
    if objections.cases:
        ui.error(f"{count(len(objections.cases), 'case')} cannot be recorded until that is corrected.")


def _tell(ui: Ui, folder: Path, done: "Update") -> None:
    from conformance.report.text import count

    ui.end()
    ui.note(f"{folder}: {count(len(done.written), 'snapshot')} written, {len(done.removed)} removed.")
    if done.kept:
        ui.error(
            f"The runtime gave no answer on {count(len(done.kept), 'case')}, whose snapshots were kept: "
            f"{', '.join(done.kept[:10])}. To record the silence itself, remove the file and update again."
        )

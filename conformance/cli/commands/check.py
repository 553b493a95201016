from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options, programs, shortcuts
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.jobs.loop import Plan
    from conformance.programs.results.sieve import Sieve
    from conformance.programs.selection import Selection


@command(workflow=True)
@options.runtime_options
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@programs.args
@programs.sql
@programs.flow
@options.keyword
@click.option(
    "--baseline",
    metavar="FILE|shipped",
    help="Known bugs of the runtime, which then fail no program. `shipped` is the runner's own list for the release.",
)
@click.option(
    "--clause",
    "chosen",
    multiple=True,
    metavar="ID",
    help="Count only this clause, or a family such as `mode`; repeat it for more.",
)
@click.option("--skip-clause", "skipped", multiple=True, metavar="ID", help="Do not count this clause or family.")
@options.workers
@options.out
@shortcuts.last_failed
@shortcuts.fail_fast
@options.dry_run
def check(
    ui: Ui,
    target: "Target",
    paths: tuple[Path, ...],
    args: tuple[str, ...],
    sql: Path | None,
    flow: str,
    expression: str,
    baseline: str | None,
    chosen: tuple[str, ...],
    skipped: tuple[str, ...],
    workers: int | None,
    out: Path | None,
    last_failed: bool,
    fail_fast: bool,
    dry_run: bool,
) -> Ending:
    """Say whether your flows do what their scenarios expect, and the same in every mode; or run case files again.

    Each PATH is an .axon file or a folder. The scenarios of NAME.axon are in NAME.scenarios.toml. Every store and
    tool is pointed at ours, and a program that could still reach a real service is refused.
    """
    from dataclasses import asdict
    from functools import partial

    from conformance.cli.running import run_and_report
    from conformance.jobs import inner_loop
    from conformance.jobs.loop import Plan
    from conformance.model.run import Run
    from conformance.programs.intake import take_programs
    from conformance.programs.results.known import KnownFailures, chosen_baseline
    from conformance.programs.results.sieve import Sieve, skipped_clauses
    from conformance.programs.results.summary import needs_attention, review

    not_counted = skipped_clauses(chosen, skipped)
    selection = take_programs(paths, target, programs.asked_for(args, sql, flow))
    known = chosen_baseline(baseline, target, selection.identity, ui.note) if baseline else None
    sieve = Sieve(not_counted, KnownFailures(known))
    only_compared = [case for program in selection.programs for case in selection.cases_of(program) if not case.expect]
    if only_compared and len(target.modes) < 2:
        raise InputError("A program is checked by comparing modes, and --mode names only one.", "Add another.")
    programs.tell_refusals(ui, selection.refused)
    refusals = {"refused": list(map(asdict, selection.refused))}
    if not selection.cases:
        return Ending({"status": "incomplete", "cases": 0, "stages": [asdict(selection.stage)]} | refusals, 2)

    out = _apart(out, list(selection.files.values()))
    is_due = partial(needs_attention, selection, sieve)
    cases = selection.matching(expression)
    if last_failed:

        def failed_in(run: Run) -> list[str]:
            return [name for name, result in run.results.items() if is_due(result)]

        cases = inner_loop.due_again(cases, out or Path("out", "check"), failed_in, ui.note)
    target = selection.target_for(target)
    flags = options.runtime_flags(target)
    own_flags = {
        "--arg": args,
        "--sql": [sql],
        "--flow": [flow],
        "--baseline": [baseline],
        "--clause": chosen,
        "--skip-clause": skipped,
    }
    repeat = programs.repeated(own_flags)
    repeat += ["-k", expression] if expression else []
    plan = Plan(
        "check",
        target,
        cases,
        workers=workers,
        command=("check", *flags, *options.mode_flags(target), *repeat, *map(click.format_filename, paths)),
        runtime_flags=flags,
        dry_run=dry_run,
        ends_at=is_due if fail_fast else None,
        control=any(case.plain for case in cases),
        identity=selection.identity,
        stages=(selection.stage,),
        review=partial(review, selection),
    )
    if dry_run:
        ending = run_and_report(ui, plan, out)
        broken = any(s["blockers"] for s in ending.data["stages"] if s["name"] != selection.stage.name)
        return Ending(ending.data | refusals, 2 if selection.refused and not broken else ending.code)
    return _run(ui, plan, selection, sieve, out)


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


def _run(ui: Ui, plan: "Plan", selection: "Selection", sieve: "Sieve", out: Path | None) -> Ending:
    from conformance.cli.running import open_out
    from conformance.cli.server_environment import announce_environment
    from conformance.jobs.loop import run_job
    from conformance.jobs.publishing import publish
    from conformance.programs.job import BranchesByCase, CheckJob
    from conformance.programs.results.known import KnownFailures, shipped_baseline, words_to_look_up
    from conformance.programs.results.lines import file_lines, known_bug_lines, scenario_totals
    from conformance.programs.results.summary import CheckSummary
    from conformance.report.baseline import USED
    from conformance.report.baseline_update import render_baseline
    from conformance.report.terminal import closing_lines, report_lines

    announce_environment(ui, plan.target)
    with open_out(out, plan.job) as folder:
        branches: BranchesByCase = {}
        run = run_job(plan, folder, ui, lambda session: CheckJob(session, selection, branches))
        # A release's baseline is long, and is read only as far as there is something to look up.
        has_failed = any(map(sieve.fails, run.results.values()))
        words = words_to_look_up(run.results.values())
        shipped = shipped_baseline(plan.target, run.header.runtime, words) if has_failed else None
        summary = CheckSummary(
            sieve.sifted_run(run),
            logged=run,
            selection=selection,
            sieve=sieve,
            shipped=KnownFailures(shipped),
            branches=branches,
        )
        publish(summary, folder)
        if not_counted := sieve.as_baseline(run):
            folder.write(USED, render_baseline(not_counted))
    ui.show(file_lines(summary))
    ui.show(report_lines(summary, folder.path))
    ui.show(known_bug_lines(summary))
    programs.tell_refusals(ui, summary.refused[len(selection.refused) :])
    for gap in summary.gaps:
        ui.error(gap)
    if run.results:
        ui.show([*scenario_totals(summary), *closing_lines(summary, folder.path)])
    return Ending(summary.data(), summary.exit_code)

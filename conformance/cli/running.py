"""What the commands that run cases have in common: a folder, a run and its report."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from conformance.cli.commands.doctor import announce_environment
from conformance.cli.declaration import Ending
from conformance.cli.ui import Ui
from conformance.jobs.publishing import publish
from conformance.jobs.suite import Plan, run_suite
from conformance.model.run import Run
from conformance.report.baseline import compare, read_baseline
from conformance.report.folder import OutFolder
from conformance.report.summary import Summary
from conformance.report.terminal import closing_lines, report_lines, stage_faults
from conformance.system.scratch import Scratch


def open_out(out: Path | None, job: str) -> OutFolder:
    return OutFolder(out) if out else OutFolder.first_free(Path("out") / job)


def run_and_report(ui: Ui, plan: Plan, out: Path | None, baseline: Path | None = None) -> Ending:
    known = read_baseline(baseline) if baseline else None
    announce_environment(ui, plan.target)
    if plan.dry_run:
        return rehearse(ui, lambda folder: run_suite(plan, folder, ui))
    with open_out(out, plan.job) as folder:
        run = run_suite(plan, folder, ui)
        summary = Summary(run, compare(known, run) if known else None)
        publish(summary, folder)
        return present(ui, summary, folder.path)


def present(ui: Ui, summary: Summary, out: Path) -> Ending:
    ui.show(report_lines(summary, out))
    for fault in stage_faults(summary):
        ui.error(fault)
    if summary.run.results:
        if not summary.complete and not stage_faults(summary) and not summary.unjudged("error"):
            ui.error("No clause had anything to look at. Check the runner's modes and capabilities.")
        ui.show(closing_lines(summary, out))
    return Ending(summary.data(), summary.exit_code)


def rehearse(ui: Ui, job: Callable[[OutFolder], Run]) -> Ending:
    """A dry run, which leaves the folder of the last real run alone."""
    with closing(Scratch()) as scratch, OutFolder(scratch.path) as folder:
        summary = Summary(job(folder))
    for stage in summary.stages:
        ui.stage(stage)
    return Ending(summary.data(), 3 if any(stage.failed for stage in summary.stages) else 0)

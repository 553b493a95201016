"""What the commands that run cases have in common: a folder, a run and its report."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from conformance.cli.declaration import Ending
from conformance.cli.server_environment import announce_environment
from conformance.cli.ui import Ui
from conformance.jobs.loop import Plan
from conformance.jobs.publishing import publish
from conformance.jobs.suite import run_suite
from conformance.model.run import Run
from conformance.report.baseline import Baseline
from conformance.report.folder import OutFolder
from conformance.report.summary import Summary
from conformance.report.terminal import closing_lines, report_lines
from conformance.system.scratch import Scratch


def open_out(out: Path | None, job: str) -> OutFolder:
    return OutFolder(out) if out else OutFolder.first_free(Path("out") / job)


def run_and_report(ui: Ui, plan: Plan, out: Path | None, known: Baseline | None = None) -> Ending:
    announce_environment(ui, plan.target)
    if plan.dry_run:
        return rehearse(ui, lambda folder: run_suite(plan, folder, ui))
    with open_out(out, plan.job) as folder:
        run = run_suite(plan, folder, ui)
        summary = Summary(run, known)
        publish(summary, folder)
        return present(ui, summary, folder.path)


def present(ui: Ui, summary: Summary, out: Path) -> Ending:
    ui.show(report_lines(summary, out))
    for gap in summary.gaps:
        ui.error(gap)
    if summary.run.results:
        ui.show(closing_lines(summary, out))
    return Ending(summary.data(), summary.exit_code)


def rehearse(ui: Ui, job: Callable[[OutFolder], Run]) -> Ending:
    """A dry run, which leaves the folder of the last real run alone."""
    with closing(Scratch()) as scratch, OutFolder(scratch.path) as folder:
        summary = Summary(job(folder))
    for stage in summary.stages:
        ui.stage(stage)
    return Ending(summary.data(), 3 if any(stage.failed for stage in summary.stages) else 0)

from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui

if TYPE_CHECKING:
    from conformance.adapters import Target


@command(workflow=True)
@options.runtime_options
@click.argument("paths", nargs=-1, required=True, type=options.FILE, metavar="FILE.axon...")
@options.out
def check(ui: Ui, target: "Target", paths: tuple[Path, ...], out: Path | None) -> Ending:
    """Run case files again."""
    from conformance.cli.running import run_and_report
    from conformance.corpus.reader import read_case
    from conformance.jobs.suite import Plan

    cases = [read_case(path) for path in paths]
    flags = options.runtime_flags(target)
    return run_and_report(ui, Plan("check", target, cases, runtime_flags=flags), out)

from pathlib import Path

import click

from conformance.cli import diffing, options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui


@command()
@click.argument("old", type=options.PATH, metavar="OLD_DIR")
@click.argument("new", type=options.PATH, metavar="NEW_DIR")
@diffing.form
@diffing.whole
def diff(ui: Ui, old: Path, new: Path, form: str, whole: bool) -> Ending:
    """Show what changed between two runs, grouped by cause.

    Exit 1 on a regression, and 3 if either run is incomplete.
    """
    from conformance.report.diff import compare_runs
    from conformance.report.log import read_run

    found = compare_runs(read_run(old), read_run(new))
    diffing.print_diff(ui, found, found.data(), form, whole=whole)
    return Ending(found.data(), found.exit_code)

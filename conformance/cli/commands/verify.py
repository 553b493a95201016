from dataclasses import asdict
from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui

STYLES = {"ok": "", "failed": "red", "skipped": "dim", "undecided": "yellow"}


@command()
@click.argument("run", type=options.PATH, metavar="RUN_DIR")
def verify(ui: Ui, run: Path) -> Ending:
    """Judge a run's log again, and check that the log is whole and the certificate follows from it.

    This shows consistency. It is not a signature, and it does not say that the runtime passed.
    Exit 1 if anything was edited or cut short.
    """
    from conformance.report.verification import verify_run

    found = verify_run(run)
    ui.show((f"{check.state:<11}{check.name:<13}{check.detail}", STYLES[check.state]) for check in found.checks)
    if found.exit_code:
        ui.say(found.status, "bold red")
    else:
        ui.say(f"consistent, and the run's status is {found.run_status}. This is not a signature.", "bold")
    return Ending({"status": found.status, **asdict(found)}, found.exit_code)

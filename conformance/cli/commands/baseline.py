from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui


@command()
@click.argument("run", type=options.PATH, metavar="RUN_DIR")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def baseline(ui: Ui, run: Path, file: Path) -> Ending:
    """Write or update a file of known failures from a finished run.

    The reasons in it are kept, and so are the entries for cases and modes that the run did not judge.
    A run of another runtime is refused.
    """
    from conformance.files import write_text
    from conformance.model.errors import SetupError
    from conformance.report.baseline import Baseline, compare, read_baseline
    from conformance.report.baseline_update import render_baseline, require_same_runtime, updated
    from conformance.report.log import read_run
    from conformance.report.summary import Summary
    from conformance.report.text import count

    logged = read_run(run)
    if gaps := Summary(logged).gaps:
        raise SetupError(f"{run}: the run is incomplete.", gaps[0], blocker="run_incomplete")
    old = read_baseline(file) if file.exists() else Baseline(suite=logged.header.suite)
    require_same_runtime(old, logged, str(file))
    differences, new = compare(old, logged), updated(old, logged)
    write_text(file, render_baseline(new))
    counts = {
        "added": len(differences.new),
        "changed": len(differences.changed),
        "removed": len(differences.stale),
        "outdated": len(differences.outdated),
    }
    unexplained = sum(not known.reason for known in new.known)
    ui.say(f"{file}: {', '.join(f'{number} {what}' for what, number in counts.items())}.")
    if unexplained:
        ui.say(f"{count(unexplained, 'group')} without a reason yet.", "yellow")
    return Ending({"file": str(file), **counts, "groups": len(new.known), "without_reason": unexplained})

from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui

if TYPE_CHECKING:
    from conformance.adapters import Target

SKIP_THIS_COMMIT = 125
"""What `git bisect run` takes for a commit that cannot be tested."""

WORDS = {"recurs": ("RECURS", "bold red"), "gone": ("GONE", "bold green"), "unknown": ("UNKNOWN", "bold yellow")}


@command(workflow=True)
@options.runtime_options
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="WITNESS.axon|RUN_DIR...")
@click.option("--bisect", is_flag=True, help="Exit 125 in place of 3, as `git bisect run` expects.")
def replay(ui: Ui, target: "Target", paths: tuple[Path, ...], bisect: bool) -> Ending:
    """Say whether the bug that a witness was saved for is still there, whatever else fails on it.

    Exit 1 if any of the bugs recurs, 0 if all are gone, and 3 if that cannot be told.
    """
    from conformance.jobs.replaying import read_witnesses, replay_all
    from conformance.model import codec
    from conformance.report.fixlist.entries import end_of
    from conformance.report.fixlist.sides import comparison
    from conformance.report.terminal import labelled
    from conformance.triage.symptoms import what_happened

    witnesses = read_witnesses(paths)
    replays = replay_all(target, witnesses, ui)
    answers = []
    for witness in witnesses:
        replayed = replays[witness.path]
        word, style = WORDS[replayed.state]
        ui.show([(f"{word:<9}{witness.bug.clause}  {witness.path}", style)])
        if replayed.result and replayed.faults:
            failures = replayed.result.failures_of(replayed.faults[0])
            ui.show([(f"  {what_happened(replayed.result, replayed.faults[0])}", "")])
            ui.show(labelled(comparison(failures)))
        elif replayed.why_unknown:
            ui.show([(f"  {replayed.why_unknown}", "")])
        log = replayed.result.trial.log if replayed.result and replayed.state != "gone" else ""
        ui.show(labelled(end_of(log)))
        answer = {"witness": witness.path, "signature": codec.encode(witness.bug), "state": replayed.state}
        answers.append(answer | {"why_unknown": replayed.why_unknown, "log": log})

    states = {replayed.state for replayed in replays.values()}
    if "recurs" in states:
        status, code = "recurs", 1
    elif "unknown" in states:
        status, code = "unknown", SKIP_THIS_COMMIT if bisect else 3
    else:
        status, code = "gone", 0
    return Ending({"status": status, "witnesses": answers}, code)

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui

if TYPE_CHECKING:
    from conformance.triage.bisection import History

CELLS = {"recurs": "FAILS", "gone": "passes", "unknown": "?"}


@command(workflow=True)
@click.option(
    "--runner", default="axon-lang", show_default=True, metavar="NAME|PATH", help="How to drive the executables."
)
@click.argument("path", type=options.PATH, metavar="WITNESS.axon|RUN_DIR")
@click.argument("executables", nargs=-1, required=True, metavar="EXECUTABLE...")
def bisect(ui: Ui, runner: str, path: Path, executables: tuple[str, ...]) -> Ending:
    """Tell in which of several builds, given oldest first, each bug came and went.

    Findings that come and go together are shown as probably one bug. Exit 3 if no build could tell of any.
    """
    from conformance.adapters import Target
    from conformance.jobs.replaying import read_witnesses, replay_all
    from conformance.triage.bisection import History, moving_together

    witnesses = read_witnesses([path])
    by_build = []
    for number, executable in enumerate(executables, 1):
        replays = replay_all(Target(runner, executable), witnesses, ui)
        reasons = {replayed.why_unknown for replayed in replays.values()}
        ui.note(f"{number}: {executable}" + (f": {min(reasons)}" if len(reasons) == 1 and min(reasons) else ""))
        by_build.append(replays)

    histories = []
    for witness in witnesses:
        states = tuple(replays[witness.path].state for replays in by_build)
        histories.append(History(witness.path, executables, states))
    together = moving_together(histories)
    ui.show(_lines(histories, together))

    data = {
        "executables": list(executables),
        "findings": [_data(history) for history in histories],
        "together": [[history.witness for history in group] for group in together],
    }
    if len(histories) == 1:
        data |= _data(histories[0])
    could_tell = any(state != "unknown" for history in histories for state in history.states)
    return Ending(data, 0 if could_tell else 3)


def _data(history: "History") -> dict[str, Any]:
    return {
        "witness": history.witness,
        "states": list(history.states),
        "first_failing": history.first_failing,
        "first_fixed": history.first_fixed,
    }


def _story(history: "History") -> str:
    if history.first_failing is None:
        return "no build shows it"
    known_before = "gone" in history.states[: history.states.index("recurs")]
    came = f"came with {history.first_failing}" if known_before else f"was there by {history.first_failing}"
    if history.first_fixed is None:
        return f"{came}, and no later build is known to lack it"
    is_back = "recurs" in history.states[history.builds.index(history.first_fixed) :]
    return f"{came}, went with {history.first_fixed}" + (", and came back" if is_back else "")


def _lines(histories: Sequence["History"], together: list[list["History"]]) -> Iterator[tuple[str, str]]:
    numbers = "".join(f"{number:<8}" for number in range(1, len(histories[0].builds) + 1))
    alone = [history for history in histories if not any(history in group for group in together)]
    for group in together:
        yield f"Probably one bug, in {len(group)} findings: it {_story(group[0])}.", "bold"
        yield numbers, "dim"
        yield from ((_row(history), "") for history in group)
        yield "", ""
    if alone:
        yield numbers, "dim"
    for history in alone:
        yield f"{_row(history)}: {_story(history)}", ""


def _row(history: "History") -> str:
    return "".join(f"{CELLS[state]:<8}" for state in history.states) + history.witness

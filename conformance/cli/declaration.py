"""How a command is declared, and what all commands share: `--json`, errors and exit codes."""

import functools
import gc
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from conformance import __version__
from conformance.cli.ui import Ui
from conformance.jobs.interrupts import catch_signals
from conformance.model.errors import ConformanceError, Unavailable
from conformance.system.startup import lighten_imports


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="axon-conformance")
def main() -> None:
    """Conformance suite and fuzzer for runtimes of the AXON language.

    Exit codes: 0 all held; 1 a violation; 2 wrong usage or a bad input file; 3 could not run or finish.
    """


@dataclass(frozen=True)
class Ending:
    """What a command returns: what `--json` prints, and the exit code."""

    data: Any
    code: int = 0


class Command(click.Command):
    level = "primitive"


def command(*, workflow: bool = False) -> Callable[[Callable[..., Ending]], click.Command]:
    """Declare a command. Its function takes a `Ui` first, and its parameters by name."""

    def declare(function: Callable[..., Ending]) -> click.Command:
        @functools.wraps(function)
        def invoke(as_json: bool, **parameters: Any) -> None:
            catch_signals()
            lighten_imports()
            with Ui(quiet=as_json) as ui:
                ending = _guarded(ui, lambda: function(ui, **parameters))
            if as_json:
                click.echo(json.dumps(ending.data, indent=2))
            # The collector's last passes over a run's results would take a third of a second.
            gc.freeze()
            raise SystemExit(ending.code)

        declared: Command = click.command(cls=Command)(invoke)
        main.add_command(declared)
        declared.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print the outcome as JSON."))
        declared.level = "workflow" if workflow else "primitive"
        return declared

    return declare


def _guarded(ui: Ui, call: Callable[[], Ending]) -> Ending:
    try:
        return call()
    except KeyboardInterrupt:
        error = ConformanceError("Interrupted.", blocker="interrupted")
    except ConformanceError as caught:
        error = caught
    except BrokenPipeError:
        raise
    except OSError as caught:
        place = f"{caught.filename}: " if caught.filename else ""
        error = Unavailable(f"{place}{caught.strerror or caught}.", "Mend that and run again.", blocker="system_error")
    ui.error(str(error))
    stage = {
        "name": "input" if error.exit_code == 2 else "setup",
        "state": "unavailable" if isinstance(error, Unavailable) else "blocked",
        "blockers": [error.blocker],
        "detail": str(error),
    }
    return Ending({"status": "incomplete", "error": str(error), "stages": [stage]}, error.exit_code)

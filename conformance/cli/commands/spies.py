from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Manifest, Target
    from conformance.model.case import Case
    from conformance.model.observation import Call
    from conformance.repro.standing import StandingWorld

KEYS = "Enter shows the rows and starts the world afresh. `hold` keeps calls waiting until `go`. Ctrl-C ends it."


@command(workflow=True)
@options.runtime_options
@click.argument("path", type=options.FILE, metavar="CASE.axon")
@click.option("--port", type=click.IntRange(1, 65535), help="Where your runtime is to listen. Default: a free port.")
@click.option(
    "--world",
    "which",
    type=click.Choice(["written", "calm", "twin"]),
    default="written",
    show_default=True,
    help="The case as it is written; without its deliveries, long texts and passing faults; or its twin.",
)
def spies(ui: Ui, target: "Target", path: Path, port: int | None, which: str) -> Ending:
    """Keep a case's spies and tables up, for a runtime that you start yourself, as under a debugger.

    It prints the environment and the requests to send, and then each call as it arrives. It runs until Ctrl-C,
    and exits 0.
    """
    import threading
    from contextlib import closing, suppress

    from conformance.adapters.manifest import load_manifest
    from conformance.jobs.replaying import Witness, in_their_modes
    from conformance.model import codec
    from conformance.repro.standing import StandingWorld, call_line

    if target.url:
        raise InputError("`spies` is for a runtime that you start with its environment.", "Leave out --url.")
    manifest = load_manifest(target.runner)
    case = _chosen_world(path, which, manifest)
    if case.signature:
        target = in_their_modes(target, [Witness(str(path), case, case.signature)])
    # With --json, standard output has to wait for the end.
    say = ui.note if ui.quiet else ui.say
    calls: list[Call] = []
    printing = threading.Lock()

    def arrived(call: "Call") -> None:
        with printing:
            calls.append(call)
            say(call_line(call))

    with closing(StandingWorld(case, manifest, target, _model_port(manifest, target), arrived)) as world:
        with suppress(KeyboardInterrupt):
            _instruct(world, manifest, target, port, say)
            _obey(world, say)
        rows = _show_rows(world, say)
    return Ending({"environment": world.shown_environment, "calls": list(map(codec.encode, calls)), "rows": rows})


def _chosen_world(path: Path, which: str, manifest: "Manifest") -> "Case":
    from conformance.bench.variants import renamed, twin_of, worded
    from conformance.corpus.reader import read_case

    case = worded(renamed(read_case(path), manifest.fields.confidence), manifest.replies)
    if which != "twin":
        return case.calm if which == "calm" else case
    twin = twin_of(case.calm)
    if twin is None:
        raise InputError(f"{path}: has no twin.", "Leave out --world twin.")
    return twin


def _model_port(manifest: "Manifest", target: "Target") -> int | None:
    """Only the executable can say whether it is a release that calls the model on a fixed port."""
    from conformance.adapters import releases
    from conformance.adapters.executable import Executable

    version = manifest.releases.newest or manifest.releases.fixed_model_port_before or "0"
    if target.binary and manifest.releases.fixed_model_port_before:
        version = Executable(manifest, target.binary).release().version
    return releases.model_port(manifest, version, target.modes)


def _instruct(
    world: "StandingWorld", manifest: "Manifest", target: "Target", port: int | None, say: Callable[..., None]
) -> None:
    import shlex

    from conformance.bench.player import program_of
    from conformance.model.values import canonical
    from conformance.repro.standing import Instructions
    from conformance.system.scratch import free_port

    case = world.case
    say("The runtime needs this environment:", "bold")
    for name, value in world.shown_environment.items():
        say(f"  {name}={shlex.quote(value)}")
    if manifest.adapter == "http":
        runtime = [target.binary] if target.binary else list(map(manifest.expand, manifest.command))
        for step in Instructions(world, runtime or ["EXECUTABLE"], port or free_port(), target.modes).steps():
            say(step.about, "bold")
            if step.command:
                say(f"  {step.command}")
    else:
        program = program_of(case)
        say(f"`{shlex.join(world.starter())} COMMAND` starts it so. Only your adapter knows its requests.", "bold")
        say(f"  Deploy {world.saved('program.axon', program.source)}")
        say(f"  Run {program.flow} with the arguments in {world.saved('arguments.json', canonical(program.args))}")
    for aspect, value in (case.golden or {}).items():
        say(f"Expected {aspect}: {canonical(value)}")
    if any(script.until_token for script in (*case.model, *case.tools)):
        say("The spies cannot see what your client receives, so no answer waits for a token.", "yellow")
    say(KEYS, "bold")


def _obey(world: "StandingWorld", say: Callable[..., None]) -> None:
    import sys
    import time
    from contextlib import suppress

    from conformance.jobs.interrupts import raise_if_interrupted

    with suppress(OSError):
        for line in sys.stdin.buffer if sys.stdin else ():
            match line.strip():
                case b"":
                    _show_rows(world, say)
                    world.reset()
                    say("The world is as at its start.", "dim")
                case b"hold":
                    world.hold()
                    say("Calls wait until `go`.", "dim")
                case b"go":
                    world.let_go()
                    say("Calls are answered.", "dim")
                case _:
                    say(KEYS)
    # With no input, as in the background, only a signal ends it.
    while True:
        raise_if_interrupted()
        time.sleep(1)


def _show_rows(world: "StandingWorld", say: Callable[..., None]) -> object:
    from conformance.model.values import canonical

    rows = world.rows()
    for table, held in rows.items():
        say(f"rows of {table}  {canonical(held)}")
    return rows

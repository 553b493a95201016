from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui


@command(workflow=True)
@click.argument("path", type=options.FILE, metavar="WITNESS.axon")
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Where to write the files.")
@click.option(
    "--runner",
    metavar="NAME|PATH",
    help="The runner whose settings the script follows. Default: the built-in one that found the bug, or axon-lang.",
)
def repro(ui: Ui, path: Path, out: Path, runner: str | None) -> Ending:
    """Turn a witness into a script that needs only Python, to attach to a bug report.

    `python DIR/repro.py EXECUTABLE` starts the runtime and small mocks, sends the requests, and prints what each
    mode did beside what was expected. For a program with tables it also needs psql and a PostgreSQL server.
    """
    import shlex

    from conformance.adapters import Target
    from conformance.adapters.manifest import built_in, load_manifest
    from conformance.jobs.replaying import in_their_modes, read_witnesses
    from conformance.report.folder import OutFolder
    from conformance.repro.plan import SCRIPT, repro_files

    (witness,) = read_witnesses([path])
    finder = witness.case.found_on
    manifest = load_manifest(runner or (finder if finder.partition(":")[0] in built_in() else "axon-lang"))
    modes = tuple(mode for mode in in_their_modes(Target(), [witness]).modes if mode in manifest.modes)
    files = repro_files(witness.case, witness.bug, manifest, modes)
    with OutFolder(out) as folder:
        folder.require_free(*files)
        folder.remove(*(name for name in folder.ours() if name.startswith("program-")))
        for name, text in files.items():
            folder.write(name, text)

    words = ["python", str(out / SCRIPT), "EXECUTABLE"]
    if witness.case.uses_database and manifest.database == "postgresql":
        words += ["--database-url", "postgresql://USER:PASSWORD@HOST/postgres"]
    ui.say(f"Wrote {', '.join(files)} to {out}. To run it:\n  {shlex.join(words)}")
    return Ending({"files": [str(out / name) for name in files], "modes": list(modes), "command": words})

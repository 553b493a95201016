from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui


@command()
@click.argument("finding", type=options.FILE)
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path("cases/fuzzed"),
    show_default=True,
    metavar="DIR",
    help="The folder of cases to add it to.",
)
@click.option("--name", help="The new file's name, without .axon. Default: the finding's.")
@click.option("--about", help="Why the case exists, in place of the finding's own words.")
@click.option("--basis", help="The sentence of a law or of the manual that demands the golden.")
def promote(ui: Ui, finding: Path, folder: Path, name: str | None, about: str | None, basis: str | None) -> Ending:
    """Turn a fuzz finding into a corpus case, with a golden from the reference runtime."""
    import re
    from dataclasses import replace

    from conformance.corpus.reader import is_program, read_case
    from conformance.corpus.writer import render_case
    from conformance.files import change_files
    from conformance.fuzz.promotion import promoted
    from conformance.goldens import files
    from conformance.goldens.store import golden_path
    from conformance.model.errors import InputError

    name = finding.stem if name is None else name
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f'"{name}" cannot name a case.', "Give --name with letters, digits, dots and dashes.")
    path = folder / f"{name}.axon"
    for taken in filter(Path.exists, (path, golden_path(path))):
        raise InputError(f"{taken}: exists already.", "Give another --name.")
    case = read_case(finding, name)
    neighbours = [read_case(other) for other in sorted(folder.glob("*")) if is_program(other)]
    case = promoted(replace(case, about=about or case.about, basis=basis or case.basis), neighbours)
    written = {path: render_case(case, golden=False)}
    if case.golden is not None:
        written[golden_path(path)] = files.serialize(case.golden)
    change_files(written)
    ui.show((f"wrote {each}", "") for each in written)
    return Ending({"case": name, "clause": case.clause, "written": list(map(str, written))})

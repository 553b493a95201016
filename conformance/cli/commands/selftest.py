from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui


@command()
@click.option(
    "-k",
    "expression",
    default="",
    metavar="EXPR",
    help="Only the mutants and variations whose kind, name or first clause matches, as with pytest's -k.",
)
@options.cases
@options.workers
@click.option("--exhaustive", is_flag=True, help="Also run the cases that never reach what a subject overrides.")
@click.option(
    "--quick",
    is_flag=True,
    help="Run several variations as one runtime, and let a mutant go once it is killed and its own cases have run.",
)
@click.option("--list", "listed", is_flag=True, help="Name the mutants and variations, and run none.")
def selftest(
    ui: Ui, expression: str, folders: tuple[Path, ...], workers: int | None, exhaustive: bool, quick: bool, listed: bool
) -> Ending:
    """Prove that the corpus catches every seeded fault and accuses no legal runtime.

    Exits 1 if a mutant survives or trips a clause that it does not declare, if a must or should clause
    kills no mutant, or if a variation is not certified.
    """
    from conformance.corpus.reader import read_cases, require_goldens
    from conformance.model import codec
    from conformance.selftest.subjects import subjects
    from conformance.selftest.terminal import listing, report

    chosen = subjects(expression)
    if listed:
        ui.show(listing(chosen))
        return Ending([codec.encode(subject) for subject in chosen])
    from conformance.selftest.job import default_workers, run_selftest

    cases = read_cases(folders)
    require_goldens(cases)
    workers = workers or default_workers()
    matrix = run_selftest(chosen, cases, ui, whole=not expression, workers=workers, exhaustive=exhaustive, quick=quick)
    ui.show(report(matrix))
    return Ending(matrix.data(), matrix.exit_code)

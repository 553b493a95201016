"""Writes every derived file of the checkout: `python -m conformance.cli.docs [--check]`.

It is no command of the product, since it needs the checkout. It lies here because it needs the commands.
"""

import json
from pathlib import Path
from typing import Final

import click

from conformance import shipped
from conformance.adapters.stdio_messages import schema
from conformance.catalogue.clauses import render_clauses
from conformance.catalogue.commands import read_commands
from conformance.catalogue.confirmation import contested_file, read_record
from conformance.catalogue.formats import as_markdown, render_skill
from conformance.cli import main
from conformance.cli.options import FOLDER
from conformance.corpus.reader import read_cases
from conformance.files import write_text
from conformance.model.errors import ConformanceError
from conformance.reference.mutants import MUTANTS

RECORD: Final = "tests/data/axon-lang-4.5.0/results.jsonl.gz"


def derived(root: Path) -> dict[str, str]:
    """The text of each derived file, by its path below the checkout."""
    commands = read_commands(main)
    record = read_record(root / RECORD) if (root / RECORD).exists() else None
    mutants = {name: mutant.clauses for name, mutant in MUTANTS.items()}
    cases = read_cases([root / "cases"])
    return {
        "conformance/report/fixlist/contested.json": contested_file(cases, record),
        "docs/commands.md": as_markdown(commands),
        "docs/clauses.md": render_clauses(cases, mutants, record),
        "docs/adapter-protocol.schema.json": json.dumps(schema(), indent=2) + "\n",
        "skill/SKILL.md": render_skill(commands),
    }


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file differs.")
@click.option("--root", type=FOLDER, default=shipped.PACKAGE.parent, help="The checkout.")
def docs(check: bool, root: Path) -> None:
    """Write the files that are derived from the commands, the clauses, the cases and the protocol's types."""
    try:
        stale = {name: text for name, text in derived(root).items() if not _holds(root / name, text)}
        for name, text in stale.items():
            if not check:
                write_text(root / name, text)
            click.echo(f"{'out of date:' if check else 'wrote'} {name}")
    except ConformanceError as error:
        click.echo(str(error), err=True)
        raise SystemExit(error.exit_code) from None
    if check and stale:
        click.echo("Run `make docs` and commit what it writes.", err=True)
        raise SystemExit(1)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


if __name__ == "__main__":
    docs()

from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError


@command()
@click.argument("folder", type=options.FOLDER, default="out/fuzz", metavar="[FUZZ_DIR]")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    show_default=True,
    help="Markdown always fits the text of an issue.",
)
@click.option("--mute", metavar="NAME", help="Accept this bug, so that its return fails no night. Needs --reason.")
@click.option("--reason", default="", metavar="TEXT", help="Why the bug is muted.")
@click.option("--unmute", metavar="NAME", help="Undo --mute.")
def ledger(ui: Ui, folder: Path, form: str, mute: str | None, reason: str, unmute: str | None) -> Ending:
    """List the bugs that the campaigns in a folder have found: open, back again, muted or fixed."""
    from dataclasses import replace

    from conformance.fuzz.campaign.earlier import current_ledger
    from conformance.report.folder import LEDGER, OutFolder
    from conformance.report.ledger_views import ledger_lines, ledger_markdown

    if bool(mute) != bool(reason.strip()):
        raise InputError("--mute and --reason go together.", 'Write --mute NAME --reason "why it can wait".')
    book = current_ledger(folder)
    if not book.entries and not (folder / LEDGER).exists():
        raise InputError(f"{folder}: no campaign has run here.", "Give the --out folder of `fuzz`.")
    if mute or unmute:
        # The lock keeps a campaign that is under way from writing over the change.
        with OutFolder(folder) as out:
            book = current_ledger(folder)
            for name, because in ((mute, reason), (unmute, "")):
                if name:
                    found = book.find(name)
                    book.entries[found] = replace(book.entries[found], muted_because=because)
            out.write(LEDGER, book.text())

    if form == "text":
        ui.show(ledger_lines(book))
    elif not ui.quiet:
        click.echo(ledger_markdown(book).encode(), nl=False)
    return Ending({"bugs": book.data()})

"""What `diff` and `snapshot` share: the forms in which they print what changed."""

import json
from typing import TYPE_CHECKING, Any

import click

from conformance.cli.ui import Ui

if TYPE_CHECKING:
    from conformance.report.diff import Diff

form = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
    help="Markdown always fits a pull-request comment; JSON leaves nothing out.",
)
whole = click.option("--all", "whole", is_flag=True, help="In text, show every cause and case, not just one screen.")


def print_diff(ui: Ui, diff: "Diff", data: Any, form: str, *, whole: bool) -> None:
    from conformance.report.diff.views import markdown, terminal_lines

    if form == "text":
        ui.show(terminal_lines(diff, whole=whole))
    elif not ui.quiet:
        ui.end()
        # As bytes, since the output is a UTF-8 file whatever the locale.
        click.echo((markdown(diff) if form == "markdown" else json.dumps(data, indent=2) + "\n").encode(), nl=False)

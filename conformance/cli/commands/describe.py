import json

import click

from conformance.cli.declaration import Ending, command, main
from conformance.cli.ui import Ui


@command()
@click.option(
    "--format",
    "shape",
    type=click.Choice(["json", "markdown", "openai", "anthropic"]),
    default="json",
    show_default=True,
    help="`openai` and `anthropic` give a tool definition for each command.",
)
def describe(ui: Ui, shape: str) -> Ending:
    """Print the catalogue of commands and clauses, for people or for a model."""
    from conformance.catalogue import formats
    from conformance.catalogue.commands import read_commands

    commands = read_commands(main)
    if shape == "markdown":
        text = formats.as_markdown(commands)
        data: object = {"markdown": text}
    else:
        data = {"json": formats.as_json, "openai": formats.as_openai, "anthropic": formats.as_anthropic}[shape](
            commands
        )
        text = json.dumps(data, indent=2) + "\n"
    if not ui.quiet:
        # A document of our own, which has to come out byte for byte.
        click.echo(text.encode(), nl=False)
    return Ending(data)

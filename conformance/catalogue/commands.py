"""The one read model of the commands. Nothing in it is registered or counted by hand."""

import inspect
from dataclasses import dataclass
from typing import Final

import click

from conformance.model.values import Json

PROGRAM: Final = "axon-conformance"

_TYPES: Final = (
    (click.types.BoolParamType, "boolean"),
    (click.types.IntParamType, "integer"),
    (click.types.FloatParamType, "number"),
    (click.Path, "path"),
)


@dataclass(frozen=True)
class Parameter:
    name: str
    flags: tuple[str, ...]
    """Empty for a positional argument."""
    usage: str
    type: str
    help: str
    required: bool
    multiple: bool
    choices: tuple[str, ...]
    default: Json
    minimum: float | None
    maximum: float | None
    environment: str | None


@dataclass(frozen=True)
class Command:
    name: str
    level: str
    summary: str
    help: str
    usage: str
    parameters: tuple[Parameter, ...]


def read_commands(group: click.Group) -> list[Command]:
    """The workflows, then the primitives, each by name."""
    commands = [_command(name, command) for name, command in group.commands.items() if not command.hidden]
    return sorted(commands, key=lambda command: (command.level != "workflow", command.name))


def _command(name: str, command: click.Command) -> Command:
    context = click.Context(command, info_name=name)
    paragraphs = [_paragraph(text) for text in inspect.cleandoc(command.help or "").split("\n\n")]
    shown = (parameter for parameter in command.params if not getattr(parameter, "hidden", False))
    return Command(
        name=name,
        level=getattr(command, "level", "primitive"),
        summary=paragraphs[0],
        help="\n\n".join(paragraphs),
        usage=" ".join([PROGRAM, name, *command.collect_usage_pieces(context)]),
        parameters=tuple(_parameter(parameter, context) for parameter in shown),
    )


def _paragraph(text: str) -> str:
    """Click keeps the lines of a paragraph that starts with a backspace."""
    return text.removeprefix("\b\n") if text.startswith("\b") else " ".join(text.split())


def _parameter(parameter: click.Parameter, context: click.Context) -> Parameter:
    info, kind = parameter.to_info_dict(), parameter.type
    option = isinstance(parameter, click.Option)
    flags = (*parameter.opts, *parameter.secondary_opts) if option else ()
    # Users know a parameter by its long flag, and not by what the function calls it.
    long = next((flag[2:].replace("-", "_") for flag in flags if flag.startswith("--")), None)
    value = "" if info.get("is_flag") or info.get("count") else parameter.make_metavar(context)
    return Parameter(
        name=long or parameter.name or "",
        flags=flags,
        usage=f"{', '.join(flags)} {value}".strip(),
        type=next((name for base, name in _TYPES if isinstance(kind, base)), "string"),
        help=" ".join((info.get("help") or "").split()),
        required=parameter.required,
        multiple=parameter.multiple or parameter.nargs != 1,
        choices=tuple(map(str, kind.choices)) if isinstance(kind, click.Choice) else (),
        default=_default(info["default"]),
        minimum=getattr(kind, "min", None),
        maximum=getattr(kind, "max", None),
        environment=parameter.envvar if isinstance(parameter.envvar, str) else None,
    )


def _default(value: object) -> Json:
    """A default that is computed depends on the machine, and so is not given."""
    if isinstance(value, list | tuple):
        return [_default(item) for item in value]
    if value is None or callable(value):
        return None
    return value if isinstance(value, bool | int | float) else str(value)

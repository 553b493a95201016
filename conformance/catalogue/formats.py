"""The catalogue as JSON, as Markdown, as a skill, and as tools for a model."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import get_args

from conformance import __version__
from conformance.catalogue.commands import PROGRAM, Command, Parameter
from conformance.catalogue.pages import render
from conformance.clauses import CERTIFIED_CLAUSES
from conformance.model.run import StageState
from conformance.model.values import Json


def as_json(commands: Sequence[Command]) -> dict[str, Json]:
    clauses = [
        {
            "id": clause.id,
            "level": clause.level,
            "statement": clause.statement,
            "source": clause.source.text,
            "capability": clause.capability or None,
        }
        for clause in CERTIFIED_CLAUSES.values()
    ]
    return {"name": PROGRAM, "version": __version__, "commands": list(map(asdict, commands)), "clauses": clauses}


def as_markdown(commands: Sequence[Command]) -> str:
    return render("commands.md", commands=commands)


def render_skill(commands: Sequence[Command]) -> str:
    """Fails on a stage state for which the template has no advice."""
    return render("skill.md", commands=commands, states=get_args(StageState))


def as_openai(commands: Sequence[Command]) -> list[Json]:
    return [{"type": "function", "function": _tool(command, "parameters")} for command in commands]


def as_anthropic(commands: Sequence[Command]) -> list[Json]:
    return [_tool(command, "input_schema") for command in commands]


def _tool(command: Command, schema_key: str) -> dict[str, Json]:
    return {
        "name": f"{PROGRAM}_{command.name}".replace("-", "_"),
        "description": f"{command.help}\n\nA {command.level}: `{command.usage}`",
        schema_key: {
            "type": "object",
            "properties": {parameter.name: _property(parameter) for parameter in command.parameters},
            "required": [parameter.name for parameter in command.parameters if parameter.required],
            "additionalProperties": False,
        },
    }


def _property(parameter: Parameter) -> dict[str, Json]:
    item = _without_nulls(
        type="string" if parameter.type == "path" else parameter.type,
        enum=list(parameter.choices) or None,
        minimum=parameter.minimum,
        maximum=parameter.maximum,
    )
    place = f"Flag: {', '.join(parameter.flags)}" if parameter.flags else f"Argument: {parameter.usage}"
    shape = {"type": "array", "items": item} if parameter.multiple else item
    return shape | _without_nulls(description=f"{parameter.help} {place}".strip(), default=parameter.default)


def _without_nulls(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}

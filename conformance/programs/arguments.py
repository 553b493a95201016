"""A flow's arguments: read from `--arg` by their types, or made up from them."""

from collections.abc import Mapping, Sequence
from typing import Final

from conformance.model.errors import InputError
from conformance.model.values import Json, encodable, loads
from conformance.programs.outline import Outline, Typed

SAMPLES: Final[dict[str, Json]] = {
    **dict.fromkeys(("int", "integer", "bigint"), 2),
    **dict.fromkeys(("float", "double", "real", "numeric", "number"), 0.5),
    **dict.fromkeys(("riskscore", "confidencescore", "sentimentscore"), 0.5),
    **dict.fromkeys(("bool", "boolean"), True),
    "json": {"sample": 1},
    "jsonb": {"sample": 1},
    "uuid": "00000000-0000-4000-8000-000000000001",
    "duration": "5s",
    "timestamp": "2020-01-02T03:04:05",
    "timestamptz": "2020-01-02T03:04:05Z",
    "date": "2020-01-02",
    "time": "03:04:05",
}
"""A value for each scalar type of a parameter or a column, in lower case. Any other takes text."""

_TEXT: Final = ("String", "Text")
_DEEPEST: Final = 4
_WANTED: Final[dict[type, tuple[str, tuple[type, ...]]]] = {
    bool: ("true or false", (bool,)),
    int: ("a whole number", (int,)),
    float: ("a number", (int, float)),
    list: ('a JSON list, such as ["a", "b"]', (list,)),
    dict: ('a JSON object, such as {"a": 1}', (dict,)),
}


def sample(kind: str, name: str) -> Json:
    return SAMPLES.get(kind.lower(), f"sample_{name}")


def given(pairs: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = encodable(pair).partition("=")
        if not name or not equals:
            raise InputError("An --arg has no name or no value.", "Write it as --arg NAME=VALUE.")
        if name in found:
            raise InputError(f"--arg {name} is given twice.", "Keep one; write a list as JSON.")
        found[name] = value
    return found


def made_up(parameter: Typed, outline: Outline, within: tuple[str, ...] = ()) -> Json:
    """The same value every time, and one that no two parameters of text share."""
    kind = parameter.type_name
    record = next((record for record in outline.types if record.name == kind), None)
    if parameter.generic_param or kind == "List":
        outer, _, inner = (parameter.generic_param or "String").rstrip("?").partition("<")
        names = (f"{parameter.name}_1", f"{parameter.name}_2") if kind == "List" else (parameter.name,)
        items = [
            made_up(Typed(name=name, type_name=outer, generic_param=inner[:-1]), outline, (*within, kind))
            for name in names
        ]
        return [item for item in items if item is not None] if kind == "List" else items[0]
    if record and record.fields:
        if kind in within or len(within) > _DEEPEST:
            return None
        members = {field.name: made_up(field, outline, (*within, kind)) for field in record.fields}
        return {name: value for name, value in members.items() if value is not None}
    if record and record.range_min is not None and record.range_max is not None:
        return (record.range_min + record.range_max) / 2
    return sample(kind, parameter.name)


def typed(parameter: Typed, text: str, outline: Outline) -> Json:
    """Raises `InputError` if the text is not of the parameter's type."""
    example = made_up(parameter, outline)
    if isinstance(example, str):
        return text
    free = parameter.type_name.lower() in ("json", "jsonb")
    wanted, kinds = ("JSON", ()) if free else _WANTED[type(example)]
    try:
        value = loads(text)
        if value is not None and (free or type(value) in kinds):
            return value
    except ValueError:
        pass
    raise InputError(f"--arg {parameter.name} is not a valid {parameter.type_name}.", f"Give {wanted}.")


def arguments(
    parameters: Sequence[Typed], texts: Mapping[str, str], outline: Outline, columns: Mapping[str, str]
) -> dict[str, Json]:
    """`columns` has the type of the column in which a parameter ends up, which made-up text has to fit."""
    found = {}
    for parameter in parameters:
        if parameter.name in texts:
            found[parameter.name] = typed(parameter, texts[parameter.name], outline)
        elif parameter.type_name in _TEXT and isinstance(
            fit := SAMPLES.get(columns.get(parameter.name, "")), str | int | float
        ):
            found[parameter.name] = str(fit).lower() if isinstance(fit, bool) else str(fit)
        else:
            found[parameter.name] = made_up(parameter, outline)
    return found

"""A flow's arguments: read from `--arg` by their types, or made up from them."""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from conformance.language import tree
from conformance.model.errors import InputError
from conformance.model.values import Json, canonical, encodable, loads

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


class _Wanted(NamedTuple):
    words: str
    types: tuple[type, ...]


_WANTED: Final[dict[type, _Wanted]] = {
    bool: _Wanted("true or false", (bool,)),
    int: _Wanted("a whole number", (int,)),
    float: _Wanted("a number", (int, float)),
    list: _Wanted('a JSON list, such as ["a", "b"]', (list,)),
    dict: _Wanted('a JSON object, such as {"a": 1}', (dict,)),
}
"""By the type of a parameter's made-up value, what an `--arg` may be."""
_ANY_JSON: Final = _Wanted("JSON", (bool, int, float, str, list, dict))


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


def made_up(name: str, kind: tree.Type, program: tree.Program, within: tuple[str, ...] = ()) -> Json:
    """The same value every time, and one that no two parameters of text share.

    `within` has the types around this one. A record inside itself, or too deep, is left out: that is None.
    """
    inside = (*within, kind.name)
    if kind.name == "List":
        item_type = kind.argument or tree.Type("String")
        items = [made_up(f"{name}_{number}", item_type, program, inside) for number in (1, 2)]
        return [item for item in items if item is not None]
    if kind.argument:
        return made_up(name, kind.argument, program, inside)
    record = program.find(tree.Record, kind.name)
    if record and record.fields:
        if kind.name in within or len(within) > _DEEPEST:
            return None
        members = {field.name: made_up(field.name, field.type, program, inside) for field in record.fields}
        return {key: value for key, value in members.items() if value is not None}
    if record and record.range:
        low, high = record.range
        return (float(low.text) + float(high.text)) / 2
    return sample(kind.name, name)


def typed(parameter: tree.Parameter, text: str, program: tree.Program) -> Json:
    """Raises `InputError` if the text is not of the parameter's type."""
    example = made_up(parameter.name, parameter.type, program)
    if isinstance(example, str):
        return text
    try:
        value = loads(text)
    except ValueError:
        value = None
    wanted = _ANY_JSON if parameter.type.name.lower() in ("json", "jsonb") else _WANTED[type(example)]
    if type(value) not in wanted.types:
        raise InputError(f"--arg {parameter.name} is not a valid {parameter.type.name}.", f"Give {wanted.words}.")
    return value


def arguments(
    flow: tree.Flow, texts: Mapping[str, str], program: tree.Program, columns: Mapping[str, str]
) -> dict[str, Json]:
    """`columns` has the type of the column in which a parameter ends up, which made-up text has to fit."""
    found = {}
    for parameter in flow.parameters:
        name = parameter.name
        fitting = SAMPLES.get(columns.get(name, ""))
        if name in texts:
            found[name] = typed(parameter, texts[name], program)
        elif parameter.type.name in _TEXT and isinstance(fitting, str | int | float):
            found[name] = fitting if isinstance(fitting, str) else canonical(fitting)
        else:
            found[name] = made_up(name, parameter.type, program)
    return found

"""JSON values: strict reading, type-aware equality and safe text."""

import json
import math
from enum import Enum
from typing import Any, Final, NoReturn, TypeAlias

Json: TypeAlias = Any

MAX_JSON_DEPTH: Final = 100

JSON_TYPES: Final = {"String": "string", "Int": "integer", "Float": "number", "Bool": "boolean", "List": "array"}
"""The JSON Schema type of each type that a tool's parameter may be declared with."""


class NotReported(Enum):
    """What a reply does not mention. It is neither null nor empty, and never counts as equal."""

    NOT_REPORTED = "not reported"

    def __repr__(self) -> str:
        return "NOT_REPORTED"


NOT_REPORTED: Final = NotReported.NOT_REPORTED


def encodable(text: str) -> str:
    """Spell out lone surrogates, which no encoder on the way to a log or a worker accepts."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def loads(data: str | bytes) -> Json:
    """Read foreign JSON. NaN, repeated keys, bad UTF-8 and deep nesting raise `ValueError`."""
    text = data.decode("utf-8") if isinstance(data, bytes) else data
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise ValueError(f"JSON nested more than {MAX_JSON_DEPTH} deep") from None
    suspect = "\\ud" in text or "\\uD" in text or text.count("[") + text.count("{") > MAX_JSON_DEPTH
    return _cleaned(value, 0) if suspect else value


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _finite(text: str) -> float:
    number = float(text)
    return number if math.isfinite(number) else _refuse_constant(text)


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    result = dict(pairs)
    if len(result) != len(pairs):
        raise ValueError("a JSON object repeats a key")
    return result


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite, object_pairs_hook=_unique)
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def _cleaned(value: Json, depth: int) -> Json:
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"JSON nested more than {MAX_JSON_DEPTH} deep")
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, list):
        return [_cleaned(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {encodable(key): _cleaned(item, depth + 1) for key, item in value.items()}
    return value


def plain(value: Json) -> Json:
    """One spelling per value: sorted keys, lists for tuples and 5 for 5.0."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(value[key]) for key in sorted(value)}
    return value


def canonical(value: Json) -> str:
    """Text that is the same exactly when two values are: 5 equals 5.0, but 1 is not true."""
    return _ENCODER.encode(plain(value))


def same(left: Json, right: Json) -> bool:
    return canonical(left) == canonical(right)


def reread(value: Json) -> Json:
    """A reported result as JSON replies give it: text that spells JSON becomes that JSON."""
    while isinstance(value, str):
        try:
            value = loads(value)
        except ValueError:
            break
    return _rounded(value)


def _rounded(value: Json) -> Json:
    """Most JSON readers hold an integer beyond 64 bits as a double, so such digits cannot be demanded."""
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return float(value) if isinstance(value, int) and 2**63 < abs(value) < 10**308 else value


def leaves(value: Json) -> list[str]:
    """Every scalar inside a value, as text."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value if isinstance(value, str) else canonical(value)]


def objects(value: Json) -> list[dict[str, Json]]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

"""Reading run-time text as JSON or as a number, and writing values back as text."""

import json
import math
import re
from decimal import Decimal
from typing import Any, Self

from conformance.language import tree

INT_RANGE = range(-(2**63), 2**63)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return value


def load(text: str | bytes) -> Any:
    """Strict JSON, or `ValueError`."""
    try:
        return json.loads(text, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise ValueError("the JSON nests too deeply") from None


def dump(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)


def as_text(value: Any) -> str:
    """How a JSON value is bound: a string as itself, null as nothing, the rest as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else dump(value)


class Part(str):
    """A part of a `Json` document. It is text like any value, and also knows what it was: 5, say, and not "5"."""

    json: Any

    def __new__(cls, value: Any) -> Self:
        part = super().__new__(cls, as_text(value))
        part.json = value
        return part

    def at(self, key: str | int | float | None) -> "Part":
        """A miss of any kind is null."""
        if isinstance(self.json, dict):
            return Part(self.json.get(key))
        is_within = isinstance(self.json, list) and isinstance(key, int) and 0 <= key < len(self.json)
        return Part(self.json[key] if is_within else None)


def scalar_text(scalar: tree.Scalar) -> str:
    """A literal of the program as text. A number keeps its spelling."""
    return scalar.text if isinstance(scalar, tree.Number) else str(scalar.value)


def structure(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or array that the text holds, if it holds one."""
    try:
        value = load(text)
    except ValueError:
        return None
    return value if isinstance(value, dict | list) else None


def elements(text: str) -> list[Any] | None:
    """The items of an array, or the rows that a `retrieve` gave."""
    value: Any = structure(text)
    if isinstance(value, dict) and "taint" in value:
        value = value.get("rows")
    return value if isinstance(value, list) else None


def number(text: str) -> int | float | None:
    """The number that the text spells the way JSON does; `007` is not one."""
    if not (match := _NUMBER.fullmatch(text)):
        return None
    if not (match[2] or match[3]) and len(text) <= 20 and int(text) in INT_RANGE:
        return int(text)
    return float(text) if math.isfinite(float(text)) else None


def decimal_text(value: float | Decimal) -> str:
    """No exponent and no trailing zeros."""
    text = format(Decimal(str(value)), "f")
    return text.rstrip("0").rstrip(".") if "." in text else text

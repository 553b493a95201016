"""What a path into a `Json` argument meets, as a feature. Each is a way in which a runtime may lose a value's type."""

from collections.abc import Iterator, Mapping
from typing import Final

from conformance.language import scope, tree
from conformance.model.values import Json

_ACCESSORS: Final = ("as_int", "as_float", "as_string", "as_bool")
_OF_A_COLLECTION: Final = ("length", "count", "is_empty", "contains")

Hop = str | int | None


def path_features(statement: tree.Statement, documents: Mapping[str, Json]) -> Iterator[str]:
    """`documents` are the arguments of the `Json` parameters."""
    for expression in scope.expressions(statement):
        name, *hops = _hops(expression)
        if isinstance(name, str) and name in documents and (met := _first_thing_met(documents[name], hops)):
            yield f"path:{met}"


def _hops(expression: tree.Expression) -> list[Hop]:
    """The name that a path starts from, and then its keys and indexes. The name is None for what is no path."""
    match expression:
        case tree.Reference(name, fields):
            return [name, *fields]
        case tree.Member(base, name):
            return [*_hops(base), name]
        case tree.Index(base, tree.Number(text)) if text.isdigit():
            return [*_hops(base), int(text)]
    return [None]


def _first_thing_met(value: Json, hops: list[Hop]) -> str:
    """Beyond keys and indexes that are there. Empty if it meets nothing else."""
    for hop in hops:
        is_a_key = isinstance(value, dict) and hop in value
        is_an_index = isinstance(value, list) and isinstance(hop, int) and hop < len(value)
        if not (is_a_key or is_an_index):
            return _what_is_asked(value, hop)
        value = value[hop]
    return ""


def _what_is_asked(value: Json, hop: Hop) -> str:
    if hop in _OF_A_COLLECTION:
        return "collection"
    if hop in _ACCESSORS:
        return "accessor-of-text" if isinstance(value, str) else "accessor"
    if hop == "is_null":
        return "null-test"
    if isinstance(hop, int) and not isinstance(value, list):
        return "item-of-no-list"
    return "field-of-text" if isinstance(value, str) and value.startswith("{") else "miss"

"""What a path into a `Json` argument meets, as a feature. Each is a way in which a runtime may lose a value's type."""

from collections.abc import Iterator, Mapping

from conformance.language import scope, tree
from conformance.model.values import Json

Hop = str | int
"""A key or an index."""


def path_features(statement: tree.Statement, documents: Mapping[str, Json]) -> Iterator[str]:
    """`documents` are the arguments of the `Json` parameters."""
    for expression in scope.expressions(statement):
        name, hops = _path(expression)
        if name in documents and (met := _first_thing_met(documents[name], hops)):
            yield f"path:{met}"


def _path(expression: tree.Expression) -> tuple[str, list[Hop]]:
    """The name that a path starts from, and its hops. The name is empty for what is no path."""
    match expression:
        case tree.Reference(name, fields):
            return name, list(fields)
        case tree.Member(base, member):
            name, hops = _path(base)
            return name, [*hops, member]
        case tree.Index(base, tree.Number(text)) if text.isdigit():
            name, hops = _path(base)
            return name, [*hops, int(text)]
    return "", []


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
    if hop in tree.OF_A_COLLECTION:
        return "collection"
    if hop in tree.ACCESSORS:
        return "accessor-of-text" if isinstance(value, str) else "accessor"
    if hop == "is_null":
        return "null-test"
    if isinstance(hop, int) and not isinstance(value, list):
        return "item-of-no-list"
    return "field-of-text" if isinstance(value, str) and value.startswith("{") else "miss"

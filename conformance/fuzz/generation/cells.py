"""Drawing one cell of a table, with a value at the edge of its type: written, read, or sought by a filter."""

from typing import Final

from conformance.corpus.value_classes import text_classes
from conformance.fuzz.generation import values
from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import CELLS, TYPES, fields, probe
from conformance.language import tree
from conformance.model.values import Json, canonical

_TEXTS: Final = tuple(text for texts in values.DATA.values() for text in texts if "${" not in text)
"""A store may refuse what looks like an unresolved name."""
_VALUES: Final[dict[str, tuple[Json, ...]]] = {
    "text": ("a", *_TEXTS),
    "int": (*values.SMALL, *values.INTEGERS, 2**53),
    "float": (*values.FLOATS, 0.000125, 123456789012.5),
    "bool": (True, False),
}
"""By kind of value. Each kind has a column of its own."""
_NOT_FOR_A_LITERAL: Final = ("quote", "backslash", "newline", "control", "dollar")
"""No page says how a filter escapes these."""


def _column(kind: str) -> str:
    return f"{kind}_cell"


def _seed(builder: Builder) -> None:
    if CELLS not in builder.rows:
        rows = [{_column(kind): builder.pick(among) for kind, among in _VALUES.items()} for _ in range(2)]
        builder.rows[CELLS] = tuple({"id": f"k{number}", **row} for number, row in enumerate(rows, 1))


def _given(builder: Builder, kind: str, value: Json) -> str:
    return f"${{{builder.supplied(value, TYPES[kind])}}}"


def _written(builder: Builder, kind: str) -> tree.Block:
    value = builder.pick(_VALUES[kind])
    if builder.one_in(2) or (kind == "text" and "$" in value):
        value = _given(builder, kind, value)
    return (tree.Persist(CELLS, fields(id=builder.fresh("r"), **{_column(kind): value})),)


def _read(builder: Builder, kind: str) -> tree.Block:
    rows, row = builder.fresh("rows"), builder.fresh("row")
    showing = probe(tree.Text(f"${{{row}.{_column(kind)}}}"), kind)
    return (tree.Retrieve(CELLS, "id = 'k1'", rows, "id"), tree.For(row, tree.Reference(rows), (showing,)))


def _sought(builder: Builder, kind: str) -> tree.Block:
    value = builder.rows[CELLS][0][_column(kind)]
    if builder.one_in(2) or (kind == "text" and set(text_classes(value)).intersection(_NOT_FOR_A_LITERAL)):
        spelt = f"'{_given(builder, kind, value)}'"
    else:
        spelt = f"'{value}'" if kind == "text" else canonical(value)
    # How texts are ordered is the database's affair.
    signs = ("=", "!=", "<", "<=", ">", ">=") if kind in ("int", "float") else ("=", "!=")
    return (tree.Purge(CELLS, f"{_column(kind)} {builder.pick(signs)} {spelt}"),)


def cell(builder: Builder, position: Position) -> tree.Block:
    _seed(builder)
    return builder.pick((_sought, _written, _read))(builder, builder.pick(list(_VALUES)))

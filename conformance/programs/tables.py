"""A table for each store: from its inline schema, or from the columns that the program names."""

import re
from collections.abc import Mapping, Sequence
from typing import Final

from conformance.model.case import Table
from conformance.model.columns import TYPES
from conformance.model.values import Json
from conformance.programs.accesses import Access
from conformance.programs.arguments import sample
from conformance.programs.outline import Column, Store
from conformance.programs.refusal import Refusal

CONFIDENCE: Final = "_confidence"
_SPELLINGS: Final = {"float": "real", "string": "text", "integer": "int", "boolean": "bool", "decimal": "numeric"}
_HINT: Final = "Give the store an inline schema, or its table with --sql."
_KINDS: Final = {r"-?\d+": "bigint", r"-?\d+\.\d+": "double", "true|false": "bool", "now": "timestamptz"}
_OTHER_UUID: Final = "00000000-0000-4000-8000-000000000002"


def table(store: Store, uses: Sequence[Access]) -> Table:
    """A table that the program reads starts with one row, so that a loop over it has something to do."""
    declared = store.column_schema.columns if store.column_schema else []
    columns = {column.name: _declared(store, column) for column in declared} or _inferred(store, uses)
    inserts = any(use.verb == "persist" for use in uses)
    if all(use.verb == "persist" for use in uses):
        return Table(columns)
    row = {name: _cell(name, declaration, inserts=inserts) for name, declaration in columns.items()}
    return Table(columns, ({name: cell for name, cell in row.items() if cell is not None},))


def _declared(store: Store, column: Column) -> str:
    spelt = column.col_type.lower().partition("<")[0]
    kind = _SPELLINGS.get(spelt, spelt)
    if kind not in TYPES:
        cause = f"`axonstore {store.name}` has a column of the type {column.col_type}, which we cannot make."
        raise Refusal(cause, "Give its table with --sql.", blocker="table_unknown")
    # Our tables make up no values, so a column that the database would fill stays empty.
    if column.auto_increment or column.identity or column.default_value not in (None, ""):
        return kind
    rules = {" primary key": column.primary_key, " unique": column.unique, " not null": column.not_null}
    return kind + "".join(rule for rule, holds in rules.items() if holds)


def _kind(value: str) -> str:
    return next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, value, re.IGNORECASE)), "text")


def _inferred(store: Store, uses: Sequence[Access]) -> dict[str, str]:
    if any(use.verb in ("persist", "mutate") and not use.written for use in uses):
        cause = f"A write to `{store.name}` names no columns, so we cannot tell what its table has."
        raise Refusal(cause, _HINT, blocker="table_unknown")
    columns = {}
    for name in dict.fromkeys(name for use in uses for name in (*use.written, *use.compared)):
        values = [value for use in uses for value in (use.written.get(name), use.compared.get(name)) if value]
        # A template fits any type, since the runtime casts it.
        kinds = {_kind(value) for value in values if "$" not in value and value.lower() != "null"}
        if len(kinds) > 1:
            kinds = {_kind(value.strip("'\"")) for value in values if "$" not in value and value.lower() != "null"}
        if kinds == {"bigint", "double"}:
            kinds = {"double"}
        if len(kinds) > 1 and any(_kind(use.compared.get(name, "")) != "text" for use in uses):
            cause = f'The column "{name}" of `{store.name}` is used with values of several types.'
            raise Refusal(cause, _HINT, blocker="table_unknown")
        columns[name] = kinds.pop() if len(kinds) == 1 else "text"
    if store.confidence_floor is not None:
        columns[CONFIDENCE] = "double"
    return columns or {"id": "text"}


def _cell(name: str, declaration: str, *, inserts: bool) -> Json:
    kind = declaration.split()[0]
    value = 1 if name == CONFIDENCE else sample(kind, name)
    if not (inserts and re.search("primary key|unique", declaration)):
        return value
    # The row that the program adds must not clash with this one.
    if isinstance(value, str):
        return _OTHER_UUID if kind == "uuid" else value.replace("sample", "seed").replace("2020", "2019")
    return 1000 if isinstance(value, int | float) and kind != "bool" else value


def destinations(tables: Mapping[str, Table], uses: Sequence[Access]) -> dict[str, str]:
    """For each name that alone makes up a column's value, the type of that column."""
    found = {}
    for use in uses:
        columns = tables[use.store].columns if use.store in tables else {}
        for column, value in (*use.compared.items(), *use.written.items()):
            name = re.fullmatch(r"""["']\$\{?(\w+)\}?["']""", value)
            if name and (kind := columns.get(column, "text").split()[0]) != "text":
                found[name[1]] = kind
    return found

"""A table for each store: from its inline schema, or from the columns that the program names."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from conformance.language import tree
from conformance.model.case import Table
from conformance.model.columns import TYPES
from conformance.model.values import Json
from conformance.programs.refusal import Refusal
from conformance.programs.world.accesses import Access, ColumnUse, accesses
from conformance.programs.world.arguments import sample
from conformance.programs.world.schema import Schema

CONFIDENCE: Final = "_confidence"
_SPELLINGS: Final = {"float": "real", "string": "text", "integer": "int", "boolean": "bool", "decimal": "numeric"}
_RULES: Final = ("primary_key", "unique", "not_null")
_HINT: Final = "Give the store an inline schema, or its table with --sql."
_LITERALS: Final = {r"-?\d+": "bigint", r"-?\d+\.\d+": "double", "true|false": "bool", "now": "timestamptz"}
_ONE_PLACEHOLDER: Final = re.compile(r"\$\{?(\w+)\}?")
_OTHER_UUID: Final = "00000000-0000-4000-8000-000000000002"
_ROW_TYPES: Final = {bool: "bool", int: "bigint", float: "double", dict: "jsonb", list: "jsonb"}


@dataclass(frozen=True)
class GivenTables:
    """What the user has said of the tables."""

    schema: Schema = field(default_factory=Schema)
    tables: Mapping[str, Table] = field(default_factory=dict)
    """One that has no columns is given only its rows."""
    also: tuple[str, ...] = ()
    """Tables to make even if the flow does not use them."""
    made_up_rows: bool = True


def tables_for(
    program: tree.Program, stores: Collection[str], found: Sequence[Access], given: GivenTables
) -> dict[str, Table]:
    """The tables of these stores that the user's SQL does not make. `found` are the accesses of the flow that runs."""
    in_sql = given.schema.tables
    tables = {}
    for store in program.all(tree.Store):
        if store.name not in stores or store.name.lower() in in_sql:
            continue
        stated = given.tables.get(store.name, Table({}))
        own = [access for access in found if access.store == store.name]
        # Of a table that the flow leaves alone, the other flows know the columns.
        telling = own or [access for access in accesses(program) if access.store == store.name]
        columns = stated.columns or _columns(store, telling, stated.rows)
        rows = _made_up_rows(columns, own) if given.made_up_rows else stated.rows
        tables[store.name] = Table(columns, rows)
    return tables


def _columns(store: tree.Store, found: Sequence[Access], rows: Sequence[dict[str, Json]]) -> dict[str, str]:
    if store.schema:
        return {column.name: _declared(store, column) for column in store.schema}
    columns = _inferred(store, found)
    # A flow may read columns that it never names, as when it passes a whole row on.
    for row in rows:
        for name, cell in row.items():
            if columns.get(name, "text") == "text" or (columns[name], type(cell)) == ("bigint", float):
                columns[name] = _ROW_TYPES.get(type(cell), "text")
    return columns or {"id": "text"}


def _made_up_rows(columns: dict[str, str], found: Sequence[Access]) -> tuple[dict[str, Json], ...]:
    """A table that the flow reads starts with one row, so that a loop over it has something to do."""
    verbs = {access.verb for access in found}
    if verbs <= {"persist"}:
        return ()
    row = {}
    for name, declaration in columns.items():
        row[name] = _cell(name, declaration, inserts="persist" in verbs)
    return (row,)


def _declared(store: tree.Store, column: tree.Column) -> str:
    spelt = column.type.lower().partition("<")[0]
    kind = _SPELLINGS.get(spelt, spelt)
    if kind not in TYPES:
        cause = f"`axonstore {store.name}` has a column of the type {column.type}, which we cannot make."
        raise Refusal(cause, "Give its table with --sql.", blocker="table_unknown")
    # Our tables make up no values, so a column that the database would fill stays empty.
    if column.default is not None or {"auto_increment", "identity"} & set(column.constraints):
        return kind
    rules = [rule.replace("_", " ") for rule in _RULES if rule in column.constraints]
    return " ".join([kind, *rules])


def _inferred(store: tree.Store, found: Sequence[Access]) -> dict[str, str]:
    uses = defaultdict(list)
    for access in found:
        if access.verb in ("persist", "mutate") and not any(use.written for use in access.columns):
            cause = f"A write to `{store.name}` names no columns, so we cannot tell what its table has."
            raise Refusal(cause, _HINT, blocker="table_unknown")
        for use in access.columns:
            uses[use.column].append(use)
    columns = {name: _column_type(store, name, uses[name]) for name in uses}
    if store.confidence_floor is not None:
        columns[CONFIDENCE] = "double"
    return columns


def _column_type(store: tree.Store, column: str, uses: Sequence[ColumnUse]) -> str:
    # A template fits any type, since the runtime casts it.
    telling = [use for use in uses if use.value is not None and "$" not in use.value]
    kinds = set(map(_type_as_written, telling))
    if len(kinds) > 1:
        # Perhaps "1" beside 2.
        kinds = {_literal_type(use.value or "") for use in telling}
    if kinds == {"bigint", "double"}:
        return "double"
    if len(kinds) == 1:
        return kinds.pop()
    # Text takes any value that is written, but cannot be compared with a number.
    if any(not use.written and _type_as_written(use) != "text" for use in telling):
        cause = f'The column "{column}" of `{store.name}` is used with values of several types.'
        raise Refusal(cause, _HINT, blocker="table_unknown")
    return "text"


def _type_as_written(use: ColumnUse) -> str:
    return "text" if use.quoted else _literal_type(use.value or "")


def _literal_type(value: str) -> str:
    for pattern, kind in _LITERALS.items():
        if re.fullmatch(pattern, value, re.IGNORECASE):
            return kind
    return "text"


def _cell(name: str, declaration: str, *, inserts: bool) -> Json:
    kind = declaration.split()[0]
    value = 1 if name == CONFIDENCE else sample(kind, name)
    if not (inserts and re.search("primary key|unique", declaration)):
        return value
    # The row that the program adds must not clash with this one.
    if kind == "uuid":
        return _OTHER_UUID
    if isinstance(value, str):
        return value.replace("sample", "seed").replace("2020", "2019")
    if isinstance(value, int | float) and kind != "bool":
        return 1000
    return value


def destinations(tables: Mapping[str, Table], found: Sequence[Access]) -> dict[str, str]:
    """For each name that alone makes up a column's value, the type of that column."""
    kinds = {}
    for access in found:
        columns = tables[access.store].columns if access.store in tables else {}
        for use in access.columns:
            placeholder = _ONE_PLACEHOLDER.fullmatch(use.value or "")
            kind = columns.get(use.column, "text").split()[0]
            if placeholder and kind != "text":
                kinds[placeholder[1]] = kind
    return kinds

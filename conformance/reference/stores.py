"""The four store verbs. All casting, filtering and ordering happens here, whatever holds the rows."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from decimal import Decimal
from functools import partial
from typing import Any

from conformance.language import tree
from conformance.language.filters import Condition
from conformance.reference import casts
from conformance.reference.context import Context, Scope
from conformance.reference.evaluator import COMPARISONS, PLACEHOLDER, Evaluator
from conformance.reference.filters import like, parse_order, parse_where
from conformance.reference.memory import scratch_database
from conformance.reference.ports import Failure, Json, Row, Table, resource_address, variable
from conformance.reference.values import as_text, dump, number

CONFIDENCE = "_confidence"
Columns = Mapping[str, str]


class Stores:
    def __init__(self, context: Context, evaluator: Evaluator) -> None:
        self.context = context
        self.evaluator = evaluator
        self.scratch = scratch_database(context.program)

    def persist(self, node: tree.Persist, scope: Scope) -> str:
        store = self.store(node.store)
        opened, values = self.open(store), self.values(node, scope)
        self.check_floor(node, store, values)
        with opened as table:
            table.insert(self.row(values, table.columns()))
        return f"persisted 1 row(s) to `{store.name}`"

    def mutate(self, node: tree.Mutate, scope: Scope) -> str:
        store = self.store(node.store)
        opened, values = self.open(store), self.values(node, scope)
        self.check_floor(node, store, values)
        with opened as table:
            keys = list(self.select(table, node.where, scope))
            table.update(keys, self.row(values, table.columns()))
        return f"mutated {len(keys)} row(s) in `{store.name}`"

    def purge(self, node: tree.Purge, scope: Scope) -> str:
        with self.open(self.store(node.store)) as table:
            keys = list(self.select(table, node.where, scope))
            table.delete(keys)
        return f"purged {len(keys)} row(s) from `{node.store}`"

    def retrieve(self, node: tree.Retrieve, scope: Scope) -> str:
        store = self.store(node.store)
        with self.open(store) as table:
            columns, rows = table.columns(), list(self.select(table, node.where, scope).values())
        rows = self.order(rows, node.order_by, columns)[: self.limit(node, scope)]
        shown = [self.show(row, columns) for row in rows]
        trusted = [row for row in shown if self.trusted(store, row)]
        stream = {"cancelled": False, "dropped": 0, "policy": "pause_upstream", "truncated": False}
        return dump(
            {
                "below_floor_filtered": len(shown) - len(trusted),
                "confidence_floor": self.floor(store),
                "rows": trusted,
                "stream": {**stream, "total_seen": len(shown)},
                "taint": "untrusted",
                "trusted_rows": len(trusted),
            }
        )

    def project(self, source: tree.Projection, where: str | None, scope: Scope) -> list[list[str]]:
        """Some columns of the rows that `where` admits, for a corpus."""
        with self.open(self.store(source.store)) as table:
            columns = table.columns()
            for column in source.columns:
                self.column_type(column, columns)
            rows = [self.show(row, columns) for row in self.select(table, where, scope).values()]
        return [[as_text(row[column]) for column in source.columns] for row in rows]

    def store(self, name: str) -> tree.Store:
        if (store := self.context.program.find(tree.Store, name)) is None:
            raise Failure(f"axonstore '{name}' is not declared")
        self.check_capability(store)
        return store

    def check_capability(self, store: tree.Store) -> None:
        if store.capability and store.capability not in self.context.capabilities:
            raise Failure(f"the caller lacks the capability '{store.capability}'")

    def open(self, store: tree.Store) -> AbstractContextManager[Table]:
        if store.backend != "postgresql":
            return self.scratch.table("", store.name)
        return self.context.ports.database.table(self.dsn(store), store.name)

    def dsn(self, store: tree.Store) -> str:
        environ, connection = self.context.ports.environ, store.connection or ""
        if store.resource:
            self.context.ledger.check_leases(self.context.program, store.resource)
            return resource_address(self.context.program, store.resource, environ)
        if connection.startswith("env:"):
            return variable(connection.removeprefix("env:"), environ)
        return connection

    def values(self, node: tree.Persist | tree.Mutate, scope: Scope) -> dict[str, str]:
        for field in node.values:
            self.check_bound(field, scope)
        return {field.column: self.evaluator.atom(field.value, scope) for field in node.values}

    def check_bound(self, field: tree.Assignment, scope: Scope) -> None:
        for match in PLACEHOLDER.finditer(field.value.value if isinstance(field.value, tree.Text) else ""):
            if match[1] and self.evaluator.placeholder(match, scope) is None:
                raise Failure(f"column '{field.column}' would hold the unresolved reference {match[0]}")

    def floor(self, store: tree.Store) -> float | None:
        return float(store.confidence_floor.text) if store.confidence_floor else None

    def check_floor(self, node: tree.Persist | tree.Mutate, store: tree.Store, values: Columns) -> None:
        floor, given = self.floor(store), values.get(CONFIDENCE)
        if floor is None or (given is None and isinstance(node, tree.Mutate)):
            return
        limit = f"the store's confidence_floor {floor}"
        if given is None:
            raise Failure(f"the row has no {CONFIDENCE} to meet {limit}")
        if (confidence := number(given)) is None:
            raise Failure(f"{CONFIDENCE} {dump(given)} is not a number, so it cannot meet {limit}")
        if confidence < floor:
            raise Failure(f"{CONFIDENCE} {given} is below {limit}")

    def trusted(self, store: tree.Store, row: Json) -> bool:
        floor = self.floor(store)
        confidence = number(as_text(row.get(CONFIDENCE))) or 0
        return not floor or confidence >= floor

    def column_type(self, column: str, columns: Columns) -> str:
        if column not in columns:
            raise Failure(f"column '{column}' does not exist")
        return columns[column]

    def cast(self, text: str | None, column: str, columns: Columns) -> Any:
        declared = self.column_type(column, columns)
        return None if text is None else casts.cast(text, column, declared)

    def row(self, values: Columns, columns: Columns) -> Row:
        return {column: casts.cell(self.cast(text, column, columns)) for column, text in values.items()}

    def show(self, row: Row, columns: Columns) -> Json:
        return {name: casts.as_json(self.cast(row[name], name, columns), columns[name]) for name in columns}

    def select(self, table: Table, where: str | None, scope: Scope) -> dict[Any, Row]:
        columns = table.columns()
        alternatives = []
        for conditions in parse_where(where or ""):
            alternatives.append([self.test(condition, columns, scope) for condition in conditions])

        def admits(row: Row) -> bool:
            return any(all(test(row) for test in tests) for tests in alternatives)

        return {key: row for key, row in table.rows().items() if admits(row)}

    def test(self, condition: Condition, columns: Columns, scope: Scope) -> Callable[[Row], bool]:
        column, sign, text = condition.column, condition.sign, condition.value
        kind = casts.kind(self.column_type(column, columns))
        if text is None:
            return lambda row: (row[column] is None) == (sign == "==")
        if sign == "like" and kind != "text":
            raise Failure(f"`like` needs text, and column '{column}' is {columns[column]}")
        holds = like if sign == "like" else COMPARISONS[sign]
        value = self.operand(condition, text, columns, scope)
        return lambda row: row[column] is not None and holds(self.cast(row[column], column, columns), value)

    def operand(self, condition: Condition, text: str, columns: Columns, scope: Scope) -> Any:
        exact = casts.kind(columns[condition.column]) in (*casts.INTEGER_BITS, "numeric")
        if condition.quoted:
            text = self.evaluator.interpolate(text, scope)
        elif exact and number(text) is not None:
            # Not rounded to the column: no whole number equals 2.4.
            return Decimal(text)
        return self.cast(text, condition.column, columns)

    def order(self, rows: list[Row], order_by: str | None, columns: Columns) -> list[Row]:
        for column, descending in reversed(parse_order(order_by or "")):
            self.column_type(column, columns)
            rows = sorted(rows, key=partial(self.sort_key, column, columns), reverse=descending)
        return rows

    def sort_key(self, column: str, columns: Columns, row: Row) -> tuple[bool, Any]:
        """NULL sorts as the largest value."""
        return row[column] is None, self.cast(row[column], column, columns)

    def limit(self, node: tree.Retrieve, scope: Scope) -> int | None:
        if node.limit is None:
            return None
        text = self.evaluator.atom(node.limit, scope)
        if not isinstance(count := number(text), int) or count < 0:
            raise Failure(f"limit {dump(text)} is not a whole number of rows")
        return count

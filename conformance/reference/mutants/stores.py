"""Faults of the store verbs, the same in every mode."""

from collections.abc import Callable
from dataclasses import replace

from conformance.language import tree
from conformance.language.filters import Condition
from conformance.reference.context import Scope
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Failure, Row
from conformance.reference.stores import CONFIDENCE, Columns, Stores
from conformance.reference.values import number


@mutant("mutate-first-row-only", "values.stores", alters="mutate")
class MutateFirstRowOnly(Stores):
    """`mutate` changes only the first row that matches."""

    def mutate(self, node: tree.Mutate, scope: Scope) -> str:
        store = self.store(node.store)
        opened, values = self.open(store), self.values(node, scope)
        self.check_floor(node, store, values)
        with opened as table:
            keys = list(self.select(table, node.where, scope))
            table.update(keys[:1], self.row(values, table.columns()))
        return f"mutated {len(keys)} row(s) in `{store.name}`"


@mutant("filter-bound-exclusive", "values.stores", alters="retrieve mutate purge navigate:where")
class FilterBoundExclusive(Stores):
    """In a filter, `>=` and `<=` leave out the bound."""

    def test(self, condition: Condition, columns: Columns, scope: Scope) -> Callable[[Row], bool]:
        sign = {">=": ">", "<=": "<"}.get(condition.sign, condition.sign)
        return super().test(replace(condition, sign=sign), columns, scope)


@mutant("limit-before-order", "values.stores", alters="retrieve")
class LimitBeforeOrder(Stores):
    """`retrieve` cuts to its `limit` and then sorts."""

    kept: int | None = None

    def retrieve(self, node: tree.Retrieve, scope: Scope) -> str:
        self.kept = self.limit(node, scope)
        return super().retrieve(node, scope)

    def order(self, rows: list[Row], order_by: str | None, columns: Columns) -> list[Row]:
        return super().order(rows[: self.kept], order_by, columns)


@mutant("empty-text-stored-as-null", "values.stores", alters="persist mutate")
class EmptyTextStoredAsNull(Stores):
    """An empty string is written as NULL."""

    def row(self, values: Columns, columns: Columns) -> Row:
        return {column: cell or None for column, cell in super().row(values, columns).items()}


@mutant("floor-excludes-its-bound", "failure.floor", alters="persist:floor mutate:floor")
class FloorExcludesItsBound(Stores):
    """A write whose confidence equals the floor is refused."""

    def check_floor(self, node: tree.Persist | tree.Mutate, store: tree.Store, values: Columns) -> None:
        super().check_floor(node, store, values)
        if store.confidence_floor and number(values.get(CONFIDENCE, "")) == self.floor(store):
            raise Failure(f"{CONFIDENCE} is not above the store's confidence_floor")

"""The places where a program reads or writes a store, and the columns that they name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from conformance.language import tree
from conformance.language.filters import aggregated_columns, read_order, read_where
from conformance.language.spelling import render_expression

_ANY_FRACTION: Final = "0.5"
_WEIGHT_COLUMN: Final = 3
"""Where the weight stands in `relations: Store(from, to, type, weight)`."""


@dataclass(frozen=True)
class ColumnUse:
    column: str
    value: str | None = None
    """None for a column that is only named, or compared with null. `now` stands for any time."""
    quoted: bool = False
    written: bool = False


@dataclass(frozen=True)
class Access:
    store: str
    statement: tree.Statement | None
    """None for a corpus that no statement walks."""
    columns: tuple[ColumnUse, ...]

    @property
    def verb(self) -> str:
        return self.statement.construct.keyword if self.statement else "navigate"


def in_database(program: tree.Program) -> set[str]:
    """The stores that have a table."""
    found = set()
    for store in program.all(tree.Store):
        if store.backend == "postgresql" or (store.resource and not store.backend):
            found.add(store.name)
    return found


def accesses(program: tree.Program) -> Iterator[Access]:
    statements = [statement for flow in program.all(tree.Flow) for statement in tree.walk(flow.body)]
    for corpus in program.all(tree.StoreCorpus):
        walks = [node for node in statements if isinstance(node, tree.Navigate) and node.corpus == corpus.name]
        for source in filter(None, (corpus.documents, corpus.relations)):
            columns = tuple(_projected(source))
            if not walks:
                yield Access(source.store, None, columns)
            for walk in walks:
                yield Access(source.store, walk, columns)
    for statement in statements:
        if isinstance(statement, tree.StoreVerb):
            yield Access(statement.store, statement, tuple(_columns(statement)))


def _projected(source: tree.Projection) -> Iterator[ColumnUse]:
    for position, column in enumerate(source.columns):
        yield ColumnUse(column, _ANY_FRACTION if position == _WEIGHT_COLUMN else None)


def _columns(verb: tree.StoreVerb) -> Iterator[ColumnUse]:
    if isinstance(verb, tree.Persist | tree.Mutate):
        for assignment in verb.values:
            value = assignment.value
            if isinstance(value, tree.Text | tree.Word):
                yield ColumnUse(assignment.column, value.value, quoted=True, written=True)
            else:
                yield ColumnUse(assignment.column, render_expression(value), written=True)
        for field in verb.unknown:
            yield ColumnUse(field.keyword, written=True)
    if isinstance(verb, tree.Retrieve):
        for key in (*read_order(verb.order_by or "").keys, *read_order(verb.group_by or "").keys):
            yield ColumnUse(key.column)
        for column in aggregated_columns(verb.aggregate or ""):
            yield ColumnUse(column, _ANY_FRACTION)
    if not isinstance(verb, tree.Persist):
        for condition in read_where(verb.where or "").conditions:
            if condition.from_now is not None:
                yield ColumnUse(condition.column, "now")
            elif condition.column:
                yield ColumnUse(condition.column, condition.value, condition.quoted)

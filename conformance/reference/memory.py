"""Tables held in memory: for `in_memory` stores, and for running a program with no I/O."""

import itertools
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from conformance.language import tree
from conformance.reference.ports import Failure, Row


class MemoryTable:
    """`unique` lists the keys, each a tuple of columns. A primary key belongs in `not_null` as well."""

    def __init__(
        self,
        columns: Mapping[str, str],
        rows: Iterable[Row] = (),
        not_null: Iterable[str] = (),
        unique: Iterable[tuple[str, ...]] = (),
    ) -> None:
        self._columns = dict(columns)
        self._not_null = tuple(not_null)
        self._unique = tuple(unique)
        self._keys = itertools.count()
        self._rows: dict[int, Row] = {}
        for row in rows:
            self.insert(row)

    def columns(self) -> Mapping[str, str]:
        return self._columns

    def rows(self) -> Mapping[int, Row]:
        return self._rows

    def insert(self, row: Row) -> None:
        self._commit({**self._rows, next(self._keys): {**dict.fromkeys(self._columns), **row}})

    def update(self, keys: Sequence[int], values: Row) -> None:
        self._commit({**self._rows, **{key: {**self._rows[key], **values} for key in keys}})

    def delete(self, keys: Sequence[int]) -> None:
        self._commit({key: row for key, row in self._rows.items() if key not in keys})

    def _commit(self, rows: dict[int, Row]) -> None:
        for column in self._not_null:
            if any(row[column] is None for row in rows.values()):
                raise Failure(f"null value in column '{column}' violates its not-null constraint")
        for key in self._unique:
            held = [tuple(row[column] for column in key) for row in rows.values()]
            # As in SQL, a key with a NULL in it equals no other.
            held = [cells for cells in held if None not in cells]
            if len(held) != len(set(held)):
                raise Failure(f"duplicate key violates the unique constraint on '{', '.join(key)}'")
        self._rows = rows


class MemoryDatabase:
    """The same tables whatever the DSN."""

    def __init__(self, tables: Mapping[str, MemoryTable]) -> None:
        self.tables = tables
        self._lock = threading.Lock()

    @contextmanager
    def table(self, dsn: str, name: str) -> Iterator[MemoryTable]:
        if name not in self.tables:
            raise Failure(f"table '{name}' does not exist")
        with self._lock:
            yield self.tables[name]


def scratch_database(program: tree.Program) -> MemoryDatabase:
    """An empty table for each `in_memory` store; with no schema, a text column for each one named."""
    stores = (store for store in program.all(tree.Store) if store.backend != "postgresql")
    return MemoryDatabase({store.name: MemoryTable(_columns(program, store)) for store in stores})


def _columns(program: tree.Program, store: tree.Store) -> dict[str, str]:
    if store.schema:
        return {c.name: "real" if c.type.lower() == "float" else c.type.lower() for c in store.schema}
    names: list[str] = []
    for node in tree.walk(statement for flow in program.all(tree.Flow) for statement in flow.body):
        if isinstance(node, tree.Persist | tree.Mutate) and node.store == store.name:
            names += [field.column for field in node.values]
    for corpus in program.all(tree.StoreCorpus):
        for source in (corpus.documents, corpus.relations):
            names += source.columns if source and source.store == store.name else ()
    return dict.fromkeys(names, "text")

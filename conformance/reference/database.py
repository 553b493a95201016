"""Tables in SQLite and PostgreSQL. Nothing is cached, since a table may change between two runs."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any
from urllib.parse import quote

from conformance.reference import casts
from conformance.reference.ports import Failure, Row, Table


class SqlDatabase:
    def __init__(self) -> None:
        # Cheaper than SQLite's own waiting, which sleeps.
        self._lock = threading.Lock()

    def table(self, dsn: str, name: str) -> AbstractContextManager[Table]:
        if dsn.startswith("sqlite://"):
            return self._sqlite("/" + dsn.removeprefix("sqlite://").lstrip("/"), name)
        if dsn.startswith(("postgres://", "postgresql://")):
            return self._postgres(dsn, name)
        raise Failure("the connection must start with sqlite:///, postgres:// or postgresql://")

    @contextmanager
    def _sqlite(self, path: str, name: str) -> Iterator[Table]:
        try:
            uri = f"file:{quote(path)}?mode=rw"
            with self._lock, closing(sqlite3.connect(uri, uri=True)) as connection, connection:
                connection.execute("pragma synchronous = off")
                connection.execute("begin immediate")
                yield _SqliteTable(connection, name)
        except sqlite3.Error as error:
            raise Failure(str(error)) from None

    @contextmanager
    def _postgres(self, dsn: str, name: str) -> Iterator[Table]:
        import psycopg

        try:
            with psycopg.connect(dsn, connect_timeout=5, client_encoding="utf8") as connection:
                yield _PostgresTable(psycopg.RawCursor(connection), name)
        except psycopg.Error as error:
            raise Failure(" ".join(str(error).split())) from None


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(cell: Any) -> str | None:
    if cell is None:
        return None
    return casts.cell(cell) if isinstance(cell, bytes) else str(cell)


class _SqlTable:
    key: str
    mark: str

    def __init__(self, cursor: Any, name: str, columns: Mapping[str, str]) -> None:
        if not columns:
            raise Failure(f"table '{name}' does not exist")
        self._execute = cursor.execute
        self._name = _quoted(name)
        self._columns = columns

    def columns(self) -> Mapping[str, str]:
        return self._columns

    def rows(self) -> Mapping[Any, Row]:
        names = ", ".join(map(self._selected, self._columns))
        found = self._execute(f"select {self.key}, {names} from {self._name} order by {self.key}")
        rows = {}
        for key, *cells in found.fetchall():
            rows[key] = dict(zip(self._columns, map(_text, cells), strict=True))
        return rows

    def insert(self, row: Row) -> None:
        names = ", ".join(map(_quoted, row))
        marks = ", ".join(f"{self.mark}{place}" for place in range(1, len(row) + 1))
        self._execute(f"insert into {self._name} ({names}) values ({marks})", self._bound(row))

    def update(self, keys: Sequence[Any], values: Row) -> None:
        changes = ", ".join(f"{_quoted(name)} = {self.mark}{place}" for place, name in enumerate(values, 2))
        for key in keys:
            statement = f"update {self._name} set {changes} where {self.key} = {self.mark}1"
            self._execute(statement, [key, *self._bound(values)])

    def delete(self, keys: Sequence[Any]) -> None:
        for key in keys:
            self._execute(f"delete from {self._name} where {self.key} = {self.mark}1", [key])

    def _selected(self, column: str) -> str:
        return _quoted(column)

    def _bound(self, row: Row) -> list[Any]:
        return list(row.values())


class _SqliteTable(_SqlTable):
    key, mark = "rowid", "?"

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        query = "select name, lower(type), pk and dflt_value is null from pragma_table_info(?)"
        found = connection.execute(query, [name]).fetchall()
        super().__init__(connection, name, {column: declared for column, declared, _ in found})
        self._primary = [column for column, _, primary in found if primary]

    def insert(self, row: Row) -> None:
        # SQLite, unlike PostgreSQL, lets a primary key be NULL.
        for column in self._primary:
            if row.get(column) is None:
                raise Failure(f"null value in column '{column}' violates its not-null constraint")
        super().insert(row)

    def _bound(self, row: Row) -> list[Any]:
        return [self._stored(column, text) for column, text in row.items()]

    def _stored(self, column: str, text: str | None) -> Any:
        """SQLite is given the value where it has a type of its own for it, and otherwise the text."""
        declared = self._columns[column]
        if text is None or casts.kind(declared) not in ("boolean", "real", "double precision", "bytea"):
            return text
        value = casts.cast(text, column, declared)
        return text if isinstance(value, casts.Extreme) else value


class _PostgresTable(_SqlTable):
    key, mark = "ctid", "$"

    def __init__(self, cursor: Any, name: str) -> None:
        query = (
            "select attname, format_type(atttypid, atttypmod) from pg_attribute "
            "where attrelid = to_regclass($1) and attnum > 0 and not attisdropped order by attnum"
        )
        super().__init__(cursor, name, dict(cursor.execute(query, [_quoted(name)]).fetchall()))
        # A row's ctid holds only while nobody else writes.
        cursor.execute(f"lock table {self._name} in exclusive mode")

    def _selected(self, column: str) -> str:
        return f"{_quoted(column)}::text"

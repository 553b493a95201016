"""The real database behind a case's stores: its tables made, filled and read back."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from decimal import Decimal
from typing import Any

from conformance.model.case import Case, Table
from conformance.model.columns import TYPES, column
from conformance.model.errors import InputError, Unavailable
from conformance.model.values import Json, plain, reread
from conformance.system.scratch import Scratch


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _value(value: Any, declaration: str) -> Json:
    """One JSON form for a cell, whichever database it came from."""
    kind = column(declaration)[0] if declaration else ""
    if value is None:
        return None
    if kind == "bool" and value in (0, 1):
        return bool(value)
    if kind in ("json", "jsonb"):
        return reread(value)
    if isinstance(value, Decimal | float):
        return plain(float(value)) if Decimal(value).is_finite() else str(value)
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, str | int | list | dict) else str(value)


class Database:
    """What SQLite and PostgreSQL have in common."""

    kind: str
    dsn: str

    def __init__(self) -> None:
        self._open = ExitStack()
        self._made: dict[str, dict[str, str]] = {}
        self._scripted = False

    def close(self) -> None:
        self._open.close()

    def _change(self, statements: Sequence[str]) -> None:
        """Run statements as one transaction. Raises `ValueError` if they are at fault, else `Unavailable`."""
        raise NotImplementedError

    def _query(self, statement: str) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _literal(self, value: str | float | bool | None) -> str:
        raise NotImplementedError

    def _tables(self) -> list[str]:
        raise NotImplementedError

    def _drop(self, table: str) -> str:
        return f"drop table if exists {quoted(table)}"

    def load(self, case: Case) -> None:
        """Bring the case's tables to their starting rows. A store that it gives no table has none."""
        stale = self._stale(case)
        statements = [self._drop(name) for name in stale]
        kept = {name: columns for name, columns in self._made.items() if name not in stale}
        try:
            for name, table in case.tables.items():
                statements.append(f"delete from {quoted(name)}" if name in kept else self._create(name, table))
                statements.extend(self._insert(name, table, row) for row in table.rows)
            if case.sql:
                statements.append(case.sql)
            self._change(statements)
        except ValueError as error:
            raise InputError(
                f"{case.id}: its tables cannot be made: {error}.", "Correct its [tables] or its SQL."
            ) from None
        self._made = kept | {name: table.columns for name, table in case.tables.items()}
        self._scripted = bool(case.sql)

    def _stale(self, case: Case) -> list[str]:
        """The tables to drop. The rest are kept, since emptying a table is much quicker than making one."""
        if case.sql or self._scripted:
            return self._tables()
        stale = []
        for name, columns in self._made.items():
            reshaped = name in case.tables and case.tables[name].columns != columns
            meant_to_be_missing = name not in case.tables and name in case.source
            if reshaped or meant_to_be_missing:
                stale.append(name)
        return stale

    def _create(self, name: str, table: Table) -> str:
        columns = []
        for key, declaration in table.columns.items():
            kind, constraints = column(declaration)
            columns.append(f"{quoted(key)} {TYPES[kind]}{constraints}")
        return f"create table {quoted(name)} ({', '.join(columns)})"

    def _insert(self, name: str, table: Table, row: dict[str, Json]) -> str:
        values = []
        for key in table.columns:
            cell = row.get(key)
            if isinstance(cell, list | dict):
                cell = json.dumps(cell)
            values.append(self._literal(cell))
        return f"insert into {quoted(name)} values ({', '.join(values)})"

    def rows(self, case: Case) -> dict[str, list[Json]]:
        found = {}
        for name in self._tables() if case.sql else case.tables:
            columns = case.tables[name].columns if name in case.tables else {}
            try:
                rows = self._query(f"select * from {quoted(name)}")
            except ValueError:
                # The runtime dropped it, which a comparison will show.
                self._made.pop(name, None)
                continue
            found[name] = [{key: _value(cell, columns.get(key, "")) for key, cell in row.items()} for row in rows]
        return found


class _Unconnected(Database):
    """Collects its statements, in SQL that both kinds of database read."""

    def _change(self, statements: Sequence[str]) -> None:
        self.statements = list(statements)

    def _literal(self, value: str | float | bool | None) -> str:
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        return json.dumps(value)


def statements_for(tables: dict[str, Table]) -> list[str]:
    """What makes and fills the tables in an empty database."""
    database = _Unconnected()
    database.load(Case("", "", tables=tables))
    return database.statements


class Sqlite(Database):
    kind = "sqlite"

    def __init__(self) -> None:
        super().__init__()
        path = self._open.enter_context(closing(Scratch())).path / "stores.db"
        self.dsn = f"sqlite://{path}"
        connection = sqlite3.connect(path, isolation_level=None, timeout=10, check_same_thread=False)
        self._connection = self._open.enter_context(closing(connection))
        connection.executescript("pragma journal_mode = wal; pragma synchronous = off")
        connection.row_factory = sqlite3.Row
        # A user's SQL may make tables here, but not files elsewhere.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)

    def _fault(self, error: sqlite3.Error) -> Exception:
        self._connection.rollback()
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")):
            return Unavailable(f"SQLite failed: {error}.", "Free some space.", blocker="database_lost")
        return ValueError(str(error))

    def _change(self, statements: Sequence[str]) -> None:
        try:
            self._connection.executescript("\n;".join(["begin immediate", *statements, "commit"]))
        except sqlite3.Error as error:
            raise self._fault(error) from None

    def _query(self, statement: str) -> list[dict[str, Any]]:
        try:
            return [dict(row) for row in self._connection.execute(statement)]
        except sqlite3.Error as error:
            raise self._fault(error) from None

    def _literal(self, value: str | float | bool | None) -> str:
        return str(self._connection.execute("select quote(?)", (value,)).fetchone()[0])

    def _tables(self) -> list[str]:
        listing = "select name from sqlite_master where type = 'table' and name not like 'sqlite%' order by name"
        return [row["name"] for row in self._query(listing)]

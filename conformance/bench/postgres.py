"""A database of our own on a PostgreSQL server. Nothing else on that server is touched."""

import os
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import Any, Final

import psycopg
from psycopg import sql
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.rows import dict_row

from conformance.bench.addresses import database_at
from conformance.bench.database import Database, quoted
from conformance.model.errors import Unavailable
from conformance.system import clock
from conformance.system.janitor import drop_database, entrust

# Rows have to read the same on any server. A runtime that holds a lock for ever must not hang us too.
_SESSION: Final = "set timezone = 'UTC'; set datestyle = 'ISO'; set search_path = public; set lock_timeout = '20s'"

_environment_lock = threading.Lock()


@contextmanager
def _without_pg_variables() -> Iterator[None]:
    """They describe the user's own servers. libpq has no switch for them, and no argument overrides them all."""
    with _environment_lock:
        hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PG")}
        try:
            yield
        finally:
            os.environ.update(hidden)


def _connect(url: str, *, our_cluster: bool) -> psycopg.Connection[dict[str, Any]]:
    while True:
        stops = clock.stops()
        try:
            with _without_pg_variables() if our_cluster else nullcontext():
                return psycopg.connect(
                    url,
                    autocommit=True,
                    connect_timeout=10,
                    client_encoding="utf8",
                    row_factory=dict_row,
                    prepare_threshold=None,
                )
        except psycopg.OperationalError:
            # The time-outs of both sides went on while we were stopped.
            if clock.stops() == stops:
                raise


class _MomentLoader(Loader):
    """Python has no 24:00 and no infinite date. Such a cell is read as PostgreSQL writes it."""

    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, self.format)
        assert usual is not None
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> Any:
        try:
            return self._usual.load(data)
        except psycopg.DataError:
            return bytes(data).decode()


def _first_line(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


class Postgres(Database):
    kind = "postgresql"

    def __init__(self, url: str, name: str = "", *, temporary: bool = False) -> None:
        """`name` is for a server that has to know the address in advance.

        A `temporary` server is a cluster of our own, which takes the database along when it ends.
        """
        super().__init__()
        name = name or f"axon_conformance_{secrets.token_hex(6)}"
        self.dsn = database_at(url, name)
        try:
            with _connect(url, our_cluster=temporary) as admin:
                admin.execute(f"create database {quoted(name)} template template0 encoding 'UTF8' locale 'C'")
            if not temporary:
                self._open.callback(entrust("database", url, name))
                self._open.callback(self._remove, url, name)
            self._connection = self._open.enter_context(closing(_connect(self.dsn, our_cluster=temporary)))
            self._connection.execute(_SESSION)
            for kind in ("date", "time", "timestamp", "timestamptz"):
                self._connection.adapters.register_loader(kind, _MomentLoader)
        except psycopg.Error as error:
            self.close()
            raise Unavailable(
                f"No database can be made on the PostgreSQL server: {_first_line(error)}.",
                "Check that it runs, and that the role in --database-url may create databases.",
                blocker="postgres_unreachable",
            ) from None

    @staticmethod
    def _remove(url: str, name: str) -> None:
        with suppress(psycopg.Error):
            drop_database(url, name)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except psycopg.OperationalError as error:
            raise Unavailable(
                f"PostgreSQL was lost: {_first_line(error)}.",
                "Bring it back.",
                blocker="database_lost",
            ) from None
        except psycopg.Error as error:
            raise ValueError(_first_line(error)) from None

    def _change(self, statements: Sequence[str]) -> None:
        with self._guarded():
            self._connection.execute("\n;".join(statements).encode())

    def _query(self, statement: str) -> list[dict[str, Any]]:
        with self._guarded():
            return self._connection.execute(statement.encode()).fetchall()

    def _literal(self, value: str | float | bool | None) -> str:
        with self._guarded():
            return sql.Literal(value).as_string(self._connection)

    def _drop(self, table: str) -> str:
        return f"{super()._drop(table)} cascade"

    def _tables(self) -> list[str]:
        listing = "select tablename from pg_tables where schemaname = 'public' order by 1"
        return [row["tablename"] for row in self._query(listing)]

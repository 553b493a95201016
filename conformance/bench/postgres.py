"""A database of our own on a PostgreSQL server. Nothing else on that server is touched."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import psycopg
from psycopg import sql
from psycopg.rows import dict_row

from conformance.bench.database import Database, quoted
from conformance.model.errors import Unavailable
from conformance.system.janitor import drop_database, entrust


def database_at(url: str, name: str) -> str:
    """The address of another database on the same server."""
    parts = urlsplit(url)
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] != "dbname"])
    return f"{parts.scheme}://{parts.netloc}/{name}{'?' if query else ''}{query}"


def _first_line(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


class Postgres(Database):
    kind = "postgresql"

    def __init__(self, url: str, name: str = "", *, temporary: bool = False) -> None:
        """`name` is for a server that has to know the address in advance. A `temporary` one takes it along."""
        super().__init__()
        name = name or f"axon_conformance_{secrets.token_hex(6)}"
        self.dsn = database_at(url, name)
        try:
            with psycopg.connect(url, autocommit=True, connect_timeout=10) as admin:
                admin.execute(f"create database {quoted(name)} template template0 encoding 'UTF8' locale 'C'")
            if not temporary:
                self._open.callback(entrust("database", url, name))
                self._open.callback(self._remove, url, name)
            connection = psycopg.connect(
                self.dsn, autocommit=True, connect_timeout=10, row_factory=dict_row, prepare_threshold=None
            )
            self._connection = self._open.enter_context(closing(connection))
            # A runtime that holds a lock for ever must not hang us too.
            connection.execute("set lock_timeout = '20s'")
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
                "Once it is back, use --resume.",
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

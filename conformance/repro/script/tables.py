"""The tables, in a database that is made for this script and dropped afterwards."""

import contextlib
import json
import os
import secrets
import sqlite3
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit


class CannotRun(Exception):
    """Something is missing, so that nothing can be shown."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class PostgresTables:
    def __init__(self, server: str) -> None:
        self.name = f"axon_repro_{secrets.token_hex(6)}"
        self.server = urlsplit(server)
        settings = parse_qs(self.server.query)
        if self.server.scheme not in ("postgres", "postgresql") or "dbname" in settings or "password" in settings:
            raise CannotRun("Write the database's address as postgresql://USER:PASSWORD@HOST:PORT/DATABASE.")
        self.ours = self.server._replace(path=f"/{self.name}")
        self.dsn = f"postgresql://{self.ours.netloc}/{self.name}?{self.ours.query}".rstrip("?")
        self.psql(self.server, f"create database {self.name} template template0 encoding 'UTF8' locale 'C'")

    def psql(self, address: Any, sql: str, *options: str) -> str:
        env = dict(os.environ, PGCLIENTENCODING="UTF8", PGTZ="UTC", PGCONNECT_TIMEOUT="10")
        netloc = address.netloc
        if address.password:
            # Anyone on the machine can read a command line.
            env["PGPASSWORD"] = unquote(address.password)
            netloc = netloc.replace(f":{address.password}@", "@")
        url = f"postgresql://{netloc}{address.path}?{address.query}"
        command = ["psql", "-XqAtw", "-v", "ON_ERROR_STOP=1", "-d", url, *options]
        try:
            done = subprocess.run(command, input=sql, env=env, capture_output=True, encoding="utf-8")
        except FileNotFoundError:
            raise CannotRun("This program has tables, so psql has to be on PATH.") from None
        if done.returncode:
            raise CannotRun(f"psql failed: {done.stderr.strip()}")
        return done.stdout

    def names(self) -> "list[str]":
        return self.psql(self.ours, "select tablename from pg_tables where schemaname = 'public'").splitlines()

    def load(self, statements: "list[str]", free_sql: str) -> None:
        drops = [f"drop table if exists {quoted(name)} cascade" for name in self.names()]
        self.psql(self.ours, ";\n".join([*drops, *statements]))
        if free_sql:
            # Given so, no line of it is taken for one of psql's own commands.
            self.psql(self.ours, "", "-c", f"select 1; {free_sql}")

    def rows(self, name: str) -> Any:
        return json.loads(self.psql(self.ours, f"select coalesce(json_agg(_row), '[]') from {quoted(name)} _row"))

    def close(self) -> None:
        self.psql(self.server, f"drop database {self.name} with (force)")


class SqliteTables:
    def __init__(self, folder: Path) -> None:
        self.dsn = f"sqlite://{folder / 'stores.db'}"
        self.connection = sqlite3.connect(folder / "stores.db", isolation_level=None)
        self.connection.row_factory = sqlite3.Row
        self.connection.execute("pragma journal_mode = wal")
        # A program's own SQL may make tables here, but no file elsewhere.
        self.connection.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_ATTACH))

    def names(self) -> "list[str]":
        listing = "select name from sqlite_master where type = 'table' and name not like 'sqlite%'"
        return [row["name"] for row in self.connection.execute(listing)]

    def load(self, statements: "list[str]", free_sql: str) -> None:
        drops = [f"drop table {quoted(name)}" for name in self.names()]
        try:
            self.connection.executescript(";\n".join([*drops, *statements, free_sql]))
        except sqlite3.Error as error:
            raise CannotRun(f"The tables cannot be made: {error}.") from None

    def rows(self, name: str) -> Any:
        kinds = {row["name"]: row["type"] for row in self.connection.execute(f"pragma table_info({quoted(name)})")}
        rows = [dict(row) for row in self.connection.execute(f"select * from {quoted(name)}")]
        for row in rows:
            for column, cell in row.items():
                if kinds[column] == "boolean" and cell in (0, 1):
                    row[column] = bool(cell)
                elif isinstance(cell, bytes):
                    row[column] = cell.hex()
                elif kinds[column].startswith("json") and isinstance(cell, str):
                    with contextlib.suppress(ValueError):
                        row[column] = json.loads(cell)
        return rows

    def close(self) -> None:
        self.connection.close()

"""Choosing a bench's database, and opening it no sooner than a case needs it."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

from conformance.adapters import Manifest, Target
from conformance.bench.addresses import TEMPORARY
from conformance.bench.cluster import Cluster
from conformance.bench.database import Database, Sqlite
from conformance.model.errors import SetupError, Unavailable


def fixed_name(url: str) -> str:
    """The database for a server that we did not start, and which has to know the name in advance."""
    return f"axon_conformance_{hashlib.sha256(url.rstrip('/').encode()).hexdigest()[:12]}"


class Stores:
    def __init__(self, manifest: Manifest, target: Target) -> None:
        self._target = target
        self.kind = "postgresql" if target.database_url or target.url else manifest.database
        self.server_url = None if target.database_url == TEMPORARY else target.database_url
        """Where other benches on this machine can make their databases, once it is known."""
        self.fault: SetupError | None = None
        self.opened: Database | None = None
        self.cluster: Cluster | None = None
        self.temporary = False
        """Whether that server is a cluster of ours, on which dropping a database only costs time."""
        self._open = ExitStack()
        self._starting: Future[Cluster] | None = None

    def prepare(self) -> None:
        """Start our own cluster in the background, if it would be needed. That takes a second."""
        if self.kind == "postgresql" and self.server_url is None and not self._target.url:
            self._starting = self._open.enter_context(ThreadPoolExecutor(1)).submit(Cluster)
            self._open.callback(_close_started, self._starting)

    def database(self) -> Database:
        """Raises the same `SetupError` every time, once one has been met."""
        if self.fault:
            raise self.fault
        if self.opened is None:
            try:
                self.opened = self._open.enter_context(closing(self._connect()))
            except SetupError as error:
                self.fault = error
                raise
        return self.opened

    def _connect(self) -> Database:
        if self.kind == "sqlite":
            return Sqlite()
        from conformance.bench.postgres import Postgres

        url = self._target.url
        if self.server_url is None:
            if url:
                raise Unavailable(
                    "The store cases need a PostgreSQL server that both we and the runtime can reach.",
                    "Give it with --database-url.",
                    blocker="postgres_not_found",
                )
            if self._starting:
                self.cluster = self._starting.result()
            else:
                self.cluster = self._open.enter_context(closing(Cluster()))
            self.server_url, self.temporary = self.cluster.url, True
        return Postgres(self.server_url, fixed_name(url) if url else "", temporary=self.temporary)

    def close(self) -> None:
        self.opened = None
        self._open.close()


def _close_started(starting: Future[Cluster]) -> None:
    if starting.exception() is None:
        starting.result().close()

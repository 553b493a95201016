"""All that the interpreter knows of the outside: a model, tools and tables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from conformance.language import tree

Json = dict[str, Any]
Row = Mapping[str, str | None]
"""Cells are PostgreSQL's text for a value, or None for NULL."""


class Failure(Exception):
    """Why a node cannot go on. The interpreter adds which node it was."""


@dataclass(frozen=True)
class ToolRequest:
    """The model asks for a tool; `arguments` is JSON text."""

    id: str
    name: str
    arguments: str


class Model(Protocol):
    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        """Answer OpenAI-style chat messages token by token, or raise `Failure`."""


class Tools(Protocol):
    def call(self, tool: tree.Tool, arguments: Json) -> str:
        """The tool's answer, or raise `Failure`."""


@runtime_checkable
class TunableModel(Protocol):
    def tuned(self, sampling: Json) -> Model:
        """The same model, asked with this `temperature` or `max_tokens`."""


@runtime_checkable
class StreamingTools(Protocol):
    def chunks(self, tool: tree.Tool, arguments: Json) -> Iterator[str]:
        """The tool's answer as it arrives, or raise `Failure`."""


class Table(Protocol):
    """Holds rows and enforces constraints. Casting, filtering and ordering are done for it."""

    def columns(self) -> Mapping[str, str]:
        """Each column's type, as PostgreSQL spells it."""

    def rows(self) -> Mapping[Any, Row]:
        """Every row, under a key that holds while the table is open."""

    def insert(self, row: Row) -> None: ...

    def update(self, keys: Sequence[Any], values: Row) -> None: ...

    def delete(self, keys: Sequence[Any]) -> None: ...


class Database(Protocol):
    def table(self, dsn: str, name: str) -> AbstractContextManager[Table]:
        """Sole use of a table for one verb, which happens wholly or not at all; or raise `Failure`."""


@dataclass(frozen=True)
class Ports:
    model: Model
    tools: Tools
    database: Database
    environ: Mapping[str, str] = field(default_factory=dict)


def resource_address(program: tree.Program, name: str, environ: Mapping[str, str]) -> str:
    """Where a resource lives: the endpoint `db.main` is read from `AXON_RESOURCE_DB_MAIN`."""
    resource = program.find(tree.Resource, name)
    if resource is None or not resource.endpoint:
        raise Failure(f"resource '{name}' has no endpoint")
    return variable("AXON_RESOURCE_" + resource.endpoint.upper().replace(".", "_").replace("-", "_"), environ)


def variable(name: str, environ: Mapping[str, str]) -> str:
    if not environ.get(name):
        raise Failure(f"the environment variable {name} is not set")
    return environ[name]

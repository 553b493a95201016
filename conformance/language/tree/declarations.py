"""What stands at the top level of a program."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

from conformance.language.tree.statements import Block
from conformance.language.tree.values import Atom, Node, Number, Parameter, Scalar, Setting, Type


@dataclass(frozen=True)
class Record(Node):
    """A `type` declaration."""

    name: str
    fields: tuple[Parameter, ...] = ()
    range: tuple[Number, Number] | None = None


@dataclass(frozen=True)
class Tool(Node):
    name: str
    provider: str | None = None
    runtime: str | None = None
    parameters: tuple[Parameter, ...] = ()
    output_type: Type | None = None
    resource: str | None = None
    timeout: str | None = None
    effects: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    constraints: tuple[str, ...] = ()
    default: Scalar | None = None


@dataclass(frozen=True)
class Store(Node):
    name: str
    backend: str | None = None
    connection: str | None = None
    confidence_floor: Number | None = None
    capability: str | None = None
    resource: str | None = None
    schema: tuple[Column, ...] = ()
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Relation:
    kind: str
    source: str
    target: str
    weight: Number


@dataclass(frozen=True)
class Corpus(Node):
    name: str
    documents: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()
    adaptive: bool | None = None


@dataclass(frozen=True)
class Projection:
    store: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class StoreCorpus(Node):
    """`corpus C from axonstore { documents: S(id, title) relations: E(from, to, type, weight) }`."""

    name: str
    documents: Projection | None = None
    relations: Projection | None = None
    adaptive: bool | None = None


@dataclass(frozen=True)
class Persona(Node):
    name: str
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Anchor(Node):
    name: str
    on_violation: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Memory(Node):
    name: str
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Quota:
    """`rate: 1 per hour on Tool(T)`; `kind` is `rate` or `max`."""

    kind: str
    limit: int
    period: str
    tool: str


@dataclass(frozen=True)
class Budget(Node):
    name: str
    quotas: tuple[Quota, ...] = ()
    on_exhausted: str | None = None


@dataclass(frozen=True)
class Resource(Node):
    name: str
    kind: str | None = None
    endpoint: str | None = None
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Endpoint(Node):
    """`transport` is as written: `json`, `sse`, `sse(openai)`."""

    name: str
    method: str | None = None
    path: str | None = None
    execute: str | None = None
    body: Type | None = None
    query: tuple[Parameter, ...] = ()
    output: Type | None = None
    transport: str | None = None
    backend: str | None = None
    public: bool | None = None
    requires: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Run(Node):
    flow: str
    arguments: tuple[Atom, ...] = ()
    persona: str | None = None
    anchors: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()


@dataclass(frozen=True)
class Flow(Node):
    name: str
    parameters: tuple[Parameter, ...] = ()
    returns: Type | None = None
    body: Block = ()


Source = Store | Corpus | StoreCorpus | Memory | Resource
Declaration = Record | Tool | Source | Persona | Anchor | Budget | Endpoint | Run | Flow
D = TypeVar("D", bound=Declaration)


@dataclass(frozen=True)
class Program:
    declarations: tuple[Declaration, ...] = ()

    def all(self, kind: type[D]) -> tuple[D, ...]:
        """The declarations of one kind, in source order."""
        return tuple(found for found in self.declarations if isinstance(found, kind))

    def find(self, kind: type[D], name: str | None) -> D | None:
        """The first declaration of this kind and name."""
        named = (found for found in self.all(kind) if not isinstance(found, Run) and found.name == name)
        return next(named, None)

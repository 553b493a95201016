"""The statements of a flow, and how to walk and rebuild them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from conformance.language.tree.values import (
    Argument,
    Assignment,
    Atom,
    Bool,
    Expression,
    Node,
    Number,
    Reference,
    Scalar,
    Text,
    Type,
)


@dataclass(frozen=True)
class Step(Node):
    name: str
    ask: str | None = None
    apply: str | None = None
    given: Atom | None = None
    output: Type | None = None
    persona: str | None = None
    confidence_floor: Number | None = None


@dataclass(frozen=True)
class Use(Node):
    """`use T(k = v)`, or the legacy `use T on x` when `on` is set."""

    tool: str
    arguments: tuple[Argument, ...] = ()
    on: Scalar | None = None


@dataclass(frozen=True)
class Navigate(Node):
    """`seed` is written `from:`."""

    corpus: str
    query: str = ""
    seed: str | None = None
    budget: int | None = None
    where: str | None = None
    output: str | None = None
    trail: bool | None = None
    depth: int | None = None


@dataclass(frozen=True)
class Persist(Node):
    store: str
    values: tuple[Assignment, ...] = ()


@dataclass(frozen=True)
class Retrieve(Node):
    """`alias` is written `as:`."""

    store: str
    where: str | None = None
    alias: str | None = None
    order_by: str | None = None
    limit: Scalar | None = None


@dataclass(frozen=True)
class Mutate(Node):
    store: str
    where: str | None = None
    values: tuple[Assignment, ...] = ()


@dataclass(frozen=True)
class Purge(Node):
    store: str
    where: str | None = None


@dataclass(frozen=True)
class Remember(Node):
    value: Text | Number | Bool | Reference
    memory: str | None = None


@dataclass(frozen=True)
class Recall(Node):
    name: str
    memory: str | None = None


@dataclass(frozen=True)
class Let(Node):
    name: str
    value: Expression
    type: Type | None = None


@dataclass(frozen=True)
class If(Node):
    condition: Expression
    then: Block = ()
    otherwise: Block = ()


@dataclass(frozen=True)
class For(Node):
    variable: str
    source: Reference
    body: Block = ()


@dataclass(frozen=True)
class Break(Node):
    pass


@dataclass(frozen=True)
class Continue(Node):
    pass


@dataclass(frozen=True)
class Return(Node):
    value: Atom


@dataclass(frozen=True)
class Par(Node):
    """Each statement is one branch."""

    branches: Block = ()


@dataclass(frozen=True)
class Hibernate(Node):
    event: str
    timeout: str | None = None


StoreVerb = Persist | Retrieve | Mutate | Purge
Control = Let | If | For | Break | Continue | Return | Par | Hibernate
Statement = Step | Use | Navigate | Remember | Recall | StoreVerb | Control
Block = tuple[Statement, ...]


def blocks(statement: Statement) -> tuple[Block, ...]:
    """The blocks directly inside a statement: two for `if`, one for `for` and `par`, else none."""
    match statement:
        case If():
            return (statement.then, statement.otherwise)
        case For():
            return (statement.body,)
        case Par():
            return (statement.branches,)
    return ()


def with_blocks(statement: Statement, new: Sequence[Block]) -> Statement:
    """The statement with its `blocks` replaced."""
    if len(new) != len(blocks(statement)):
        raise ValueError(f"{type(statement).__name__} holds {len(blocks(statement))} blocks, not {len(new)}")
    match statement:
        case If():
            return replace(statement, then=new[0], otherwise=new[1])
        case For():
            return replace(statement, body=new[0])
        case Par():
            return replace(statement, branches=new[0])
    return statement


def walk(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement at any depth, in source order, a container before its contents."""
    for statement in block:
        yield statement
        for inner in blocks(statement):
            yield from walk(inner)

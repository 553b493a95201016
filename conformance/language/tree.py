"""The syntax tree: frozen, hashable, and equal wherever its nodes stand in the source.

This module has every class of node and value, and the ways to walk and rebuild them.
"""

# Whatever is declared is at hand here, with no second list to keep in step.
# ruff: noqa: F403, F405

import dataclasses
import functools
import typing
from collections.abc import Iterable, Iterator, Sequence

import conformance.language.constructs.unread  # noqa: F401 (importing it declares its keywords)
from conformance.language.constructs.analysis import *
from conformance.language.constructs.cognition import *
from conformance.language.constructs.construct import *
from conformance.language.constructs.declarations import *
from conformance.language.constructs.events import *
from conformance.language.constructs.guards import *
from conformance.language.constructs.statements import *
from conformance.language.values import *

_D = typing.TypeVar("_D", bound=Declaration)


@dataclasses.dataclass(frozen=True)
class Program:
    declarations: tuple[Declaration, ...] = ()

    def all(self, kind: type[_D]) -> tuple[_D, ...]:
        """The declarations of one kind, in source order, also those inside `know { }` and its like."""
        if kind not in self._by_kind:
            self._by_kind[kind] = tuple(found for found in _flattened(self.declarations) if isinstance(found, kind))
        return self._by_kind[kind]

    @functools.cached_property
    def _by_kind(self) -> dict[type, tuple[typing.Any, ...]]:
        return {}

    def find(self, kind: type[_D], name: str | None) -> _D | None:
        """The first declaration of this kind and name."""
        for found in self.named(name or ""):
            if isinstance(found, kind):
                return found
        return None

    def named(self, name: str) -> Sequence[Declaration]:
        """The declarations of this name. A program that compiles has at most one."""
        return self._by_name.get(name, ())

    @functools.cached_property
    def _by_name(self) -> dict[str, list[Declaration]]:
        index: dict[str, list[Declaration]] = {}
        for declaration in _flattened(self.declarations):
            if name := declared_name(declaration):
                index.setdefault(name, []).append(declaration)
        return index


def _flattened(declarations: Iterable[Declaration]) -> Iterator[Declaration]:
    for declaration in declarations:
        yield declaration
        if isinstance(declaration, Know):
            yield from _flattened(declaration.declarations)


def declared_name(declaration: Declaration) -> str:
    """Empty for one that has no name of its own, such as a `run`."""
    if declaration.construct.keyword == "run":
        return ""
    return getattr(declaration, "name", "")


def _block_attributes(node: Node) -> list[str]:
    found = []
    for attribute, shape in node.construct.block_shapes.items():
        if getattr(node, attribute) or not shape.among_fields:
            found.append(attribute)
    return found


def blocks(node: Node) -> tuple[Block, ...]:
    """The blocks directly inside a node: two for `if`, one for `for`, and one for a step only if it has forms."""
    if isinstance(node, Opaque):
        return node.inner
    if not node.construct.block_shapes:
        return ()
    return tuple(getattr(node, attribute) for attribute in _block_attributes(node))


def places_inside(node: Node) -> list[Place]:
    """The place of each of the node's `blocks`."""
    if isinstance(node, Opaque):
        return [Place.FLOW] * len(node.inner)
    return [node.construct.shapes[attribute].holds or Place.FLOW for attribute in _block_attributes(node)]


def with_blocks(node: N, new: Sequence[Block]) -> N:
    """The node with its `blocks` replaced."""
    if len(new) != len(blocks(node)):
        raise ValueError(f"{type(node).__name__} holds {len(blocks(node))} blocks, not {len(new)}")
    changes: dict[str, typing.Any]
    if isinstance(node, Opaque):
        changes = {"inner": tuple(new)}
    else:
        changes = dict(zip(_block_attributes(node), new, strict=True))
    return dataclasses.replace(node, **changes)


def walk(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement at any depth, in source order, a container before its contents."""
    pending = list(block)[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        for inner in reversed(blocks(statement)):
            pending.extend(reversed(inner))


def contents(node: Node) -> Iterator[Node]:
    """The node and every statement inside it."""
    yield node
    for block in blocks(node):
        yield from walk(block)


def statements_in(declarations: Iterable[Declaration]) -> Iterator[Statement]:
    """Those of every flow, agent and daemon."""
    return walk(statement for declared in declarations for block in blocks(declared) for statement in block)


def opaque_parts(node: Node) -> Iterator[Opaque]:
    """All that the parser could not read in a node and in the statements inside it."""
    for part in contents(node):
        if isinstance(part, Opaque):
            yield part
        yield from part.unknown

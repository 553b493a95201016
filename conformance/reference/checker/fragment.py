"""The fragment of AXON that the reference implements. The parser reads far more, so the rest is refused here."""

from collections.abc import Iterator
from copy import copy
from typing import Final

from conformance.language import ParseError, Unsupported, parse, tree
from conformance.reference import services, steering

_IMPLEMENTED: Final = frozenset(
    {
        *(tree.Record, tree.Tool, tree.Store, tree.Corpus, tree.StoreCorpus, tree.Persona, tree.Anchor, tree.Memory),
        *(tree.Budget, tree.Resource, tree.Endpoint, tree.Cors, tree.Run, tree.Flow),
        *(tree.Step, tree.Use, tree.Navigate, tree.Persist, tree.Retrieve, tree.Mutate, tree.Purge, tree.Remember),
        *(tree.Recall, tree.Let, tree.If, tree.For, tree.Break, tree.Continue, tree.Return, tree.Par, tree.Hibernate),
        *services.IMPLEMENTED,
        *steering.IMPLEMENTED,
    }
)

_UNIMPLEMENTED_PARTS: Final[dict[type[tree.Node], dict[str, str]]] = {
    tree.Record: {
        "condition": "`where` on a type",
        "identifier": "`identifier` on a type",
        "compliance": "`compliance` on a type",
    },
    tree.Tool: {"shield": "the field 'shield' of `tool`"},
    tree.Store: {"secret_class": "the field 'class' of `axonstore`"},
    tree.Endpoint: {"shield": "the field 'shield' of `axonendpoint`"},
    tree.Retrieve: {
        "aggregate": "the field 'aggregate' of `retrieve`",
        "group_by": "the field 'group_by' of `retrieve`",
    },
}
"""The attributes of implemented nodes that must not be set, and what to call each."""


def parse_fragment(source: str) -> tree.Program:
    """Parse as a compiler does: raises `ParseError` at the first thing that the reference does not implement."""
    program = parse(source)
    if error := first_outside(program):
        # The error belongs to a tree that other threads may share.
        raise copy(error)
    return program


def first_outside(program: tree.Program) -> ParseError | None:
    """Why the program is refused, if any of it lies outside the fragment or is not AXON at all."""
    for declaration in program.all(tree.Declaration):
        for node in tree.contents(declaration):
            for error in _errors(node):
                return error
    return None


def _errors(node: tree.Node) -> Iterator[ParseError]:
    if isinstance(node, tree.Opaque):
        yield node.error or Unsupported(node.line, 1, f"`{node.keyword}`")
    elif isinstance(node, tree.McpCorpus):
        yield Unsupported(node.line, 1, "`corpus from mcp`")
    elif type(node) not in _IMPLEMENTED:
        family = "statement" if isinstance(node, tree.Statement) else "declaration"
        yield Unsupported(node.line, 1, f"`{node.construct.keyword}` as a {family}")
    for field in node.unknown:
        yield from _errors(field)
    for attribute, words in _UNIMPLEMENTED_PARTS.get(type(node), {}).items():
        if getattr(node, attribute) not in (None, ()):
            yield Unsupported(node.line, 1, words)

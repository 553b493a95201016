"""Which names a statement reads and binds, and whether a flow keeps to the scope that every runtime gives."""

import re
from collections.abc import Iterator
from typing import Final

from conformance.language import tree

PLACEHOLDER: Final = re.compile(r"\$\{(\w+)[\w.]*\}")
MAX_DEPTH: Final = 8
MAX_STORE_VERBS_IN_PAR: Final = 10


def expressions(node: tree.Statement) -> Iterator[tree.Expression]:
    """The statement's own expressions at any depth, with its ask, query or filter as text."""
    pending: list[object] = [getattr(node, name, None) for name in ("value", "condition", "source", "on", "limit")]
    pending += [pair.value for name in ("arguments", "values") for pair in getattr(node, name, ())]
    pending += [tree.Text(text) for name in ("ask", "query", "where") if (text := getattr(node, name, None))]
    while pending:
        if isinstance(found := pending.pop(), tree.Expression):
            yield found
            pending += tree.operands(found)


def names_read(node: tree.Statement) -> Iterator[str]:
    for found in expressions(node):
        if isinstance(found, tree.Reference):
            yield found.name
        elif isinstance(found, tree.Text):
            yield from PLACEHOLDER.findall(found.value)


def name_bound(node: tree.Statement) -> str | None:
    """What the statements after this one can read."""
    match node:
        case tree.Step() | tree.Let() | tree.Recall():
            return node.name
        case tree.Use():
            return f"{node.tool}_result"
        case tree.Navigate():
            return node.output
        case tree.Retrieve():
            return node.alias
    return None


def well_scoped(block: tree.Block, bound: frozenset[str], around: tuple[type, ...] = ()) -> bool:
    """Names are read only in the block that binds them, nothing jumps out of a `par`, and limits are kept."""
    for node in block:
        if not (bound.issuperset(names_read(node)) and _may_stand(node, around)):
            return False
        inner = bound | {node.variable} if isinstance(node, tree.For) else bound
        if not all(well_scoped(each, inner, (*around, type(node))) for each in tree.blocks(node)):
            return False
        if around[-1:] != (tree.Par,) and (name := name_bound(node)):
            bound |= {name}
    return True


def _may_stand(node: tree.Statement, around: tuple[type, ...]) -> bool:
    match node:
        case tree.Break() | tree.Continue():
            return [kind for kind in around if kind is not tree.If][-1:] == [tree.For]
        case tree.Return() | tree.Remember() | tree.Hibernate():
            return tree.Par not in around
        case tree.Par():
            verbs = sum(isinstance(inner, tree.StoreVerb | tree.Navigate) for inner in tree.walk(node.branches))
            return bool(node.branches) and verbs <= MAX_STORE_VERBS_IN_PAR and len(around) < MAX_DEPTH
        case tree.If() | tree.For():
            return bool(tree.blocks(node)[0]) and len(around) < MAX_DEPTH
    return True


def mentioned(node: tree.Node) -> Iterator[str]:
    for attribute in ("tool", "apply", "store", "corpus", "memory", "resource", "persona"):
        if name := getattr(node, attribute, None):
            yield name
    if isinstance(node, tree.StoreCorpus):
        yield from (source.store for source in (node.documents, node.relations) if source)
    if isinstance(node, tree.Budget):
        yield from (quota.tool for quota in node.quotas)
    if isinstance(node, tree.Run):
        yield from node.anchors
    if isinstance(node, tree.Flow):
        yield from (p.type.name for p in node.parameters)
        yield from (name for inner in tree.walk(node.body) for name in mentioned(inner))

"""Whether a flow keeps to what every runtime gives: its scope, its places for each statement, and its limits."""

from typing import Final

from conformance.language import scope, tree

MAX_DEPTH: Final = 8
MAX_STORE_VERBS_IN_PAR: Final = 10
"""A runtime's stack and its pool of connections end somewhere, and no page says where."""


def unsoundness(flow: tree.Flow) -> set[str]:
    """Each way in which the flow strays, in words. An edit may keep those that were there, and add none."""
    faults = {f"{name} is read outside its scope" for name in scope.unbound_names(flow)}
    faults |= {f"a `{node.construct.keyword}` stands where it may not" for node in scope.misplaced(flow.body)}
    if not flow.body:
        faults.add("the flow is empty")
    if _depth(flow.body) > MAX_DEPTH:
        faults.add("its blocks nest too deep")
    for node in tree.walk(flow.body):
        if isinstance(node, tree.If | tree.For | tree.Par) and not tree.blocks(node)[0]:
            faults.add("a block is empty")
        if isinstance(node, tree.Par) and _store_verbs(node.branches) > MAX_STORE_VERBS_IN_PAR:
            faults.add("a `par` has too many store verbs")
    return faults


def _depth(block: tree.Block) -> int:
    nested = [inner for node in block for inner in tree.blocks(node) if inner]
    return 1 + max(map(_depth, nested)) if nested else 0


def _store_verbs(block: tree.Block) -> int:
    return sum(node.construct.effect in (tree.Effect.READ, tree.Effect.WRITE) for node in tree.walk(block))

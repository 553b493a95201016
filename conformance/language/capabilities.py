"""What a runner may leave out, and which of those things a program needs.

A runtime is held only to the constructs that its runner declares. Most capabilities are named where a construct is
declared; constructs that make no sense apart share one.
"""

from collections.abc import Iterator
from typing import Final

from conformance.language import tree

SUBFLOW: Final = "subflow"
"""`run` inside a flow, and a step that applies a flow."""
STREAMING_TOOL: Final = "streaming_tool"
"""A step that applies a tool with a `stream:` effect."""
WAKING: Final = "waking"
"""An `emit` wakes a flow that hibernates on its channel."""
ENDPOINT: Final = "endpoint"
"""A case's own endpoint, with its method, parameters and other fields."""
REPLAY: Final = "replay"
"""An endpoint keeps a record of a request, which the adapter can ask for."""

OF_THE_FIRST_EDITION: Final = ("hibernate", "budget", "resource", "capability")
"""Those that its parser and its reference knew."""


def _declared() -> Iterator[str]:
    for by_keyword in tree.CONSTRUCTS.values():
        for constructs in by_keyword.values():
            for construct in constructs:
                yield construct.capability
                yield from construct.field_capabilities.values()


CAPABILITIES: Final = tuple(sorted({*_declared(), SUBFLOW, STREAMING_TOOL, WAKING, ENDPOINT, REPLAY} - {""}))


def of_node(program: tree.Program, node: tree.Node) -> Iterator[str]:
    """What the node itself needs, apart from the statements inside it."""
    construct = node.construct
    if construct.capability:
        yield construct.capability
    for attribute, capability in construct.field_capabilities.items():
        if getattr(node, attribute, None) not in (None, ()):
            yield capability
    if isinstance(node, tree.Step) and node.apply:
        tool = program.find(tree.Tool, node.apply)
        if tool and tool.streams:
            yield STREAMING_TOOL
        if program.find(tree.Flow, node.apply):
            yield SUBFLOW
    if isinstance(node, tree.Hibernate) and is_emitted_on(program, node.event):
        yield WAKING


def is_emitted_on(program: tree.Program, channel: str) -> bool:
    for declaration in program.all(tree.Declaration):
        for node in tree.contents(declaration):
            if isinstance(node, tree.Emit) and node.channel == channel:
                return True
    return False


def needed(program: tree.Program) -> tuple[str, ...]:
    """All that a runner has to declare before it is given this program. It has to compile what no flow runs, too."""
    found: set[str] = set()
    for declaration in program.all(tree.Declaration):
        for node in tree.contents(declaration):
            found.update(of_node(program, node))
    return tuple(sorted(found))

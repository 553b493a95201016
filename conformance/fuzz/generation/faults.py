"""Drawing the nodes that fail, and those that a gate may refuse."""

from typing import Final

from conformance.fuzz.generation import catalogue
from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import FACTS, KEYS, NOTES, TITLES, call, fields
from conformance.fuzz.generation.nodes import Maker, fetch
from conformance.language import tree
from conformance.model.case import Script
from conformance.model.values import Json


def _failing_step(**how: Json) -> Maker:
    def make(builder: Builder, position: Position) -> tree.Block:
        tag = builder.tag("ask")
        builder.model.append(Script(tag, reply=builder.tag("planted"), **how))
        return (tree.Step(builder.fresh("S"), f"{tag} {builder.template(position)}"),)

    return make


def _failing_tool(**how: Json) -> Maker:
    def make(builder: Builder, position: Position) -> tree.Block:
        block = fetch(builder, position)
        builder.tools[-1] = Script(tool=builder.tools[-1].tool, reply=builder.tag("planted"), **how)
        return block

    return make


def _failing_write(node: tree.Statement) -> Maker:
    def make(builder: Builder, position: Position) -> tree.Block:
        builder.rows |= {KEYS: ({"id": "k1", "body": "a"},), FACTS: ({"id": "k1", "_confidence": 0.9},)}
        builder.rows.setdefault(NOTES, ({"id": "k1", "body": "a", "n": 1},))
        return (node,)

    return make


UNREACHABLE: Final = tree.Persist(catalogue.DOWN, fields(id="a"))

_DISCONNECTED: Final[tree.Block] = (
    UNREACHABLE,
    tree.Retrieve(catalogue.DOWN, alias="lost"),
    tree.Mutate(catalogue.DOWN, None, fields(id="a")),
    tree.Purge(catalogue.DOWN),
    tree.Navigate("Lost", "beta", TITLES[0]),
)
_REJECTED: Final[tree.Block] = (
    tree.Persist(FACTS, fields(id="low", _confidence=0.5)),
    tree.Persist(FACTS, fields(id="low", _confidence=0.79)),
    tree.Mutate(FACTS, None, fields(_confidence=0.1)),
    tree.Persist(KEYS, fields(id="k1", body="again")),
    tree.Persist(KEYS, fields(id="k9")),
    tree.Persist(NOTES, fields(id="bad", n="many")),
    tree.Mutate(NOTES, None, fields(n="many")),
    tree.Persist(NOTES, fields(id="bad", absent_column="a")),
    tree.Purge(NOTES, "absent_column = 1"),
)

TABLELESS_FAULTS: Final[tuple[Maker, ...]] = (
    *(_failing_step(fail=status) for status in (500, 401)),
    *(_failing_step(fault=fault) for fault in ("cut", "garble", "error")),
    *(_failing_tool(fail=status) for status in (500, 404)),
    _failing_tool(fault="cut"),
    *map(_failing_write, _DISCONNECTED),
)
FAULTS: Final = (*TABLELESS_FAULTS, *map(_failing_write, _REJECTED))
"""Every node that can fail, with every cause that the world can script."""


def _over_budget(builder: Builder, position: Position) -> tree.Block:
    builder.settings.append("budget")
    return (call("Metered", v=tree.Text("first")), call("Metered", v=tree.Text("second")))


def _guarded_write(builder: Builder, position: Position) -> tree.Block:
    # At the top level a compiler may refuse the write, which leaves nothing to compare.
    write = tree.Persist(catalogue.GUARDED, fields(id="a"))
    return (tree.If(tree.Bool(True), (write,)),)


GATED: Final[dict[str, Maker]] = {
    "hibernate": lambda builder, position: () if position.in_par else (tree.Hibernate("wake", "1h"),),
    "budget": _over_budget,
    "resource": lambda builder, position: (tree.Persist(catalogue.WIRED, fields(id="a")),),
    "capability": _guarded_write,
}
"""By the capability that a runner has to declare."""

"""Drawing the nodes that hold no block. Each maker gives the statements of one node and binds its result."""

import json
from collections.abc import Callable
from typing import Final

from conformance.fuzz.generation import catalogue, values
from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import FACTS, NOTES, call, fields, literal, probe
from conformance.language import tree
from conformance.model.case import Script
from conformance.model.values import Json
from conformance.prediction.relations import chunked

Maker = Callable[[Builder, Position], tree.Block]

_EXTRA_CELLS: Final[tuple[Json, ...]] = ({}, {"flag": True}, {"score": 0.25}, {"flag": False, "score": -1.5})


def _ask(builder: Builder, position: Position, reply: str, **parts: Json) -> tree.Step:
    tag = builder.tag("ask")
    if builder.maybe("chunks") and reply:
        builder.model.append(Script(tag, tokens=chunked(reply, builder.pick((1, 2, 7)))))
    else:
        builder.model.append(Script(tag, reply=reply))
    return tree.Step(builder.fresh("S"), f"{tag} {builder.template(position)}", **parts)


def step(builder: Builder, position: Position) -> tree.Block:
    reply = builder.text(data=True)
    if reply in values.PLAIN:
        reply = f"{reply} {builder.tag('said')}"
    node = _ask(builder, position, reply)
    position.bind(node.name, "text", step=True, value=reply)
    return (node,)


def listing_step(builder: Builder, position: Position) -> tree.Step:
    return _ask(builder, position, json.dumps(builder.value("texts", data=True)), output=catalogue.TYPES["texts"])


def apply(builder: Builder, position: Position) -> tree.Block:
    tool, tag = builder.pick(("Offer", "Schemaless")), builder.tag("ask")
    asked = {"topic": builder.tag("topic")} if tool == "Offer" and builder.maybe("tool-calls") else None
    builder.model.append(Script(tag, reply=builder.tag("said"), call=asked))
    node = tree.Step(builder.fresh("S"), f"{tag} {builder.template(position)}", apply=tool)
    position.bind(node.name, "text", step=True)
    return (node,)


def show(builder: Builder, position: Position) -> tree.Block:
    if position.in_par or builder.one_in(3):
        return (probe(tree.Text(f"{builder.tag('tag')} {builder.template(position)}")),)
    return (probe(builder.argument(position, "text")),)


def fetch(builder: Builder, position: Position) -> tree.Block:
    """A tool whose answer later nodes read. It is the node's own, so no other block binds that name."""
    tool, reply = catalogue.own_tool(builder.fresh("Fetch")), builder.text(data=True)
    builder.declarations.append(tool)
    builder.tools.append(Script(tool=tool.name.lower(), reply=reply))
    block = (call(tool.name, v=builder.argument(position, "text")),)
    position.bind(f"{tool.name}_result", "text", value=reply)
    if not builder.maybe("repeats", 3):
        return block
    tag = builder.tag("tag")
    builder.tools.insert(0, Script(tag, tool.name.lower(), "superseded"))
    return (call(tool.name, v=tree.Text(tag)), *block)


def typed(builder: Builder, position: Position) -> tree.Block:
    kind = builder.pick(("int", "float", "bool", "mixed", "mixed", "slugless", "legacy"))
    if kind == "legacy":
        return (tree.Use("Loose", on=tree.Text(f"{builder.tag('tag')} {builder.template(position)}")),)
    if kind == "slugless":
        return (call("Slugless", v=builder.argument(position, "text")),)
    if kind != "mixed":
        return (probe(builder.argument(position, kind), kind),)
    kinds = {"v": "text", "n": "int", "f": "float", "b": "bool"}
    order = builder.pick(("vnfb", "vn", "bv", "v", "fnv"))
    return (call("Mixed", **{name: builder.argument(position, kinds[name]) for name in order}),)


def lists(builder: Builder, position: Position) -> tree.Block:
    kind = builder.pick(("texts", "ints"))
    return (probe(builder.argument(position, kind), kind),)


def calling(*tools: str) -> Maker:
    return lambda builder, position: (call(builder.pick(tools), v=builder.argument(position, "text")),)


def let(builder: Builder, position: Position) -> tree.Block:
    name, kind = builder.variable(builder.fresh("v")), builder.pick(("text", "int", "text", "bool", "float"))
    steps = [known for known in position.names if known.step]
    value: tree.Expression
    known = None
    if steps and builder.maybe("let-output"):
        kind, value = "text", tree.Reference(builder.pick(steps).reference.name, ("output",))
    elif kind == "int" and builder.maybe("expressions"):
        value = builder.number(position)
    elif kind == "bool" and builder.maybe("expressions"):
        value = tree.Binary("and", builder.comparison(position), builder.comparison(position))
    elif builder.one_in(3) and (other := builder.name(position, kind, bare=True)):
        value = other.reference
    else:
        value = literal(known := builder.value(kind))
    position.bind(name, kind, value=known)
    if known is not None and builder.one_in(5):
        return (tree.Let(name, literal(builder.value(kind))), tree.Let(name, value))
    return (tree.Let(name, value),)


def memory(builder: Builder, position: Position) -> tree.Block:
    jar, block = builder.pick(("Jar", "Box")), list[tree.Statement]()
    for _ in range(0 if position.in_par else builder.pick((1, 1, 2, 0))):
        value: tree.Reference | tree.Text
        if builder.maybe("namesakes"):
            value = tree.Text(builder.text())
        elif (name := builder.name(position, "text", bare=True)) and not name.reference.fields:
            value = name.reference
        else:
            value = tree.Text(builder.pick(values.PLAIN))
        block.append(tree.Remember(value, jar if not block else builder.pick(("Jar", "Box"))))
    recalled = (
        position.bind(builder.variable(builder.fresh("m")), "text") for _ in range(1 + builder.maybe("repeats"))
    )
    return (*block, *(tree.Recall(name.reference.name, jar) for name in recalled))


def seed_notes(builder: Builder) -> None:
    if NOTES not in builder.rows:
        rows = (
            {"id": f"k{number}", "body": builder.text(data=True), "n": builder.pick(values.SMALL)}
            | builder.pick(({"flag": True}, {}, {"flag": False}))
            for number in (2, 1, 3)[: builder.pick((3, 2, 3, 1, 0))]
        )
        builder.rows[NOTES] = tuple(rows)


def where(builder: Builder, position: Position) -> str | None:
    def test() -> str:
        column = builder.pick(("id", "n", "n", "body", "flag"))
        if column == "id":
            return f"id {builder.pick(('=', '!='))} 'k{builder.pick((1, 2, 3))}'"
        if column == "n":
            fraction = ".4" if builder.maybe("decimal-filters") else ""
            bound = builder.pick([row["n"] for row in builder.rows[NOTES]] or values.SMALL)
            return f"n {builder.pick(('=', '!=', '<', '<=', '>', '>='))} {bound}{fraction}"
        if column == "flag":
            return f"flag {builder.pick(('= true', '= false', '= null', '!= null', '!= true'))}"
        name = builder.name(position, "text")
        return f"body = '{name.placeholder}'" if name else f"body like '{builder.pick(('a%', '%r', 'c%', '_'))}'"

    tests = [test() for _ in range(builder.pick((1, 1, 1, 2, 3, 0)))]
    return "".join(f" {builder.pick(('and', 'or'))} " * bool(index) + each for index, each in enumerate(tests)) or None


def store(builder: Builder, position: Position) -> tree.Block:
    seed_notes(builder)
    verb = builder.pick(("persist", "mutate", "purge", "persist", "mutate", "rated"))
    if verb == "purge":
        return (tree.Purge(NOTES, where(builder, position)),)
    if verb == "rated":
        return (tree.Persist(FACTS, fields(id=builder.fresh("r"), _confidence=builder.pick((0.9, 0.8, 1)))),)
    name = builder.name(position, "int") if builder.one_in(3) else None
    written: dict[str, Json] = {
        "body": builder.template(position),
        "n": name.placeholder if name else builder.pick(values.SMALL),
    }
    written |= builder.pick(_EXTRA_CELLS)
    if verb == "mutate":
        return (tree.Mutate(NOTES, where(builder, position), fields(**written)),)
    return (tree.Persist(NOTES, fields(id=builder.fresh("r"), **written)),)

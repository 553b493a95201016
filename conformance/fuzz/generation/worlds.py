"""Drawing a world that misbehaves: other deliveries, a model that fails for a while, and long texts.

Each maker gives the few nodes that its world acts on. The flow round them is drawn as any other.
"""

from dataclasses import replace
from typing import Final

from conformance.delivery import DELIVERIES
from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import NOTES, TYPES, call, fields, own_tool, probe
from conformance.language import tree
from conformance.model.case import WORDED_FAULTS, Script
from conformance.model.values import Json

_PHRASES: Final = ("one two three", "año 中文 🙂 fin", 'say "data: x" \n\n then \u2028 [DONE]', " lead and trail ")
SPEECH: Final = (*_PHRASES, *[" ".join(_PHRASES)] * 2)
"""Texts of several tokens, with what a careless reader of streams trips on. Some have all of it."""

_USUAL: Final = [name for name, each in DELIVERIES.items() if not each.rare]
_RARE: Final = [name for name, each in DELIVERIES.items() if each.rare]

PASSING: Final[tuple[dict[str, Json], ...]] = (
    *({"fail": status} for status in (503, 429, 500, 503, 429, 503)),
    *({"fault": fault, "at": at} for fault in ("cut", "stop") for at in (0, 1, 2)),
    *({"fault": fault, "at": 1} for fault in ("torn", "garble", "error")),
)
_LASTING: Final[tuple[dict[str, Json], ...]] = (
    *({"fault": fault, "at": at} for fault in ("stop", "torn") for at in (1, 0, 3)),
    *({"fault": fault, "at": 1} for fault in ("cut", "garble")),
)

LONG: Final = "stretched"
SIZES: Final = (4_200, 1_100, 8_300, 17_000, 66_000, 66_000)
"""Just past the sizes that buffers tend to have."""


def _speaking_step(builder: Builder, position: Position, *before: dict[str, Json]) -> tree.Step:
    """A step whose answer later nodes read. `before` is how its first calls go."""
    tag, reply = builder.tag("ask"), f"{builder.tag('said')} {builder.pick(SPEECH)}"
    builder.model += [*(Script(tag, reply=reply, **how) for how in before), Script(tag, reply=reply)]
    step = tree.Step(builder.fresh("S"), tag)
    position.bind(step.name, "text", step=True, value=reply)
    return step


def _answering_tool(builder: Builder, position: Position, reply: str, argument: tree.Atom) -> tree.Use:
    tool = own_tool(builder.fresh("Fetch"))
    builder.declarations.append(tool)
    builder.tools.append(Script(tool=tool.name.lower(), reply=reply))
    position.bind(f"{tool.name}_result", "text", value=reply)
    return call(tool.name, v=argument)


def some_deliveries(builder: Builder) -> tuple[str, ...]:
    """Few, so that a known bug does not hide the rest, or many. The reducer tells which one matters.

    The rare ones are drawn apart. Beside one of them, a fault with a usual one would break only a should.
    """
    if builder.one_in(3):
        among, counts = _RARE, [2, 6, 10]
    else:
        among, counts = _USUAL, [3, 6, 16, 16]
    names = {builder.pick(among) for _ in range(builder.pick(counts))}
    return tuple(name for name in DELIVERIES if name in names)


def _mostly(builder: Builder, feature: str) -> bool:
    return feature in builder.features and not builder.one_in(5)


def deliveries(builder: Builder, position: Position) -> tree.Block:
    """Every kind of reply."""
    builder.delivery = list(some_deliveries(builder))
    block: list[tree.Statement] = [_speaking_step(builder, position)]
    if builder.one_in(2):
        block.append(_answering_tool(builder, position, builder.pick(SPEECH), tree.Text(builder.tag("tag"))))
    if _mostly(builder, "mcp") and not position.in_par:
        builder.tools.append(Script(tool="remote", reply=builder.pick(SPEECH)))
        block += [call("Remote", v=tree.Text(builder.tag("tag"))), probe(tree.Reference("Remote_result"))]
    if _mostly(builder, "tool-calls"):
        tag = builder.tag("ask")
        builder.model.append(Script(tag, reply=builder.tag("said"), call={"topic": builder.pick(SPEECH)}))
        block.append(tree.Step(builder.fresh("S"), tag, apply="Offer"))
    return tuple(block)


def _passing_fault(builder: Builder, position: Position) -> tree.Block:
    how = {**builder.pick(PASSING), "times": builder.pick((1, 1, 2))}
    return (probe(tree.Text(builder.tag("tag"))), _speaking_step(builder, position, how))


def _lasting_fault(builder: Builder, position: Position) -> tree.Block:
    return (_speaking_step(builder, position, builder.pick(_LASTING)),)


def _stall(builder: Builder, position: Position) -> tree.Block:
    step = _speaking_step(builder, position)
    script = builder.model.pop()
    first_word = (script.reply or "").split()[0]
    stalled = replace(script, at=1, delay_ms=30) if builder.one_in(2) else replace(script, at=1, until_token=first_word)
    builder.model.append(stalled)
    return (step,)


def _answers_in_turn(builder: Builder, position: Position) -> tree.Block:
    """One request twice, with another answer each time."""
    if position.in_par:
        return _stall(builder, position)
    tag = builder.tag("tag")
    if builder.one_in(2):
        builder.tools.append(Script(tag, "probe", builder.tag("first"), times=1))
        asking = probe(tree.Text(tag))
        return (asking, probe(tree.Reference("Probe_result")), asking, probe(tree.Reference("Probe_result")))
    builder.model += [Script(tag, reply=builder.tag("first"), times=1), Script(tag, reply=builder.tag("second"))]
    steps = (tree.Step(builder.fresh("S"), tag), tree.Step(builder.fresh("S"), tag))
    for step in steps:
        position.bind(step.name, "text", step=True)
    return steps


def _failing_remote(builder: Builder, position: Position) -> tree.Block:
    """An MCP tool fails inside HTTP 200."""
    tag, fault = builder.tag("tag"), builder.pick(WORDED_FAULTS)
    builder.tools.insert(0, Script(tag, "remote", builder.tag("planted"), fault=fault))
    return (call("Remote", v=tree.Text(tag)),)


def turns(builder: Builder, position: Position) -> tree.Block:
    if builder.maybe("mcp", 3):
        return _failing_remote(builder, position)
    makers = (_passing_fault, _passing_fault, _passing_fault, _lasting_fault, _stall, _answers_in_turn)
    return builder.pick(makers)(builder, position)


def _long_argument(builder: Builder, position: Position) -> tuple[str, tree.Block]:
    builder.parameters.append(tree.Parameter("long", TYPES["text"]))
    builder.args["long"] = LONG
    return "long", ()


def _long_answer(builder: Builder, position: Position) -> tuple[str, tree.Block]:
    """In many tokens, or in one."""
    tag, name = builder.tag("ask"), builder.fresh("S")
    builder.model.append(Script(tag, tokens=(LONG,)) if builder.one_in(2) else Script(tag, reply=LONG))
    return name, (tree.Step(name, tag),)


def _long_result(builder: Builder, position: Position) -> tuple[str, tree.Block]:
    asking = _answering_tool(builder, position, LONG, tree.Text(builder.tag("tag")))
    return position.names.pop().reference.name, (asking,)


def _long_literal(builder: Builder, position: Position) -> tuple[str, tree.Block]:
    name = builder.fresh("v")
    return name, (tree.Let(name, tree.Text(LONG)),)


_LONG_SOURCES: Final = (_long_argument, _long_answer, _long_result, _long_literal, _long_answer, _long_argument)
"""Each gives the name of a long text, and the nodes that bind it."""


def long_text(builder: Builder, position: Position) -> tree.Block:
    """Long texts from a few sources. Each is handed to a tool, and the last also to the model or a table."""
    builder.stretch = {LONG: builder.pick(SIZES)}
    sources = dict.fromkeys(builder.pick(_LONG_SOURCES) for _ in range(builder.pick((1, 3, 4))))
    block: list[tree.Statement] = []
    for source in sources:
        name, binding = source(builder, position)
        block += [*binding, probe(tree.Reference(name))]
    if builder.one_in(3):
        block.append(tree.Step(builder.fresh("S"), f"{builder.tag('ask')} ${{{name}}}"))
    if builder.maybe("stores") and not position.in_par:
        block.append(tree.Persist(NOTES, fields(id=builder.fresh("r"), body=f"${{{name}}}", n=1)))
    return tuple(block)


WORLDS: Final = {"delivery": deliveries, "turns": turns, "sizes": long_text}
"""By campaign."""

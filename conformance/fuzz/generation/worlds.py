"""Drawing a world that misbehaves: other deliveries, a model that fails for a while, and long texts.

Each maker gives the few nodes that its world acts on. The flow round them is drawn as any other.
"""

from dataclasses import replace
from typing import Final

from conformance.delivery import DELIVERIES
from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import NOTES, TYPES, call, fields, own_tool, probe
from conformance.language import tree
from conformance.model.case import Script
from conformance.model.values import Json

SPEECH: Final = ("one two three", "año 中文 🙂 fin", 'say "data: x" \n\n then \u2028 [DONE]', " lead and trail ")
"""Texts of several tokens, with what a careless reader of streams trips on."""

_USUAL: Final = [name for name, each in DELIVERIES.items() if not each.rare]
_RARE: Final = [name for name, each in DELIVERIES.items() if each.rare]

PASSING: Final[tuple[dict[str, Json], ...]] = (
    *({"fail": status} for status in (503, 429, 500)),
    *({"fault": fault, "at": at} for fault in ("cut", "stop") for at in (0, 1, 2)),
    *({"fault": fault, "at": 1} for fault in ("torn", "garble", "error")),
)
_LASTING: Final[tuple[dict[str, Json], ...]] = (
    *({"fault": fault, "at": at} for fault in ("stop", "torn") for at in (1, 0, 3)),
    *({"fault": fault, "at": 1} for fault in ("cut", "garble")),
)

LONG: Final = "stretched"
SIZES: Final = (4_200, 1_100, 8_300, 17_000, 17_000, 66_000)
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
    """Several at once. The reducer tells which one matters."""
    names = {builder.pick(_USUAL) for _ in range(builder.pick((1, 3, 6, 6)))}
    if builder.one_in(5):
        names.add(builder.pick(_RARE))
    return tuple(name for name in DELIVERIES if name in names)


def deliveries(builder: Builder, position: Position) -> tree.Block:
    """Every kind of reply."""
    builder.delivery = list(some_deliveries(builder))
    block: list[tree.Statement] = [_speaking_step(builder, position)]
    if builder.one_in(2):
        block.append(_answering_tool(builder, position, builder.pick(SPEECH), tree.Text(builder.tag("tag"))))
    if builder.maybe("mcp", 1) and not position.in_par:
        builder.tools.append(Script(tool="remote", reply=builder.pick(SPEECH)))
        block += [call("Remote", v=tree.Text(builder.tag("tag"))), probe(tree.Reference("Remote_result"))]
    if builder.maybe("tool-calls", 1):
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


def turns(builder: Builder, position: Position) -> tree.Block:
    makers = (_passing_fault, _passing_fault, _passing_fault, _lasting_fault, _stall, _answers_in_turn)
    return builder.pick(makers)(builder, position)


def long_text(builder: Builder, position: Position) -> tree.Block:
    """A long text from one source, handed to a tool and then to the model or a table."""
    builder.stretch = {LONG: builder.pick(SIZES)}
    source = builder.pick(("argument", "model", "tool", "literal", "model", "argument"))
    block: list[tree.Statement] = []
    if source == "argument":
        name = "long"
        builder.parameters.append(tree.Parameter(name, TYPES["text"]))
        builder.args[name] = LONG
    elif source == "model":
        tag, name = builder.tag("ask"), builder.fresh("S")
        builder.model.append(Script(tag, tokens=(LONG,)) if builder.one_in(3) else Script(tag, reply=LONG))
        block.append(tree.Step(name, tag))
    elif source == "tool":
        block.append(_answering_tool(builder, position, LONG, tree.Text(builder.tag("tag"))))
        name = position.names.pop().reference.name
    else:
        name = builder.fresh("v")
        block.append(tree.Let(name, tree.Text(LONG)))
    block.append(probe(tree.Reference(name)))
    if builder.one_in(3):
        block.append(tree.Step(builder.fresh("S"), f"{builder.tag('ask')} ${{{name}}}"))
    if builder.maybe("stores") and not position.in_par:
        block.append(tree.Persist(NOTES, fields(id=builder.fresh("r"), body=f"${{{name}}}", n=1)))
    return tuple(block)


WORLDS: Final = {"delivery": deliveries, "turns": turns, "sizes": long_text}
"""By campaign."""

"""Drawing the cognitive nodes, with the model's replies to each."""

import json
from dataclasses import replace
from typing import Final

from conformance.fuzz.generation import nodes
from conformance.fuzz.generation.grammar.calls import cached_tool, metered_tool
from conformance.fuzz.generation.grammar.composer import Composer, Spot
from conformance.fuzz.generation.grammar.kinds import kind
from conformance.language import capabilities, tree
from conformance.language.lexer import quote
from conformance.model.case import Script, ToolStream
from conformance.prediction.relations import chunked

_UNLIKE: Final = ("A red kite on a string.", "Zinc quarries hum; 47 owls vote.", "Why jog? Fax my big quilt!")
"""Texts that have little in common, since `forge` measures how far each is from the first."""
_STREAM_POLICIES: Final = ("pause_upstream", "pause_upstream", "fail")
"""The others may drop a chunk, and which is a matter of timing."""
_STREAM_FORMS: Final[tuple[ToolStream | None, ...]] = (None, "sse", "ndjson")


def step_with(composer: Composer, spot: Spot, settings: str = "") -> tree.Step:
    """A step that quotes a value, and whose reply comes in several tokens."""
    tag, ask = composer.phrase(spot)
    reply = f"{composer.tag('said')} {composer.text(data=True)}"
    composer.model.append(Script(tag, tokens=chunked(reply, max(len(reply) // composer.pick((1, 2, 3)), 1))))
    name = composer.fresh("S")
    (step,) = composer.made(replace(spot, around=()), f"step {name} {{ ask: {ask} {settings} }}")
    assert isinstance(step, tree.Step)
    spot.bind(name, "text", step=True)
    return step


@kind(tree.Step, needs=("step",))
def step(composer: Composer, spot: Spot) -> tree.Block:
    settings = [
        composer.field("given", composer.subject(spot), one_in=4),
        composer.field("confidence_floor", 0.7, one_in=8),
    ]
    if "reason" in composer.features:
        settings.append(composer.field("reason", quote(composer.tag("why")), one_in=8))
    node = step_with(composer, spot, " ".join(settings))
    return (replace(node, persona="Analyst") if "persona" in composer.settings and composer.one_in(3) else node,)


@kind(tree.Step, "apply", needs=("step", "apply"))
def apply(composer: Composer, spot: Spot) -> tree.Block:
    return nodes.apply(composer, spot)


def streaming_tool(composer: Composer) -> str:
    """It answers in one piece, in events or in lines."""
    form = composer.pick(_STREAM_FORMS)
    # A runtime may count each piece that it reads as a chunk, and then `fail` would be down to the delivery.
    policy = "pause_upstream" if form or composer.delivery else composer.pick(_STREAM_POLICIES)
    tool = composer.tool(f"stream:{policy}", typed=False)
    script = composer.tools[-1]
    if form and not script.fail:
        chunks = (composer.tag("chunk"), script.reply or "", composer.text(data=True))
        fits_in_lines = not any(ending in chunk for chunk in chunks for ending in "\r\n")
        composer.tools[-1] = replace(script, reply=None, tokens=chunks, stream=form if fits_in_lines else "sse")
    return tool


@kind(tree.Step, "apply:stream", needs=("step", capabilities.STREAMING_TOOL))
def apply_streaming_tool(composer: Composer, spot: Spot) -> tree.Block:
    return (step_with(composer, spot, f"apply: {streaming_tool(composer)}"),)


@kind(tree.Step, "now", needs=("step", "now"))
def now(composer: Composer, spot: Spot) -> tree.Block:
    zone = composer.pick(("UTC", "Asia/Tokyo", "America/Bogota", "Mars/Olympus_Mons"))
    return (step_with(composer, spot, f'now: "{zone}"'),)


@kind(tree.Step, "requires_context", needs=("step", "requires_context"))
def requires_context(composer: Composer, spot: Spot) -> tree.Block:
    return (step_with(composer, spot, f"requires_context: {composer.pick((8_000, 100_000, 1_000_000))}"),)


@kind(tree.Probe)
def probe(composer: Composer, spot: Spot) -> tree.Block:
    aspects = " for [name, date]" if spot.in_step and composer.one_in(2) else ""
    return composer.made(spot, f"probe {composer.subject(spot)}{aspects}")


@kind(tree.Reason)
def reason(composer: Composer, spot: Spot) -> tree.Block:
    if composer.one_in(4):
        return composer.made(spot, f"reason {composer.pick(('chain_of_thought', 'debate'))}")
    _, ask = composer.phrase(spot)
    settings = (
        composer.field("given", composer.subject(spot)),
        composer.field("depth", 2),
        composer.field("strategy", "debate"),
    )
    spot.bind("Reason", "text")
    return composer.made(spot, f"reason {{ ask: {ask} {' '.join(settings)} }}")


def _record(composer: Composer) -> str:
    name = composer.fresh("Pet")
    composer.declare(f"type {name} {{ name: String, legs: Int }}")
    return name


def _record_text(composer: Composer) -> str:
    name = composer.text(data=True)
    return composer.pick((json.dumps({"name": name, "legs": 4}), json.dumps({"name": name}), name, '{"legs": "four"}'))


@kind(tree.Validate)
def validate(composer: Composer, spot: Spot) -> tree.Block:
    if not spot.in_step or composer.one_in(4):
        return composer.made(spot, f"validate {composer.subject(spot)}")
    target = composer.supplied(_record_text(composer))
    retry = f" if confidence < 0.9 -> refine(max_attempts: {composer.pick((1, 2))})" if composer.one_in(2) else ""
    spot.bind(target, "text")
    return composer.made(spot, f"validate {target} against: {_record(composer)}{retry}")


@kind(tree.Refine)
def refine(composer: Composer, spot: Spot) -> tree.Block:
    target = composer.subject(spot)
    spot.bind(target, "text")
    return composer.made(spot, f"refine {target}")


@kind(tree.Weave)
def weave(composer: Composer, spot: Spot) -> tree.Block:
    sources = [composer.subject(spot), composer.supplied(composer.text(data=True))]
    settings = (
        composer.field("format", "markdown", "structured"),
        composer.field("style", "synthesise", "rank"),
        composer.field("priority", f"[{sources[1]}]"),
        composer.field("include", "[summary, risks]"),
    )
    woven = f"sources: [{', '.join(sources)}] target: {composer.output(spot)}"
    return composer.made(spot, f"weave {{ {woven} {' '.join(settings)} }}")


def _floor(composer: Composer) -> str:
    name = composer.fresh("Sure")
    composer.declare(f"anchor {name} {{ require: evidence_backed confidence_floor: 0.5 on_violation: log }}")
    return name


@kind(tree.Forge)
def forge(composer: Composer, spot: Spot) -> tree.Block:
    tag, seed = composer.phrase(spot, "seed")
    composer.answer(tag, *composer.pick((_UNLIKE, (*_UNLIKE[:2], composer.text(data=True)), _UNLIKE[:1])))
    settings = (
        f"novelty: {composer.pick((0.1, 0.1, 0.5, 0.99))}",
        composer.field("mode", "combinatorial", "exploratory", "transformational"),
        composer.field("depth", 1, 2),
        composer.field("branches", 1, 2),
        f"constraints: {_floor(composer)}" if "anchor" in composer.settings and composer.one_in(3) else "",
    )
    name = composer.output(spot, "Idea")
    return composer.made(spot, f"forge {name}(seed: {seed}) -> String {{ {' '.join(settings)} }}")


@kind(tree.ApplyMandate)
def mandate(composer: Composer, spot: Spot) -> tree.Block:
    name, word = composer.fresh("Rule"), composer.tag("please")
    constraint = composer.pick(
        (f"must contain {word}", f"must not contain {word}", "must be valid json", "must be at most 3 words")
    )
    settings = f"max_steps: {composer.pick((2, 1, 3))} on_violation: {composer.pick(('coerce', 'halt', 'retry'))}"
    composer.declare(f'mandate {name} {{ constraint: "{constraint}" {settings} }}')
    text = composer.text(data=True)
    composer.answer(word, *composer.pick(((f"{word} {text}",), (text, f"{text} {word}"), (text,))))
    return composer.made(spot, f"mandate {name} on {composer.subject(spot)} -> {composer.output(spot)}")


def _turns(composer: Composer, strategy: str, tool: str) -> tuple[str | Script, ...]:
    """The runner words the moves. One that cannot gets only the agents that are answered in prose."""
    text = composer.text(data=True)
    act, stray = Script(move="act", reply=tool), Script(move="act", reply="Absent")
    answer, accept = Script(move="answer", reply=text), Script(move="accept")
    usual: dict[str, tuple[tuple[str | Script, ...], ...]] = {
        "react": ((act, answer), (answer,), (act, act, answer), (text, answer), (stray, answer)),
        "plan_and_execute": ((f"1. {text}\n2. Sum up", act, text), (text,), ("",)),
        "reflexion": ((text, accept), (text, "Too vague.", f"{text} again", accept)),
    }
    return composer.pick((*usual.get(strategy, ()), (text,), (act,)))


def _agents_tool(composer: Composer) -> str:
    if "cache" in composer.features and composer.one_in(8):
        return cached_tool(composer, typed=False)
    if "budget" in composer.features and composer.one_in(8):
        return metered_tool(composer, typed=False)
    return composer.tool(typed=composer.one_in(3))


def _guard_and_memory(composer: Composer, tool: str) -> str:
    settings = []
    if "shield" in composer.features and composer.one_in(5):
        shield = composer.fresh("Gate")
        rule = composer.pick(("sandbox: true", f"deny_tools: [{tool}]", f"allow_tools: [{tool}]", "scan: [pii_leak]"))
        composer.declare(f"shield {shield} {{ {rule} }}")
        settings.append(f"shield: {shield}")
    if "memory" in composer.shared and composer.one_in(2):
        settings.append(f"memory: {composer.shared['memory']}")
    return " ".join(settings)


@kind(tree.CallAgent)
def agent(composer: Composer, spot: Spot) -> tree.Block:
    name, goal, tool = composer.fresh("Scout"), composer.tag("goal"), _agents_tool(composer)
    strategy = composer.pick(("react", "react", "plan_and_execute", "reflexion", "custom"))
    composer.answer(goal, *_turns(composer, strategy, tool))
    ways_out = ["escalate", "retry", "forge"]
    if "hibernate" in composer.features and not spot.in_par:
        ways_out.append("hibernate")
    settings = [
        f"goal: {quote(f'{goal} {composer.text()}')} tools: [{tool}] strategy: {strategy}",
        f"max_iterations: {composer.pick((4, 4, 2, 1))} on_stuck: {composer.pick(ways_out)}",
        composer.field("max_tokens", 1, 10_000, one_in=6),
        composer.field("max_cost", 0.0001, 10.0, one_in=8),
        composer.field("max_time", "1h", one_in=8),
        f"return: {_record(composer)}" if composer.one_in(8) else "",
        _guard_and_memory(composer, tool),
    ]
    if strategy == "custom":
        first = composer.fresh("S")
        form = f"use_tool {tool} with v: input" if "use_tool" in composer.features and composer.one_in(3) else ""
        settings.append(f'step {first} {{ {form} ask: "{composer.tag("ask")} ${{input}}" }}')
        settings.append(f'step {composer.fresh("S")} {{ ask: "{composer.tag("ask")} ${{{first}}}" }}')
    composer.declare(f"agent {name} {{ {' '.join(settings)} }}")
    block = composer.made(spot, f"{name}({composer.atom(spot)})")
    spot.bind(name, "text")
    return block

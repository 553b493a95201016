"""The reducer's moves. Each lists the cases that are one step simpler than a given one, the boldest first."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final, TypeVar

from conformance.language import RESERVED, scope, tree
from conformance.language.capabilities import OF_THE_FIRST_EDITION
from conformance.model.case import Script
from conformance.model.editions import FIRST_EDITION
from conformance.model.values import Json, loads
from conformance.prediction.laws_alone import expects_nothing
from conformance.prediction.plainer import PLAINER
from conformance.prediction.sketch import Sketch
from conformance.triage import worlds
from conformance.triage.fields import with_simpler_fields
from conformance.triage.reducer import Move
from conformance.triage.statements import TRUE, A, simpler_statements
from conformance.triage.texts import is_awkward, simpler_texts

T = TypeVar("T")

PLANTED: Final = "planted_cause"
"""The plainest cause of a failure. A single letter would stand in any diagnostic."""

Edit = Callable[[tree.Statement, Sketch], Iterator[tree.Block]]
"""Lists what could stand in the place of one statement."""


def with_item(items: Sequence[T], index: int, *new: T) -> tuple[T, ...]:
    """With nothing for `new`, the item is deleted."""
    return (*items[:index], *new, *items[index + 1 :])


def everywhere(edit: Edit) -> Move:
    """The move that makes an edit at any one place: in the flow, and then in the other flows, agents and daemons."""

    def move(sketch: Sketch) -> Iterator[Sketch]:
        others = [each for each in sketch.program.all(tree.Declaration) if each is not sketch.flow]
        for declared in (sketch.flow, *others):
            for block in tree.blocks(declared)[:1]:
                for edited in _edited(block, edit, sketch):
                    yield sketch.with_declaration(
                        declared, tree.with_blocks(declared, [edited, *tree.blocks(declared)[1:]])
                    )

    return move


def _edited(block: tree.Block, edit: Edit, sketch: Sketch) -> Iterator[tree.Block]:
    """The block with one statement replaced: outer ones first, and readers before what they read."""
    last_first = range(len(block) - 1, -1, -1)
    for index in last_first:
        for replacement in edit(block[index], sketch):
            yield with_item(block, index, *replacement)
    for index in last_first:
        inner = tree.blocks(block[index])
        for which, nested in enumerate(inner):
            for changed in _edited(nested, edit, sketch):
                yield with_item(block, index, tree.with_blocks(block[index], with_item(inner, which, changed)))


def _halves(sketch: Sketch) -> Iterator[Sketch]:
    half = len(sketch.body) // 2
    if half > 1:
        yield sketch.with_body(sketch.body[:half])
        yield sketch.with_body(sketch.body[half:])


def _deleted(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    yield ()


def _hoisted(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """What a block holds, in the place of the statement that holds it."""
    yield from filter(None, tree.blocks(node))
    if isinstance(node, tree.If) and node.otherwise:
        yield (tree.If(TRUE, node.otherwise),)
    if isinstance(node, tree.Step) and node.forms:
        yield (*node.forms, replace(node, forms=()))
    if isinstance(node, tree.Handle):
        yield from (block for handler in node.handlers for block in tree.blocks(handler))
    if isinstance(node, tree.Step) and (applied := sketch.program.find(tree.Flow, node.apply)):
        yield applied.body
    for rewrite in PLAINER.values():
        yield from rewrite(node, sketch)


def _unbound(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """A node that is there only for the name that it binds."""
    if (name := scope.name_bound(node)) and node.construct.capability and name not in RESERVED:
        yield (tree.Let(name, A),)


def _simplified(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    for simpler in simpler_statements(node, sketch):
        yield (simpler,)


def _fewer_demands(sketch: Sketch) -> Iterator[Sketch]:
    """Without the twin, the barriers or the clause that the case names."""
    case = sketch.case
    if case.compile:
        return
    if case.twin and case.twin.alike:
        yield sketch.with_world(twin=None)
    model, tools = tuple(map(Script.unheld, case.model)), tuple(map(Script.unheld, case.tools))
    if (model, tools) != (case.model, case.tools):
        yield sketch.with_world(model=model, tools=tools)
    if case.clause:
        yield sketch.with_world(clause="", keyless=False, output="", twin=None)


def _fewer_declarations(sketch: Sketch) -> Iterator[Sketch]:
    """Without what no other declaration names, such as a persona, a `run` or another flow: first all, then each."""
    for level in sketch.program.all(tree.Know):
        yield sketch.with_declaration(level, *level.declarations)
    declarations = sketch.program.declarations
    named = sketch.names_mentioned()
    spare = [each for each in declarations if each is not sketch.flow and tree.declared_name(each) not in named]
    spare = [each for each in spare if not isinstance(each, tree.Know)]
    if len(spare) > 1:
        yield replace(sketch, program=tree.Program(tuple(each for each in declarations if each not in spare)))
    for declared in spare:
        yield sketch.with_declaration(declared)
    for run in sketch.program.all(tree.Run):
        if run.persona and run.anchors:
            yield sketch.with_declaration(run, replace(run, persona=None))
        if run.context:
            yield sketch.with_declaration(run, replace(run, context=None))
        for index in range(len(run.anchors)):
            yield sketch.with_declaration(run, replace(run, anchors=with_item(run.anchors, index)))


def _simpler_declarations(sketch: Sketch) -> Iterator[Sketch]:
    for declared in sketch.program.all(tree.Declaration):
        is_new = declared.construct.capability not in ("", *OF_THE_FIRST_EDITION)
        if is_new or (isinstance(declared, tree.Budget) and declared.on_exhausted):
            yield from (sketch.with_declaration(declared, simpler) for simpler in with_simpler_fields(declared))
        if isinstance(declared, tree.Tool) and declared.effects and sketch.case.edition > FIRST_EDITION:
            yield sketch.with_declaration(declared, replace(declared, effects=()))


def _fewer_parameters(sketch: Sketch) -> Iterator[Sketch]:
    """A flow that this one runs, without a parameter that it does not read."""

    def without_it(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
        if isinstance(node, tree.RunFlow) and node.flow == flow.name:
            yield (replace(node, arguments=with_item(node.arguments, index)),)

    for flow in sketch.program.all(tree.Flow):
        read = {name for node in tree.walk(flow.body) for name in scope.names_read(node)}
        for index, parameter in enumerate(flow.parameters):
            if flow is not sketch.flow and parameter.name not in read:
                fewer = sketch.with_declaration(flow, replace(flow, parameters=with_item(flow.parameters, index)))
                yield from everywhere(without_it)(fewer)


def _fewer_scripts(sketch: Sketch) -> Iterator[Sketch]:
    """Where nothing is predicted, a script is there by chance. The last one, which answers the rest, stays."""
    case = sketch.case
    if not expects_nothing(case):
        return
    for spy, scripts in (("model", case.model), ("tools", case.tools)):
        last = scripts[-1:] if spy == "model" and case.facts.cognitive is not False else ()
        if len(scripts) > len(last):
            yield sketch.with_world(**{spy: last})
        for index in range(len(scripts) - len(last)):
            yield sketch.with_world(**{spy: with_item(scripts, index)})


def _simpler_data(value: Json) -> Iterator[Json]:
    if isinstance(value, str):
        yield from simpler_texts(value)
    elif isinstance(value, list):
        for index in range(len(value) if len(value) > 1 else 0):
            yield list(with_item(value, index))
        for index, item in enumerate(value):
            for simpler in _simpler_data(item):
                yield list(with_item(value, index, simpler))
    elif isinstance(value, dict):
        # A plain field may be a key, a title or a kind that the program relies on.
        for key, item in value.items():
            if isinstance(item, str) and is_awkward(item):
                yield from ({**value, key: simpler} for simpler in simpler_texts(item))
    elif type(value) is int and value != 1:
        yield 1


def _simpler_scripts(script: Script) -> Iterator[Script]:
    if script.tokens is not None:
        yield replace(script, tokens=None, reply="".join(script.tokens))
    elif script.call is not None:
        yield replace(script, call=None)
    elif script.fails:
        yield replace(script, fail=None, fault=None, at=None, times=None)
        if script.fail != 500:
            yield replace(script, fail=500, fault=None, at=None)
        if script.at:
            yield replace(script, at=0)
        if script.reply and is_awkward(script.reply) and not script.is_passing_fault:
            yield from (replace(script, reply=text) for text in (PLANTED, *simpler_texts(script.reply)[1:]))
    elif script.times is not None or (script.at is not None and not script.holds):
        yield replace(script, times=None, at=None)
    elif script.reply is not None:
        for text in simpler_texts(script.reply):
            yield replace(script, reply=text)
        # A loop may go over the reply.
        with suppress(ValueError):
            if isinstance(items := loads(script.reply), list):
                yield from (replace(script, reply=json.dumps(simpler)) for simpler in _simpler_data(items))


def _simpler_world(sketch: Sketch) -> Iterator[Sketch]:
    case = sketch.case
    for name, value in case.args.items():
        for simpler in _simpler_data(value):
            yield sketch.with_world(args={**case.args, name: simpler})
    for name, table in case.tables.items():
        for rows in _simpler_data(list(table.rows)):
            yield sketch.with_world(tables={**case.tables, name: replace(table, rows=tuple(rows))})
    for spy, scripts in (("model", case.model), ("tools", case.tools)):
        for index, script in enumerate(scripts):
            for simpler in _simpler_scripts(script):
                yield sketch.with_world(**{spy: _with_script(scripts, index, simpler)})


def _with_script(scripts: tuple[Script, ...], index: int, new: Script) -> tuple[Script, ...]:
    """A passing fault breaks off the answer that follows it, so the two keep the same words."""
    old = scripts[index]

    def in_step(script: Script) -> Script:
        interrupts = script.is_passing_fault and (script.when, script.reply) == (old.when, old.reply)
        return replace(script, reply=new.reply) if interrupts else script

    return with_item(tuple(map(in_step, scripts)), index, new)


def _less_that_is_idle(sketch: Sketch) -> Iterator[Sketch]:
    """A user's program may come with parameters and scripts that it has no use for."""
    case = sketch.case
    if not case.plain:
        return
    yield sketch.without_unread_parameters()
    for spy, scripts in (("model", case.model), ("tools", case.tools)):
        if not any(script.is_passing_fault for script in scripts):
            for index in range(len(scripts)):
                yield sketch.with_world(**{spy: with_item(scripts, index)})


SHRINKING: Final[tuple[Move, ...]] = (
    worlds.fewer_deliveries,
    worlds.fewer_requests,
    _fewer_demands,
    _fewer_declarations,
    _halves,
    everywhere(_deleted),
    everywhere(_hoisted),
    everywhere(_unbound),
    _fewer_parameters,
    _fewer_scripts,
    everywhere(_simplified),
    _less_that_is_idle,
    _simpler_declarations,
    _simpler_world,
    worlds.shorter_texts,
)
"""Moves that only take away."""

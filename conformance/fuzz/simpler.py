"""The examples that are one step simpler than a given one."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Final

from conformance.corpus.facts import facts_of
from conformance.fuzz import catalogue, mutations
from conformance.fuzz.catalogue import probe
from conformance.fuzz.example import Example, Invalid, program_of
from conformance.fuzz.names import PLACEHOLDER, expressions
from conformance.fuzz.nodes import UNREACHABLE
from conformance.fuzz.relations import related
from conformance.fuzz.values import simpler_texts
from conformance.language import parse, render, tree
from conformance.model.case import Script
from conformance.model.values import Json

Edit = Callable[[tree.Statement], Iterator[tree.Block]]
Move = Callable[[Example], Iterator[Example]]

_TRUE: Final = tree.Bool(True)
_A: Final = tree.Text("a")
_ONE: Final = tree.Number("1")
_KINDS: Final = {parameter: kind for kind, (_, parameter) in catalogue.PROBES.items()} | {"amount": "int"}


def _edited(block: tree.Block, edit: Edit) -> Iterator[tree.Block]:
    """The block with one statement replaced: outer ones first, and readers before what they read."""
    places = list(enumerate(block))[::-1]
    for index, node in places:
        yield from ((*block[:index], *new, *block[index + 1 :]) for new in edit(node))
    for index, node in places:
        inner = tree.blocks(node)
        for which, each in enumerate(inner):
            for new in _edited(each, edit):
                changed = tree.with_blocks(node, [*inner[:which], new, *inner[which + 1 :]])
                yield (*block[:index], changed, *block[index + 1 :])


def _everywhere(edit: Edit) -> Move:
    return lambda example: (replace(example, body=body) for body in _edited(example.body, edit))


def _halves(example: Example) -> Iterator[Example]:
    if (half := len(example.body) // 2) > 1:
        yield from (replace(example, body=body) for body in (example.body[:half], example.body[half:]))


def _deleted(node: tree.Statement) -> Iterator[tree.Block]:
    yield ()


def _hoisted(node: tree.Statement) -> Iterator[tree.Block]:
    yield from filter(None, tree.blocks(node))
    if isinstance(node, tree.If) and node.otherwise:
        yield (tree.If(_TRUE, node.otherwise),)


def _texts(text: str) -> list[str]:
    slots = [found[0] for found in PLACEHOLDER.finditer(text)]
    if not slots:
        return simpler_texts(text)
    rest = PLACEHOLDER.sub("", text)
    return ["a"] if slots == [text] else ["a", rest, *slots, *([f"a{slots[0]}"] if len(rest) > 1 else [])]


def _atoms(value: tree.Expression, kind: str = "text") -> Iterator[tree.Atom]:
    """Simpler values of the same kind."""
    plainest: dict[str, tree.Atom] = {"text": _A, "int": _ONE, "float": tree.Number("1.5"), "bool": _TRUE}
    if kind in plainest and value != plainest[kind]:
        yield plainest[kind]
    match value:
        case tree.Text() if kind == "text":
            yield from map(tree.Text, _texts(value.value)[1:])
        case tree.ListOf(items):
            for index, item in enumerate(items):
                yield tree.ListOf((*items[:index], *items[index + 1 :]))
                yield from (tree.ListOf((*items[:index], new, *items[index + 1 :])) for new in _atoms(item, kind[:-1]))
        case tree.Reference(name, ("output",)):
            yield tree.Reference(name)


def _kind(value: object) -> str:
    if isinstance(value, tree.Number):
        return "float" if "." in value.text else "int"
    if isinstance(value, tree.Binary):
        return "int" if tree.PRECEDENCE[value.operator] > 3 else "bool"
    return "bool" if isinstance(value, tree.Bool) else "text"


def _parts(value: tree.Expression) -> Iterator[tree.Expression]:
    """The expression with one operator fewer, or one operand simpler."""
    if isinstance(value, tree.Unary):
        yield value.operand
    if isinstance(value, tree.Binary):
        if tree.PRECEDENCE[value.operator] != 3:
            yield from (value.left, value.right)
        yield from (replace(value, left=new) for new in _operands(value.left))
        yield from (replace(value, right=new) for new in _operands(value.right))


def _operands(operand: tree.Expression) -> Iterator[tree.Expression]:
    if isinstance(operand, tree.Text | tree.Number | tree.Binary):
        yield from _atoms(operand, _kind(operand))
    yield from _parts(operand)


def _filters(where: str | None) -> Iterator[str | None]:
    if where:
        yield None
        tests = [test for group in where.split(" or ") for test in group.split(" and ")]
        yield from tests if len(tests) > 1 else ()


def _simplified(node: tree.Statement) -> Iterator[tree.Statement]:
    match node:
        case tree.Step(ask=str(ask)):
            tag, _, rest = ask.partition(" ")
            yield from (replace(node, ask=f"{tag} {new}") for new in _texts(rest))
            yield from [replace(node, apply=None, output=None)] if node.apply or node.output else ()
        case tree.Use(on=tree.Text(value=text)):
            yield from (replace(node, on=tree.Text(new)) for new in _texts(text))
        case tree.Use() if not node.tool.startswith(catalogue.HITS):
            for index, argument in enumerate(node.arguments):
                before, after = node.arguments[:index], node.arguments[index + 1 :]
                if node.tool == "Mixed":
                    yield probe(argument.value, _KINDS[argument.name])
                values = list(_atoms(argument.value, _KINDS.get(argument.name, "text")))
                if isinstance(argument.value, tree.Text) and argument.value.value.startswith("tag"):
                    tagged = tree.Text(argument.value.value[:6])
                    values += [tagged] * (tagged != argument.value)
                yield from (replace(node, arguments=(*before, replace(argument, value=v), *after)) for v in values)
        case tree.Persist() | tree.Mutate():
            for index, field in enumerate(node.values):
                kept, rest_of = node.values[:index], node.values[index + 1 :]
                # A loop over rows reads these two, and what it gets for NULL is free.
                if isinstance(node, tree.Mutate) or field.column not in ("id", "body", "n"):
                    yield replace(node, values=(*kept, *rest_of))
                if field.column in ("body", "n") and not isinstance(field.value, tree.Word):
                    for new in _atoms(field.value, "text" if field.column == "body" else "int"):
                        if isinstance(new, tree.Scalar):
                            yield replace(node, values=(*kept, replace(field, value=new), *rest_of))
        case tree.Let():
            yield from (replace(node, value=v) for v in (*_atoms(node.value, _kind(node.value)), *_parts(node.value)))
        case tree.Return():
            yield from (replace(node, value=new) for new in _atoms(node.value))
        case tree.Remember() if node.value != _A:
            yield replace(node, value=_A)
        case tree.If() if node.condition != _TRUE:
            yield from (replace(node, condition=new) for new in (_TRUE, *_parts(node.condition)))
        case tree.Navigate():
            yield from [replace(node, budget=None)] if node.budget else ()
            yield from [replace(node, where=None)] if node.where else ()
            yield from (replace(node, query=word) for word in node.query.split() if word != node.query)
        case tree.Retrieve():
            yield from [replace(node, limit=None)] if node.limit else ()
            yield from [replace(node, order_by="id")] if node.order_by not in ("id", None) else ()
    if isinstance(node, tree.Retrieve | tree.Mutate | tree.Purge):
        yield from (replace(node, where=new) for new in _filters(node.where))


def _data(value: Json) -> Iterator[Json]:
    if isinstance(value, str):
        yield from simpler_texts(value)
    elif isinstance(value, list):
        yield from ([*value[:index], *value[index + 1 :]] for index in range(len(value)) if len(value) > 1)
        yield from ([*value[:i], new, *value[i + 1 :]] for i, item in enumerate(value) for new in _data(item))
    elif isinstance(value, dict):
        yield from ({**value, key: new} for key in ("name", "body") if key in value for new in _data(value[key]))
    elif type(value) is int and value != 1:
        yield 1


def _scripts(script: Script) -> Iterator[Script]:
    if script.tokens is not None:
        yield replace(script, tokens=None, reply="".join(script.tokens))
    elif script.call is not None:
        yield replace(script, call=None)
    elif script.fails:
        yield replace(script, fail=None, fault=None)
        yield from [replace(script, fail=500, fault=None)] if script.fail != 500 else ()
    elif script.reply is not None:
        if script.when and script.reply.startswith(('["', "[]")):
            yield replace(script, reply="a")
            yield from (replace(script, reply=json.dumps(new)) for new in _data(json.loads(script.reply)))
        else:
            yield from (replace(script, reply=new) for new in simpler_texts(script.reply))


def _world(example: Example) -> Iterator[Example]:
    for name, value in example.args.items():
        yield from (replace(example, args={**example.args, name: new}) for new in _data(value))
    for table, rows in example.rows.items():
        yield from (replace(example, rows={**example.rows, table: tuple(new)}) for new in _data(list(rows)))
    for index, script in enumerate(example.model):
        before, after = example.model[:index], example.model[index + 1 :]
        yield from (replace(example, model=(*before, new, *after)) for new in _scripts(script))
    for index, script in enumerate(example.tools):
        before, after = example.tools[:index], example.tools[index + 1 :]
        yield from (replace(example, tools=(*before, new, *after)) for new in _scripts(script))


def _options(example: Example) -> Iterator[Example]:
    if example.relation:
        yield replace(example, relation="")
        with suppress(Invalid):
            yield related(example)
    yield from [replace(example, barrier="")] if example.barrier else ()
    yield from [replace(example, focus="")] if example.focus else ()
    yield from [replace(example, settings=())] if example.settings else ()
    for setting in example.settings:
        yield replace(example, settings=tuple(other for other in example.settings if other != setting))


SHRINKING: Final[tuple[Move, ...]] = (
    _options,
    _halves,
    _everywhere(_deleted),
    _everywhere(_hoisted),
    _everywhere(lambda node: ((new,) for new in _simplified(node))),
    _world,
)
"""Moves that only take away."""


def _stand_ins(node: tree.Statement) -> Iterator[tree.Block]:
    """The plainest nodes that could be there for the same reason."""
    if isinstance(node, tree.For | tree.Par):
        yield (tree.If(_TRUE, tree.blocks(node)[0]),)
    if tree.blocks(node) or node == probe(_A):
        return
    if not (isinstance(node, tree.Use) and node.tool == "Probe"):
        texts = [found for found in expressions(node) if isinstance(found, tree.Text | tree.Reference)]
        yield from ((probe(value),) for value in (_A, *texts))
        yield from [(UNREACHABLE,)] if node != UNREACHABLE else ()
    elif isinstance(text := node.arguments[0].value, tree.Text) and (found := PLACEHOLDER.fullmatch(text.value)):
        yield from [(probe(tree.Reference(found[1])),)] if "." not in text.value else ()


def _inlined(example: Example) -> Iterator[Example]:
    """A literal that gets somewhere by way of `let` may do the same where it stands."""
    for node in tree.walk(example.body):
        if isinstance(node, tree.Let) and isinstance(node.value, tree.Text):
            yield replace(example, body=(probe(node.value),))


def _first_mutation(example: Example) -> Iterator[Example]:
    if example.mutation:
        clause = mutations.MUTATIONS[example.mutation].clause
        yield replace(example, mutation=next(name for name, m in mutations.MUTATIONS.items() if m.clause == clause))


def _plainest(body: str, *scripts: Script) -> Example:
    (flow,) = parse(f"flow F() {{ {body} }}").all(tree.Flow)
    rows = {catalogue.NOTES: ({"id": "k1", "body": "a", "n": 1},)}
    return Example(flow.body, rows=dict(rows), model=scripts)


_PLAINEST: Final = {
    "if:names": _plainest('let v1 = "a" let v2 = "a" if v1 == v2 { use Probe(v = "a") }'),
    "let:field": _plainest(
        'step S1 { ask: "ask001 a" } let v2 = S1.output use Probe(v = v2)', Script("ask001", reply="a")
    ),
    "filter:decimal": _plainest(f'purge {catalogue.NOTES} {{ where: "n = 1.4" }}'),
    "budget": replace(_plainest('use Metered(v = "a") use Metered(v = "a")'), settings=("budget",)),
    "capability": _plainest(f'if true {{ persist into {catalogue.GUARDED} {{ id: "a" }} }}'),
}
"""For a feature that takes several statements to show, the plainest program that shows it."""


def _by_feature(example: Example) -> Iterator[Example]:
    program = program_of(example)
    found = facts_of(render(program), catalogue.FLOW, program).features
    yield from (replace(plain, campaign=example.campaign) for name, plain in _PLAINEST.items() if name in found)
    if example.settings and not {"anchor", "run"} & set(example.settings):
        yield replace(example, settings=("anchor",))


NORMALISING: Final[tuple[Move, ...]] = (_first_mutation, _by_feature, _inlined, _everywhere(_stand_ins))
"""Moves that put a plainer construct in another's place, so that one bug has one witness wherever it was met."""

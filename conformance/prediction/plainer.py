"""Rewrites that say the same in plainer constructs, as the manual's pages define each in terms of others.

They give an oracle that predicts nothing: a runtime has to do with a program what it does with the plainer one. The
reducer also tries them, to learn whether the construct matters.

Each rewrite lists what could stand in the place of one statement, and lists nothing where no page is sure of it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Final

from conformance.corpus.value_classes import ODD_NAMES
from conformance.language import scope, tree
from conformance.language.substitution import renamed, with_reads
from conformance.prediction.names import constant_texts, odd_names, plain_name, tells_its_names
from conformance.prediction.sketch import Sketch

Rewrite = Callable[[tree.Statement, Sketch], Iterator[tree.Block]]

_MOST_ITEMS: Final = 3


def _unwrap(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """The body of a `stream` runs, and so does that of a true `if`."""
    if isinstance(node, tree.Stream):
        yield node.body
    if isinstance(node, tree.If) and node.condition == tree.Bool(True):
        yield node.then


def _serialise(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """One branch after another is one of the orders that `par` allows."""
    if isinstance(node, tree.Par) and not _may_leave(node.branches):
        yield node.branches


def _may_leave(block: tree.Block) -> bool:
    for node in tree.walk(block):
        if isinstance(node, tree.Perform | tree.Remember) or node.construct.jump is not tree.Jump.NONE:
            return True
    return False


def _unroll(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """A loop over an argument's plain words is its body once for each."""
    if not isinstance(node, tree.For) or node.source.fields:
        return
    items = sketch.case.args.get(node.source.name)
    jumps = any(inner.construct.jump is tree.Jump.LOOP for inner in tree.walk(node.body))
    if jumps or not isinstance(items, list) or len(items) > _MOST_ITEMS or not all(map(_is_a_plain_word, items)):
        return
    # Each copy has a block of its own, since the steps of one block may not share a name.
    yield tuple(tree.If(tree.Bool(True), (tree.Let(node.variable, tree.Text(item)), *node.body)) for item in items)


def _is_a_plain_word(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.isalpha() and value not in ("true", "false")


def _respell(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """`use_tool`, as the first thing in a step, is `use` before the step."""
    if type(node) is tree.Step and node.forms and isinstance(first := node.forms[0], tree.UseTool):
        yield (tree.Use(first.tool, first.arguments), replace(node, forms=node.forms[1:]))


def _lift(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """A `perform` in a step runs after the step's reply (perform.md). No page says when the other forms run."""
    if type(node) is tree.Step and len(node.forms) == 1 and isinstance(node.forms[0], tree.Perform):
        yield (replace(node, forms=()), node.forms[0])


def _step_names(sketch: Sketch) -> set[str]:
    return {node.name for node in tree.walk(sketch.body) if type(node) is tree.Step}


def _is_a_whole_value(reference: tree.Reference, sketch: Sketch) -> bool:
    """After any name but a step's, `.output` is a field like another."""
    return not reference.fields or (reference.fields == ("output",) and reference.name in _step_names(sketch))


def _bound(names: tuple[str, ...], values: tuple[tree.Atom, ...], sketch: Sketch) -> tree.Block | None:
    """`let` for each parameter. None unless it is sure to give the value that the argument has."""
    # A parameter that is named like a step would become that step, and gain its `.output`.
    if not _step_names(sketch).isdisjoint(names):
        return None
    lets = []
    for name, value in zip(names, values, strict=False):
        if isinstance(value, tree.Reference) and _is_a_whole_value(value, sketch):
            if value.name != name:
                lets.append(tree.Let(name, tree.Reference(value.name)))
        elif isinstance(value, tree.Text) and "$" not in value.value:
            lets.append(tree.Let(name, value))
        else:
            return None
    return tuple(lets) if len(names) == len(values) else None


def _uses_a_memory(block: tree.Block) -> bool:
    """No page says whether a flow shares its memory with a sub-flow or a handler."""
    return any(isinstance(node, tree.Remember | tree.Recall) for node in tree.walk(block))


def _inline_handler(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """A clause is an ordinary flow body, which runs where its operation is performed."""
    if not isinstance(node, tree.Handle) or len(node.handlers) != 1:
        return
    (handler,) = node.handlers
    if not isinstance(handler, tree.Handler) or _performs_out_of_sight(node, sketch):
        return
    work, last = handler.body[:-1], handler.body[-1:]
    if not last or last[0].construct.jump is not tree.Jump.HANDLER:
        work, last = handler.body, (tree.Abort(),)
    if any(inner.construct.jump is not tree.Jump.NONE or isinstance(inner, tree.Perform) for inner in tree.walk(work)):
        return
    if _uses_a_memory(work):
        return
    if (region := _with_work_in_place(node.body, handler, work, last[0], sketch)) is not None:
        yield region


def _performs_out_of_sight(handle: tree.Handle, sketch: Sketch) -> bool:
    """In another flow, a step, a branch or another handler's region, where the clause's body could not stand."""
    for inner in tree.walk(handle.body):
        if isinstance(inner, tree.Step | tree.Par | tree.Handle):
            performs = any(isinstance(part, tree.Perform | tree.Forward) for part in tree.contents(inner))
            if performs:
                return True
    return any(isinstance(other, tree.Flow) for other in scope.reached(sketch.program, [handle], attached=False))


def _with_work_in_place(
    block: tree.Block,
    handler: tree.Handler,
    work: tree.Block,
    last: tree.Statement,
    sketch: Sketch,
    *,
    nested: bool = False,
) -> tree.Block | None:
    statements: list[tree.Statement] = []
    for node in block:
        if not (isinstance(node, tree.Perform) and node.operation == handler.operation):
            inner = [_with_work_in_place(each, handler, work, last, sketch, nested=True) for each in tree.blocks(node)]
            if None in inner:
                return None
            statements.append(tree.with_blocks(node, [each or () for each in inner]))
            continue
        lets = _bound(handler.parameters, node.arguments, sketch)
        if lets is None or (nested and isinstance(last, tree.Abort)):
            return None
        onward = (tree.Perform(last.operation, last.arguments, last.effect),) if isinstance(last, tree.Forward) else ()
        statements.append(tree.If(tree.Bool(True), (*lets, *work, *onward)))
        if isinstance(last, tree.Abort):
            break
    return tuple(statements)


def _inline_flow(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """`run` runs the flow's body on its arguments."""
    if not isinstance(node, tree.RunFlow) or any(argument.name for argument in node.arguments):
        return
    flow = sketch.program.find(tree.Flow, node.flow)
    if flow is None:
        return
    if _uses_a_memory(flow.body) or any(inner.construct.jump is tree.Jump.FLOW for inner in tree.walk(flow.body)):
        return
    names = tuple(parameter.name for parameter in flow.parameters)
    lets = _bound(names, tuple(argument.value for argument in node.arguments), sketch)
    if lets is not None:
        yield (tree.If(tree.Bool(True), (*lets, *flow.body)),)


def _unprobe(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """A probe leaves the flow's course and values as they were."""
    if isinstance(node, tree.Probe) and not any(script.fails or script.times for script in sketch.case.model):
        yield ()


def _prune(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """A branch that is not taken does nothing, whatever it holds."""
    if not (isinstance(node, tree.If) and isinstance(node.condition, tree.Reference) and not node.condition.fields):
        return
    is_false = sketch.case.args.get(node.condition.name) is False
    if is_false and not all(isinstance(dead, tree.Let) for dead in node.then):
        yield (replace(node, then=(tree.Let("untaken", tree.Number("1")),)),)


def _fill_in(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """A node that reads a parameter leaves it as it was. So a call after it may as well be given the argument."""
    if type(node) is not tree.Use:
        return
    constructs = [other for other in tree.walk(sketch.body) if other.construct.capability]
    read = {name for other in constructs for name in scope.names_read(other)}
    texts = constant_texts(sketch.flow, sketch.case.args)

    def filled_in(value: tree.Reference | tree.Text) -> tree.Reference | tree.Text:
        if isinstance(value, tree.Reference) and value.name in read and str(value) in texts:
            return tree.Text(texts[value.name])
        return value

    if (plainer := with_reads(node, filled_in)) != node:
        yield (plainer,)


def _bare_step(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """`Step.output` and `Step` are two spellings of one value."""
    if any(map(tells_its_names, tree.walk([node]))):
        return

    def bare(value: tree.Reference | tree.Text) -> tree.Reference | tree.Text:
        if isinstance(value, tree.Reference) and _is_a_whole_value(value, sketch):
            return tree.Reference(value.name)
        return value

    # The laws' own constructs have a prediction for this.
    needs_a_capability = node.construct.capability or (isinstance(node, tree.Step) and node.forms)
    if needs_a_capability and (plainer := with_reads(node, bare)) != node:
        yield (plainer,)


def _plain_names(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """What a value is called changes nothing."""
    names = {scope.name_bound(part) for part in tree.contents(node)}
    names.update(name for part in tree.contents(node) for name in (*scope.names_read(part), *scope.local_names(part)))
    if names.isdisjoint(ODD_NAMES):
        return
    odd = odd_names(sketch.program, sketch.flow)
    if (plainer := renamed(node, {name: plain_name(name) for name in odd})) != node:
        yield (plainer,)


PLAINER: Final[dict[str, Rewrite]] = {
    "unwrap": _unwrap,
    "serialise": _serialise,
    "unroll": _unroll,
    "respell": _respell,
    "lift": _lift,
    "inline-handler": _inline_handler,
    "inline-flow": _inline_flow,
    "unprobe": _unprobe,
    "prune": _prune,
    "fill-in": _fill_in,
    "bare-step": _bare_step,
    "plain-names": _plain_names,
}
"""By the name of the relation."""

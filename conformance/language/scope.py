"""Which names a node reads and binds, where it may stand, and which declarations a flow needs.

All of it follows from the constructs' declarations, so it holds for a new construct with no change here.

A generator asks `may_stand` before it places a statement, and `name_bound` after. A reducer keeps an edit only if
`unbound_names` and `misplaced` find nothing that they did not find before.
"""

import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, Final, TypeVar

from conformance.language import tree
from conformance.language.constructs.shapes import Shape

T = TypeVar("T")

PLACEHOLDER: Final = re.compile(r"\$\{(\w++)[\w.]*+\}")
"""`${name}` or `${name.field}` in a text. The group is the name."""
_BARE_PLACEHOLDER: Final = re.compile(r"\$([A-Za-z_][A-Za-z0-9_]*)")
_LEFT_BY: Final[dict[tree.Jump, type[tree.Node]]] = {tree.Jump.LOOP: tree.For, tree.Jump.HANDLER: tree.Handler}
_RUN_IN_LINE: Final = (tree.Runs.ONE_OF, tree.Runs.PERHAPS)


def _once_for_each_node(question: Callable[[tree.Node], Iterable[T]]) -> Callable[[tree.Node], Iterator[T]]:
    """A node never changes, so it keeps the answer. Facts, features and checks all ask the same of it."""
    key = f"_{question.__name__}"

    @wraps(question)
    def answer(node: tree.Node) -> Iterator[T]:
        kept: dict[str, tuple[T, ...]] = vars(node)
        if key not in kept:
            kept[key] = tuple(question(node))
        return iter(kept[key])

    return answer


def _values(node: tree.Node) -> Iterator[tuple[Shape, Any]]:
    """Each value that the node holds, with its shape."""
    for attribute, shape in node.construct.shapes.items():
        value = getattr(node, attribute)
        if shape.entry:
            for entry in value:
                yield shape, entry
        elif value is not None:
            yield shape, value


@_once_for_each_node
def expressions(node: tree.Node) -> Iterator[tree.Expression]:
    """The node's own expressions with all their parts, but not those of the statements inside it.

    An ask, a query, a filter and a bare word that is never looked up come as `Text`. An `Opaque` node has none.
    """
    for shape, value in _values(node):
        for expression in shape.expressions(value):
            yield from tree.subexpressions(expression)


def placeholders(text: str) -> list[str]:
    """The names that are filled into a text, as `${name}` or `$name`."""
    return [*PLACEHOLDER.findall(text), *_BARE_PLACEHOLDER.findall(text)]


def names_read(node: tree.Node) -> Iterator[str]:
    """The names that the node itself reads. For text that the parser does not know, every word that may be one."""
    yield from _names_surely_read(node)
    for word in _unknown_words(node):
        yield word
        yield from placeholders(word)


def _names_surely_read(node: tree.Node) -> Iterator[str]:
    for expression in expressions(node):
        if isinstance(expression, tree.Reference):
            yield expression.name
        elif isinstance(expression, tree.Text):
            yield from placeholders(expression.value)


def _unknown_words(node: tree.Node) -> Iterator[str]:
    if isinstance(node, tree.Opaque):
        yield from node.words
    for field in node.unknown:
        yield from field.words


def name_bound(node: tree.Node) -> str | None:
    """What the statements after this one can read. None for an `Opaque` node, which may bind anything."""
    for shape, value in _values(node):
        if shape.binds:
            return shape.binds(value)
    return node.construct.binds or None


def local_names(node: tree.Node) -> list[str]:
    """What only the statements inside this one can read, such as the variable of a `for`."""
    names = list(node.construct.provides)
    for shape, value in _values(node):
        names += shape.provides(value)
    return names


@_once_for_each_node
def mentions(node: tree.Node) -> Iterator[str]:
    """The names of declarations that the node itself refers to: tools, stores, types and so on.

    A name need not be declared. For text that the parser does not know, this is every word in it.
    """
    for shape, value in _values(node):
        yield from shape.mentions(value)
    yield from _unknown_words(node)


def stores_written(node: tree.Node) -> list[str]:
    if node.construct.effect is not tree.Effect.WRITE:
        return []
    return list(mentions(node))


def unbound_names(flow: tree.Flow) -> set[str]:
    """The names that the flow reads where not every runtime is sure to have bound them.

    A name is bound from its statement to the end of that block, and a branch of `par` binds nothing for the others.
    After an `Opaque` statement any name may be bound, so nothing more is reported in that block.
    """
    parameters = dict.fromkeys(parameter.name for parameter in flow.parameters)
    return set(_unbound(flow.body, ChainMap(parameters)))


def _unbound(block: tree.Block, outer: ChainMap[str, None]) -> Iterator[str]:
    bound = outer.new_child()
    for node in _in_running_order(block):
        if isinstance(node, tree.Opaque):
            return
        for name in _names_surely_read(node):
            if name not in bound:
                yield name
        for inner in _scopes(node):
            yield from _unbound(inner, bound.new_child(dict.fromkeys(local_names(node))))
        if name_after := name_bound(node):
            bound[name_after] = None


def _in_running_order(block: tree.Block) -> Iterator[tree.Statement]:
    """Most of a step's forms run before its ask, which can quote what they bind."""
    for node in block:
        if isinstance(node, tree.Step) and node.forms:
            yield from (form for form in node.forms if not form.construct.after_reply)
            yield replace(node, forms=())
            yield from (form for form in node.forms if form.construct.after_reply)
        else:
            yield node


def _scopes(node: tree.Statement) -> Iterator[tree.Block]:
    for block in tree.blocks(node):
        if node.construct.runs is tree.Runs.CONCURRENTLY:
            yield from ((branch,) for branch in block)
        else:
            yield block


def may_stand(node: tree.Statement, around: Sequence[type[tree.Node]] = (), place: tree.Place | None = None) -> bool:
    """Whether a statement means the same on every runtime inside these statements, given outermost first.

    `may_stand(tree.Break(), [tree.For, tree.If])` is true, and with `tree.Par` in place of `tree.If` it is false.
    Give the `place` where it is neither the body of a flow nor the fields of a step.
    """
    if place is None:
        place = tree.Place.STEP if around and issubclass(around[-1], tree.Step) else tree.Place.FLOW
    if isinstance(node, tree.Opaque):
        return node.place is place
    if place not in node.construct.places:
        return False
    runs = [outer.CONSTRUCT.runs for outer in around]
    if not node.construct.in_par and tree.Runs.CONCURRENTLY in runs:
        return False
    if node.construct.within and node.construct.within not in (outer.CONSTRUCT.keyword for outer in around):
        return False
    if left := _LEFT_BY.get(node.construct.jump):
        beyond_conditions = [outer for outer in around if outer.CONSTRUCT.runs not in _RUN_IN_LINE]
        return beyond_conditions[-1:] == [left]
    return True


def misplaced(
    block: tree.Block, around: Sequence[type[tree.Node]] = (), place: tree.Place = tree.Place.FLOW
) -> Iterator[tree.Statement]:
    """The statements, at any depth, that may not stand where they do."""
    for node in block:
        if not may_stand(node, around, place):
            yield node
        for inner, inner_place in zip(tree.blocks(node), tree.places_inside(node), strict=True):
            yield from misplaced(inner, (*around, type(node)), inner_place)


def reached(program: tree.Program, roots: Iterable[tree.Node], *, attached: bool = True) -> list[tree.Declaration]:
    """The declarations among `roots`, those that they mention, those that these mention, and so on. In source order.

    With `attached`, also those that bear on one of these by mentioning it: the `run` of a flow, the `budget` of a tool.
    """
    attachments = _attachments(program) if attached else {}
    seen: set[int] = set()
    followed: set[str] = set()
    pending = list(roots)
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, tree.Declaration):
            pending += attachments.get((node.construct.keyword, tree.declared_name(node)), ())
        for part in tree.contents(node):
            for name in set(mentions(part)) - followed:
                followed.add(name)
                pending += program.named(name)
    return [declaration for declaration in program.all(tree.Declaration) if id(declaration) in seen]


def may_run(program: tree.Program, flow: tree.Flow) -> list[tree.Declaration]:
    """The flow, and then the other flows, agents and daemons whose statements may run with it."""
    alone = [declaration for declaration in program.all(tree.Declaration) if declaration.construct.acts_alone]
    others = reached(program, [flow, *alone], attached=False)
    return [flow, *(other for other in others if other is not flow and tree.blocks(other))]


def _attachments(program: tree.Program) -> dict[tuple[str, str], list[tree.Declaration]]:
    """By the keyword and the name of a declaration, those that bear on it."""
    found = defaultdict(list)
    for declaration in program.all(tree.Declaration):
        for part in tree.contents(declaration):
            if part.construct.attaches_to:
                for name in set(mentions(part)):
                    found[part.construct.attaches_to, name].append(declaration)
    return found

"""The compile-time rules of the manual that a drawn or spliced program can break by chance."""

from collections.abc import Iterator

from conformance.language import scope, tree
from conformance.prediction.calls import calls_alone
from conformance.reference.checker import Checker


def faults(program: tree.Program, flow: tree.Flow) -> Iterator[str]:
    """Why a correct compiler may refuse the program."""
    for name in scope.unbound_names(flow):
        yield f"{name} is read outside its scope"
    for declaration in program.all(tree.Declaration):
        for node in tree.contents(declaration):
            yield from _of_node(node)
    yield from (complaint.message for complaint in Checker(calls_alone(program)).check() if not complaint.warning)


def _of_node(node: tree.Node) -> Iterator[str]:
    for block in tree.blocks(node):
        steps = [inner.name for inner in block if isinstance(inner, tree.Step)]
        if len(set(steps)) < len(steps):
            yield "two steps have one name"
    if isinstance(node, tree.Step) and sum(form.construct.keyword == "stream" for form in node.forms) > 1:
        yield "a step has one stream"
    if isinstance(node, tree.Quant) and any(map(_is_discrete, tree.walk(node.body))):
        yield "a `quant` holds no prose"


def _is_discrete(node: tree.Statement) -> bool:
    if isinstance(node, tree.Let):
        return isinstance(node.value, tree.Text) and not node.value.value.startswith("[")
    return isinstance(node, tree.Step) and node.ask is not None

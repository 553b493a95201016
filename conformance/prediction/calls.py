"""A program's calls without the constructs round them, so that the reference's compiler can type any program's."""

from collections.abc import Iterator

from conformance.language import tree
from conformance.prediction.laws_alone import is_beyond_prediction


def calls_alone(program: tree.Program) -> tree.Program:
    """A program that is not beyond prediction stays as it is."""
    if not is_beyond_prediction(program):
        return program
    declarations: list[tree.Declaration] = []
    for declared in program.all(tree.Declaration):
        if isinstance(declared, tree.Tool):
            declarations.append(tree.Tool(declared.name, declared.provider, parameters=declared.parameters))
        elif isinstance(declared, tree.Flow | tree.Agent | tree.Daemon):
            statements = [node for block in tree.blocks(declared) for node in tree.walk(block)]
            # The steps of one block may not share a name, and those of two may.
            body = tuple(tree.If(tree.Bool(True), (call,)) for call in _calls(program, statements))
            declarations.append(tree.Flow(declared.name, declared.parameters, body=body))
    return tree.Program(tuple(declarations))


def _calls(program: tree.Program, statements: list[tree.Statement]) -> Iterator[tree.Statement]:
    for node in statements:
        if isinstance(node, tree.Use):
            yield tree.Use(node.tool, node.arguments, node.on)
        elif isinstance(node, tree.Step):
            applied = None if program.find(tree.Flow, node.apply) else node.apply
            yield tree.Step(node.name, apply=applied, output=node.output)

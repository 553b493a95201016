"""Whole programs that say the same more plainly: by one of the rewrites of statements, or in their declarations."""

from collections.abc import Callable
from functools import partial
from typing import Final

from conformance.language import scope, tree
from conformance.prediction.plainer import PLAINER, Rewrite
from conformance.prediction.sketch import Sketch


def _rewritten(rewrite: Rewrite, sketch: Sketch) -> tree.Program:
    """The program with the rewrite made wherever it fits in the flow, inner statements first."""

    def inside(node: tree.Statement) -> tree.Statement:
        # Several statements in the place of one would be several branches, or no forms at all.
        if isinstance(node, tree.Par | tree.Step):
            return tree.with_blocks(node, [tuple(map(inside, block)) for block in tree.blocks(node)])
        return tree.with_blocks(node, list(map(in_block, tree.blocks(node))))

    def in_block(block: tree.Block) -> tree.Block:
        statements: list[tree.Statement] = []
        for node in map(inside, block):
            statements += next(rewrite(node, sketch), (node,))
        return tuple(statements)

    return sketch.with_body(in_block(sketch.body)).program


def _declared_first(sketch: Sketch) -> tree.Program:
    """Each declaration before those that name it. A compiler may insist on that; if not, the order means nothing."""
    program = sketch.program
    if program.all(tree.Know):
        return program
    ordered: list[tree.Declaration] = []
    begun: set[int] = set()

    def place(declared: tree.Declaration) -> None:
        if id(declared) in begun:
            return
        begun.add(id(declared))
        for node in tree.contents(declared):
            for name in scope.mentions(node):
                for named in program.named(name):
                    place(named)
        ordered.append(declared)

    for declared in sorted(program.declarations, key=lambda each: isinstance(each, tree.Flow | tree.Run)):
        place(declared)
    plainer = tree.Program(tuple(ordered))
    # Which persona, context or cache comes first may well matter to a runtime.
    return plainer if _ambient(plainer) == _ambient(program) else program


def _ambient(program: tree.Program) -> list[tree.Declaration]:
    return [each for each in program.all(tree.Declaration) if each.construct.ambient]


def _without_the_unused(sketch: Sketch) -> tree.Program:
    """Only what the flow names, at first or second hand, and what may bear on it unnamed."""
    program = sketch.program
    if program.all(tree.Know):
        return program
    return tree.Program(tuple(scope.reached(program, [sketch.flow, *_ambient(program)])))


PLAINER_PROGRAMS: Final[dict[str, Callable[[Sketch], tree.Program]]] = {
    **{name: partial(_rewritten, rewrite) for name, rewrite in PLAINER.items()},
    "declare-first": _declared_first,
    "drop-unused": _without_the_unused,
}
"""By the name of the relation. One that does not fit gives the program as it is."""

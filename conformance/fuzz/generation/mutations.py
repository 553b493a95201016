"""The labelled edits that make a well-typed call ill-typed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Final

from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import call, literal
from conformance.language import tree

TOOL: Final = "Checked"


@dataclass(frozen=True)
class Mutation:
    clause: str
    mentions: tuple[str, ...]
    edit: Callable[[tree.Use], tree.Use]


def target(builder: Builder, position: Position) -> tree.Block:
    """The call that a mutation spoils."""
    return (call(TOOL, label=builder.argument(position, "text"), amount=builder.argument(position, "int")),)


def _setting(name: str, value: tree.Atom) -> Callable[[tree.Use], tree.Use]:
    def edit(use: tree.Use) -> tree.Use:
        values = {argument.name: argument.value for argument in use.arguments} | {name: value}
        return replace(use, arguments=call(use.tool, **values).arguments)

    return edit


def _misfit(name: str, value: tree.Atom, clause: str = "compile.arguments") -> Mutation:
    return Mutation(clause, (name, TOOL), _setting(name, value))


MUTATIONS: Final = {
    "unknown argument": _misfit("colour", literal("red")),
    "missing argument": Mutation(
        "compile.arguments", ("amount", TOOL), lambda use: replace(use, arguments=use.arguments[:1])
    ),
    "repeated argument": Mutation(
        "compile.arguments", ("label", TOOL), lambda use: replace(use, arguments=(*use.arguments, use.arguments[0]))
    ),
    "Bool for Int": _misfit("amount", literal(True)),
    "Float for Int": _misfit("amount", literal(1.5)),
    "Int for String": _misfit("label", literal(5)),
    "undeclared tool": Mutation("compile.names", ("Absent",), lambda use: replace(use, tool="Absent")),
    "Int parameter for String": _misfit("label", tree.Reference("tally"), "compile.references"),
    "Int step for String": _misfit("label", tree.Reference("Tally", ("output",)), "compile.references"),
}
"""Within a clause, the simplest first."""

PARAMETER: Final = tree.Parameter("tally", tree.Type("Int"))
STEP: Final = tree.Step("Tally", "count", output=tree.Type("Int"))
"""What the mutated references point at."""


def swapped(block: tree.Block, old: tree.Statement, new: tree.Statement) -> tree.Block:
    """The block with one statement in another's place, at any depth."""
    statements = []
    for node in block:
        inner = [swapped(nested, old, new) for nested in tree.blocks(node)]
        statements.append(new if node is old else tree.with_blocks(node, inner))
    return tuple(statements)


def swapped_in(
    declarations: Sequence[tree.Declaration], old: tree.Statement, new: tree.Statement
) -> tuple[tree.Declaration, ...]:
    return tuple(
        tree.with_blocks(each, [swapped(block, old, new) for block in tree.blocks(each)]) for each in declarations
    )

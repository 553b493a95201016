"""Which branches of a program its cases take.

A runtime does not say, and a branch that only binds or returns shows in no request. So a case with branches runs once
more, on a copy of the program in which each branch begins with a call to a tool of ours. That run is not judged.
"""

from dataclasses import dataclass, replace
from typing import Final

from conformance.corpus.facts import plain_facts
from conformance.language import parse, render, tree
from conformance.language.spelling import render_expression
from conformance.model.case import Case, Script
from conformance.model.observation import Trial
from conformance.model.values import leaves
from conformance.programs.cases.focus import focused
from conformance.report.text import clipped

_TOOL: Final = "ConformanceBranch"


@dataclass(frozen=True)
class Branch:
    flow: str
    line: int
    never: str
    """What is so if no case takes it."""
    within: int | None
    """The number of the branch around it."""


class TracedProgram:
    def __init__(self, program: tree.Program) -> None:
        self.branches: list[Branch] = []
        """A branch's number is its place here."""
        self._declarations = tuple(map(self._declaration, program.declarations))

    def case(self, case: Case) -> Case | None:
        """None for one whose flow has no branch."""
        if not self.branches:
            return None
        source = focused(render(tree.Program(self._declarations)), case.flow)
        if _TOOL not in source:
            return None
        source += f"\ntool {_TOOL} {{ provider: http parameters: {{ number: Int }} }}\n"
        # None of the case's own scripts may answer these calls.
        tools = (Script(tool=_TOOL, reply=""), *case.tools)
        return replace(case, source=source, facts=plain_facts(source, case.flow), tools=tools, expect=None)

    def _declaration(self, declaration: tree.Declaration) -> tree.Declaration:
        if isinstance(declaration, tree.Know):
            return replace(declaration, declarations=tuple(map(self._declaration, declaration.declarations)))
        if isinstance(declaration, tree.Flow):
            return replace(declaration, body=self._block(declaration.body, declaration.name, None))
        return declaration

    def _block(self, block: tree.Block, flow: str, within: int | None) -> tree.Block:
        return tuple(self._statement(statement, flow, within) for statement in block)

    def _statement(self, statement: tree.Statement, flow: str, within: int | None) -> tree.Statement:
        """Of any other construct's blocks we do not know when they run, nor whether a `use` may stand there."""
        if not isinstance(statement, tree.If | tree.For | tree.Par):
            return statement
        blocks = []
        for block, never in zip(tree.blocks(statement), _if_untaken(statement), strict=True):
            if never:
                number = len(self.branches)
                self.branches.append(Branch(flow, statement.line, never, within))
                blocks.append((_mark(number), *self._block(block, flow, number)))
            else:
                blocks.append(self._block(block, flow, within))
        return tree.with_blocks(statement, blocks)


def _if_untaken(statement: tree.If | tree.For | tree.Par) -> tuple[str, ...]:
    """For each of a statement's blocks, words for its never running. Empty for one that is no branch."""
    if isinstance(statement, tree.Par):
        return ("",)
    if isinstance(statement, tree.For):
        return (f"`for {statement.variable}` never has an item",)
    # A `par` whose branches race has become an `if true`.
    if isinstance(statement.condition, tree.Bool):
        return "", ""
    condition = clipped(render_expression(statement.condition), 60)
    return f"`if {condition}` is never true", f"`if {condition}` is never false"


def _mark(number: int) -> tree.Statement:
    return parse(f"flow F() {{ use {_TOOL}(number = {number}) }}").all(tree.Flow)[0].body[0]


def branches_taken(traced: Trial) -> tuple[int, ...] | None:
    """Their numbers. None if the runtime did not run the copy."""
    if not any(run.reply.answered for run in traced.observations):
        return None
    numbers: set[int] = set()
    for run in traced.observations:
        for call in run.tool_calls:
            if call.name == _TOOL:
                numbers.update(int(text) for text in leaves(call.body) if text.isdecimal())
    return tuple(sorted(numbers))

"""Growing a well-scoped tree of nodes, in which every value that is computed is also shown."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from conformance.fuzz.generation import catalogue, cells, corners, documents, nodes, walks
from conformance.fuzz.generation.builder import Binding, Builder, Position
from conformance.fuzz.generation.campaigns import FEATURES
from conformance.fuzz.generation.catalogue import NOTES, literal, probe
from conformance.language import tree

DEEPEST: Final = 5

LEAVES: Final[dict[str, nodes.Maker]] = {
    "step": nodes.step,
    "apply": nodes.apply,
    "results": nodes.fetch,
    "typed": nodes.typed,
    "lists": nodes.lists,
    "let": nodes.let,
    "memory": nodes.memory,
    "stores": nodes.store,
    "navigate": walks.navigate,
    "live-graphs": walks.live_graph,
    "flat-corpora": walks.flat_corpus,
    "epistemic": nodes.calling("Doubted", "Known"),
    "mcp": nodes.calling("Remote"),
    "undispatched": nodes.calling("Unwired"),
    "rare-calls": corners.rare_call,
    "builtins": corners.question,
    "memory-stores": corners.table_in_memory,
    "cells": cells.cell,
    "documents": documents.question_about_a_document,
}


class Grower:
    """Draws about `size` nodes, those of the `favoured` features three times as often."""

    def __init__(self, builder: Builder, size: int, favoured: tuple[str, ...] = ()) -> None:
        self.builder, self._left = builder, size
        self._planted: nodes.Maker | None = None
        self._plant_at = 0
        names = [name for name in (*FEATURES, *favoured, *favoured) if name in builder.features]
        self._leaves = [nodes.show, *(LEAVES[name] for name in names if name in LEAVES)]
        containers = {"if": self._if, "for": self._for, "par": self._par, "retrieve": self._rows}
        self._containers = [containers[name] for name in names if name in containers]

    def plant(self, make: nodes.Maker, *, first: bool = False) -> None:
        """Have one more node made, at any place among the others or else `first` in the flow."""
        self._planted = make
        self._plant_at = self._left if first else self.builder.below(self._left + 1)

    def flow(self) -> tree.Block:
        position, body = Position(), list[tree.Statement]()
        while self._left > 0 or self._planted:
            body += self._node(position)
        ending = [self._return(position)] if self.builder.maybe("return") else []
        return (*body, *self._unread(position.names), *ending)

    def _node(self, position: Position) -> tree.Block:
        if self._planted and self._left <= self._plant_at:
            make, self._planted = self._planted, None
            return make(self.builder, position)
        self._left -= 1
        # A runtime that splits a list wrongly would run deeper loops until it timed out.
        containers = [make for make in self._containers if position.loops < 2 or make not in (self._for, self._rows)]
        nests = containers and self._left >= 0 and position.depth < DEEPEST and self.builder.below(5) >= 3
        block = self.builder.pick(containers if nests else self._leaves)(self.builder, position)
        repeatable = isinstance(block[-1], tree.Use | tree.Recall | tree.Persist)
        return (*block, block[-1]) if repeatable and self.builder.maybe("repeats", 4) else block

    def _block(self, outer: Position, *given: Binding, loop: bool = False, most: int = 3) -> tree.Block:
        builder, body = self.builder, list[tree.Statement]()
        position = replace(outer, names=[*outer.names, *given], depth=outer.depth + 1, loops=outer.loops + loop)
        for index in range(1 + builder.below(most)):
            if index == 0 or self._left > 0:
                body += self._node(position)
        if loop and builder.maybe("jumps"):
            jump = tree.Continue() if builder.one_in(2) else tree.Break()
            body += [tree.If(builder.comparison(position), (jump,)), *nodes.show(builder, position)]
        ending = [self._return(position)] if not position.in_par and builder.maybe("return", 3 if loop else 5) else []
        return (*body, *self._unread(position.names[len(outer.names) :]), *ending) or nodes.show(builder, position)

    def _unread(self, names: list[Binding]) -> Iterator[tree.Statement]:
        return (probe(self.builder.mention(name), name.kind) for name in names if not name.read)

    def _return(self, position: Position) -> tree.Return:
        return tree.Return(self.builder.argument(position, self.builder.pick(("text", "text", "text", "int"))))

    def _if(self, builder: Builder, position: Position) -> tree.Block:
        condition = builder.condition(position)
        return (tree.If(condition, self._block(position), self._block(position, most=2) if builder.one_in(2) else ()),)

    def _for(self, builder: Builder, position: Position) -> tree.Block:
        before: tree.Block = ()
        kind = "texts"
        if builder.maybe("let-lists"):
            source = tree.Reference(builder.fresh("xs"))
            before = (tree.Let(source.name, tree.ListOf((literal("red"), literal("green")))),)
        elif builder.maybe("step", 4):
            step = nodes.listing_step(builder, position)
            before, source = (step,), tree.Reference(step.name, builder.pick(((), ("output",))))
        else:
            kind = builder.pick(("texts", "ints"))
            source = (builder.name(position, kind) or builder.parameter(kind)).reference
        item = Binding(tree.Reference(builder.variable(builder.fresh("x"))), kind[:-1])
        return (*before, tree.For(item.reference.name, source, self._block(position, item, loop=True)))

    def _rows(self, builder: Builder, position: Position) -> tree.Block:
        """The form of what `retrieve` binds is free, so its rows are read by a loop."""
        nodes.seed_notes(builder)
        alias, row = builder.fresh("rows"), builder.fresh("row")
        order = builder.pick(("id", "id desc", "n, id", "n desc, id"))
        limit = literal(builder.pick((1, 2))) if builder.one_in(3) else None
        retrieve = tree.Retrieve(NOTES, nodes.where(builder, position), alias, order, limit)
        column, kind = builder.pick((("body", "text"), ("n", "int")))
        cells = Binding(tree.Reference(row, ("id",)), "text"), Binding(tree.Reference(row, (column,)), kind)
        return (retrieve, tree.For(row, tree.Reference(alias), self._block(position, *cells, loop=True, most=1)))

    def _par(self, builder: Builder, position: Position) -> tree.Block:
        inside, branches = replace(position, in_par=True), []
        for _ in range(builder.pick((2, 2, 3, 4))):
            block = self._block(inside, most=2)
            # A branch is one statement, so a longer one stands in an `if`. A step shows its own value.
            alone = len(block) == 1 or (len(block) == 2 and isinstance(block[0], tree.Step) and self._shows(block[1]))
            branches.append(block[0] if alone else tree.If(tree.Bool(True), block))
        if isinstance(branches[-1], tree.Use) and builder.maybe("repeats", 3):
            branches.append(branches[-1])
        return (tree.Par(tuple(branches)),)

    def requests(self, builder: Builder, position: Position) -> tree.Block:
        """A `par` whose branches are requests that a spy can tell apart and hold, or such a `par` again."""
        branches: list[tree.Statement] = []
        for _ in range(builder.pick((2, 3, 3, 4))):
            inside = replace(position, names=list(position.names), depth=position.depth + 1, in_par=True)
            request = nodes.step if "step" in builder.features and builder.below(4) else nodes.show
            branches += (self.requests if not position.in_par and builder.one_in(5) else request)(builder, inside)
        return (tree.Par(tuple(branches)),)

    def _shows(self, node: tree.Statement) -> bool:
        return isinstance(node, tree.Use) and node.tool == catalogue.PROBES["text"][0] and self.builder.one_in(2)

"""Growing a well-scoped tree of nodes, in which every value that is computed is also shown."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from conformance.fuzz import catalogue, nodes
from conformance.fuzz.campaigns import FEATURES
from conformance.fuzz.catalogue import NOTES, literal, probe
from conformance.fuzz.draft import Draft, Name, Place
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
    "navigate": nodes.navigate,
    "live-graphs": nodes.live_graph,
    "flat-corpora": nodes.flat_corpus,
    "epistemic": nodes.calling("Doubted", "Known"),
    "mcp": nodes.calling("Remote"),
    "undispatched": nodes.calling("Unwired"),
}


class Grower:
    """Draws about `size` nodes, those of the `favoured` features three times as often."""

    def __init__(self, draft: Draft, size: int, favoured: tuple[str, ...] = ()) -> None:
        self.draft, self._left = draft, size
        self._planted: nodes.Maker | None = None
        self._plant_at = 0
        names = [name for name in (*FEATURES, *favoured, *favoured) if name in draft.features]
        self._leaves = [nodes.show, *(LEAVES[name] for name in names if name in LEAVES)]
        containers = {"if": self._if, "for": self._for, "par": self._par, "retrieve": self._rows}
        self._containers = [containers[name] for name in names if name in containers]

    def plant(self, make: nodes.Maker) -> None:
        """Have one more node made, at any place among the others."""
        self._planted, self._plant_at = make, self.draft.below(self._left + 1)

    def flow(self) -> tree.Block:
        place, body = Place(), list[tree.Statement]()
        while self._left > 0 or self._planted:
            body += self._node(place)
        ending = [self._return(place)] if self.draft.maybe("return") else []
        return (*body, *self._unread(place.names), *ending)

    def _node(self, place: Place) -> tree.Block:
        if self._planted and self._left <= self._plant_at:
            make, self._planted = self._planted, None
            return make(self.draft, place)
        self._left -= 1
        # A runtime that splits a list wrongly would run deeper loops until it timed out.
        containers = [make for make in self._containers if place.loops < 2 or make not in (self._for, self._rows)]
        nests = containers and self._left >= 0 and place.depth < DEEPEST and self.draft.below(5) >= 3
        block = self.draft.pick(containers if nests else self._leaves)(self.draft, place)
        repeatable = isinstance(block[-1], tree.Use | tree.Recall | tree.Persist)
        return (*block, block[-1]) if repeatable and self.draft.maybe("repeats", 4) else block

    def _block(self, outer: Place, *given: Name, loop: bool = False, most: int = 3) -> tree.Block:
        draft, body = self.draft, list[tree.Statement]()
        place = replace(outer, names=[*outer.names, *given], depth=outer.depth + 1, loops=outer.loops + loop)
        for index in range(1 + draft.below(most)):
            if index == 0 or self._left > 0:
                body += self._node(place)
        if loop and draft.maybe("jumps"):
            jump = tree.Continue() if draft.one_in(2) else tree.Break()
            body += [tree.If(draft.comparison(place), (jump,)), *nodes.show(draft, place)]
        ending = [self._return(place)] if not place.in_par and draft.maybe("return", 3 if loop else 5) else []
        return (*body, *self._unread(place.names[len(outer.names) :]), *ending) or nodes.show(draft, place)

    def _unread(self, names: list[Name]) -> Iterator[tree.Statement]:
        return (probe(self.draft.mention(name), name.kind) for name in names if not name.read)

    def _return(self, place: Place) -> tree.Return:
        return tree.Return(self.draft.argument(place, self.draft.pick(("text", "text", "text", "int"))))

    def _if(self, draft: Draft, place: Place) -> tree.Block:
        condition = draft.condition(place)
        return (tree.If(condition, self._block(place), self._block(place, most=2) if draft.one_in(2) else ()),)

    def _for(self, draft: Draft, place: Place) -> tree.Block:
        before: tree.Block = ()
        kind = "texts"
        if draft.maybe("let-lists"):
            source = tree.Reference(draft.fresh("xs"))
            before = (tree.Let(source.name, tree.ListOf((literal("red"), literal("green")))),)
        elif draft.maybe("step", 4):
            step = nodes.listing_step(draft, place)
            before, source = (step,), tree.Reference(step.name, draft.pick(((), ("output",))))
        else:
            kind = draft.pick(("texts", "ints"))
            source = (draft.name(place, kind) or draft.parameter(kind)).reference
        item = Name(tree.Reference(draft.fresh("x")), kind[:-1])
        return (*before, tree.For(item.reference.name, source, self._block(place, item, loop=True)))

    def _rows(self, draft: Draft, place: Place) -> tree.Block:
        """The form of what `retrieve` binds is free, so its rows are read by a loop."""
        nodes.seed_notes(draft)
        alias, row = draft.fresh("rows"), draft.fresh("row")
        order = draft.pick(("id", "id desc", "n, id", "n desc, id"))
        limit = literal(draft.pick((1, 2))) if draft.one_in(3) else None
        retrieve = tree.Retrieve(NOTES, nodes.where(draft, place), alias, order, limit)
        column, kind = draft.pick((("body", "text"), ("n", "int")))
        cells = Name(tree.Reference(row, ("id",)), "text"), Name(tree.Reference(row, (column,)), kind)
        return (retrieve, tree.For(row, tree.Reference(alias), self._block(place, *cells, loop=True, most=1)))

    def _par(self, draft: Draft, place: Place) -> tree.Block:
        inside, branches = replace(place, in_par=True), []
        for _ in range(draft.pick((2, 2, 3, 4))):
            block = self._block(inside, most=2)
            # A branch is one statement, so a longer one stands in an `if`. A step shows its own value.
            alone = len(block) == 1 or (len(block) == 2 and isinstance(block[0], tree.Step) and self._shows(block[1]))
            branches.append(block[0] if alone else tree.If(tree.Bool(True), block))
        if isinstance(branches[-1], tree.Use) and draft.maybe("repeats", 3):
            branches.append(branches[-1])
        return (tree.Par(tuple(branches)),)

    def requests(self, draft: Draft, place: Place) -> tree.Block:
        """A `par` whose branches are requests that a spy can tell apart and hold, or such a `par` again."""
        branches: list[tree.Statement] = []
        for _ in range(draft.pick((2, 3, 3, 4))):
            inside = replace(place, names=list(place.names), depth=place.depth + 1, in_par=True)
            request = nodes.step if "step" in draft.features and draft.below(4) else nodes.show
            branches += (self.requests if not place.in_par and draft.one_in(5) else request)(draft, inside)
        return (tree.Par(tuple(branches)),)

    def _shows(self, node: tree.Statement) -> bool:
        return isinstance(node, tree.Use) and node.tool == catalogue.PROBES["text"][0] and self.draft.one_in(2)

"""An existing program while it is being changed: its places, its donors, and what has been drawn for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

from conformance.fuzz.example import Example, program_of
from conformance.fuzz.generation.builder import Binding, Choose
from conformance.fuzz.generation.grammar.composer import Spot
from conformance.fuzz.generation.grammar.outlines import Grammar, drawn
from conformance.fuzz.generation.grammar.pool import Pool, example_of
from conformance.language import capabilities, scope, tree
from conformance.model.case import Case, Script
from conformance.prediction import Invalid

MOST_STATEMENTS: Final = 40
"""A larger program is slow to reduce, so only its start is taken."""
_FIRST_FRESH_NUMBER: Final = 500


@dataclass(frozen=True)
class Seam:
    """One statement of a flow, with the names that it can read."""

    node: tree.Statement
    names: tuple[str, ...]
    swap: Callable[[tree.Block], tree.Block]
    """Gives the flow's body with these statements in its place."""

    def spot(self) -> Spot:
        return Spot([Binding(tree.Reference(name), "text") for name in self.names])


def _seams(block: tree.Block, names: tuple[str, ...], rebuild: Callable[[tree.Block], tree.Block]) -> Iterator[Seam]:
    for index, node in enumerate(block):

        def swap(new: tree.Block, index: int = index) -> tree.Block:
            return rebuild((*block[:index], *new, *block[index + 1 :]))

        yield Seam(node, names, swap)
        for which, place in enumerate(tree.places_inside(node)):
            if place is tree.Place.FLOW and not isinstance(node, tree.Par):

                def inside(new: tree.Block, node: tree.Statement = node, which: int = which) -> tree.Block:
                    blocks = list(tree.blocks(node))
                    blocks[which] = new
                    return swap((tree.with_blocks(node, blocks),))

                yield from _seams(tree.blocks(node)[which], (*names, *scope.local_names(node)), inside)
        if bound := scope.name_bound(node):
            names = (*names, bound)


def seams_of(example: Example) -> list[Seam]:
    texts = tuple(parameter.name for parameter in example.parameters if parameter.type.name == "String")
    return list(_seams(example.body, texts, lambda body: body))


class Splicer:
    def __init__(self, grammar: Grammar, pool: Pool, seeds: Sequence[Case], choose: Choose) -> None:
        """Starts from one of the `seeds`, or with none from a program of the pool. Raises `Invalid`."""
        self.grammar, self._pool, self._seeds = grammar, pool, seeds
        self.composer = grammar.composer(choose)
        if seeds:
            seed = self.composer.pick(seeds)
            self.example = replace(self._usable(seed), seed=seed.id)
        else:
            self.example = self._usable(pool.draw(self.composer))
        if sum(1 for _ in tree.walk(self.example.body)) > MOST_STATEMENTS:
            self.change(body=self.example.body[:3])
        self.composer.start_numbers_at(_FIRST_FRESH_NUMBER + 10 * len(self.example.declarations))
        self.composer.parameters = list(self.example.parameters)
        self.composer.args = dict(self.example.args)

    def _usable(self, case: Case) -> Example:
        example, allowed = example_of(case), self.grammar.allowed
        if example is None or not allowed.issuperset((*case.needs, *capabilities.needed(program_of(example)))):
            raise Invalid("the program is of no use to this runner")
        if example.tables and "stores" not in allowed:
            raise Invalid("there is no database")
        return example

    def donor(self) -> Example:
        """Raises `Invalid`."""
        if self._seeds and self.composer.one_in(3):
            return self._usable(self.composer.pick(self._seeds))
        return self._usable(self._pool.draw(self.composer))

    def any_seam(self) -> Seam:
        return self.composer.pick(seams_of(self.example))

    def seam_of_a_construct(self) -> Seam:
        """By preference no call, condition or loop, since most of those are only there to show a value."""
        seams = seams_of(self.example)
        constructs = [seam for seam in seams if not isinstance(seam.node, tree.Use | tree.If | tree.For)]
        return self.composer.pick(constructs or seams)

    def new_node(self, spot: Spot) -> tree.Block:
        return drawn(self.composer, spot, [self.composer.pick(self.grammar.kinds).name])

    def put(self, seam: Seam, *block: tree.Statement) -> None:
        self.change(body=seam.swap(block))

    def change(self, **fields: Any) -> None:
        self.example = replace(self.example, **fields)

    def declare(self, new: Sequence[tree.Declaration], *, first: bool = False) -> None:
        """Raises `Invalid` if one name would have two meanings. The same tool under another slug is as good."""
        present = {tree.declared_name(each): each for each in self.example.declarations}
        added = []
        for declared in new:
            other = present.get(tree.declared_name(declared))
            if other is None:
                if not isinstance(declared, tree.Run):
                    added.append(declared)
            elif isinstance(other, tree.Tool) and isinstance(declared, tree.Tool):
                if other.parameters != declared.parameters:
                    raise Invalid("two tools have one name")
            elif other != declared:
                raise Invalid("two declarations have one name")
        own = self.example.declarations
        self.change(declarations=(*added, *own) if first else (*own, *added))

    def finished(self) -> Example:
        """Raises `Invalid`."""
        composer = self.composer
        self.declare(composer.declarations)
        self.change(
            parameters=tuple(composer.parameters),
            args=composer.args,
            rows=composer.rows,
            model=(*composer.model, *self.example.model, Script(reply=composer.tag("said"))),
            tools=(*composer.tools, *self.example.tools),
        )
        return self.example

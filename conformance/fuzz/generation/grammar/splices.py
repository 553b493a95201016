"""Examples from existing programs, after LangFuzz: one is taken as it is, and then changed in a few places.

A fragment comes from another program, or is newly drawn. The names that it reads are bound to those that can be read
where it lands, so that it works on its host's values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Final

from conformance.fuzz.example import Example, program_of
from conformance.fuzz.generation.builder import Binding, Builder, Choose
from conformance.fuzz.generation.grammar.composer import FAILING_MODEL, LONG, NON_ASCII, Spot
from conformance.fuzz.generation.grammar.conditions import CONDITIONS
from conformance.fuzz.generation.grammar.outlines import Grammar, drawn, related
from conformance.language import ParseError, capabilities, parse, scope, tree
from conformance.model.case import Case, Script
from conformance.prediction import Invalid

MOST_STATEMENTS: Final = 40
"""A larger program is slow to reduce, so only its start is taken."""
_FIRST_FRESH_NUMBER: Final = 500


def example_of(case: Case) -> Example | None:
    """A case without its expectations and barriers. None for one that is about something else than its program."""
    if case.compile or case.keyless or case.sql or case.endpoint or not case.facts.features:
        return None
    try:
        program = parse(case.source)
    except ParseError:
        return None
    flow = program.find(tree.Flow, case.flow)
    if flow is None or not flow.body:
        return None
    others = [each for each in program.all(tree.Declaration) if each is not flow]
    calm = case.calm
    return Example(
        flow.body,
        flow.parameters,
        case.args,
        tuple(each for each in others if not isinstance(each, tree.Know | tree.Endpoint)),
        model=tuple(map(Script.unheld, calm.model)),
        tools=tuple(map(Script.unheld, calm.tools)),
        campaign="splices",
        flow=flow.name,
        tables=case.tables,
        plain=case.plain,
    )


def can_be_spliced(case: Case) -> bool:
    return example_of(case) is not None


@dataclass
class Pool:
    """The programs to draw on, in groups that are each drawn as often, such as the corpus and the kept ones."""

    groups: dict[str, list[Callable[[], Case]]] = field(default_factory=dict)

    def add(self, group: str, read: Callable[[], Case]) -> None:
        """A program is read only when it is drawn."""
        self.groups.setdefault(group, []).append(read)

    def draw(self, dice: Builder) -> Case:
        """Raises `Invalid`."""
        if not self.groups:
            raise Invalid("there is no program to splice")
        read = dice.pick(dice.pick(list(self.groups.values())))
        return read()


@dataclass(frozen=True)
class _Place:
    """One statement of a flow, with the names that it can read."""

    node: tree.Statement
    names: tuple[str, ...]
    swap: Callable[[tree.Block], tree.Block]
    """Gives the flow's body with these statements in its place."""


def _places(block: tree.Block, names: tuple[str, ...], rebuild: Callable[[tree.Block], tree.Block]) -> Iterator[_Place]:
    for index, node in enumerate(block):

        def swap(new: tree.Block, index: int = index) -> tree.Block:
            return rebuild((*block[:index], *new, *block[index + 1 :]))

        yield _Place(node, names, swap)
        for which, place in enumerate(tree.places_inside(node)):
            if place is tree.Place.FLOW and not isinstance(node, tree.Par):

                def inside(new: tree.Block, node: tree.Statement = node, which: int = which) -> tree.Block:
                    blocks = list(tree.blocks(node))
                    blocks[which] = new
                    return swap((tree.with_blocks(node, blocks),))

                yield from _places(tree.blocks(node)[which], (*names, *scope.local_names(node)), inside)
        if bound := scope.name_bound(node):
            names = (*names, bound)


class _Splicer:
    def __init__(self, grammar: Grammar, pool: Pool, seeds: Sequence[Case], choose: Choose) -> None:
        self._grammar, self._pool, self._seeds = grammar, pool, seeds
        self.composer = grammar.composer(choose)
        if seeds:
            seed = self.composer.pick(seeds)
            self.example = replace(self._usable(seed), seed=seed.id)
        else:
            self.example = self._usable(pool.draw(self.composer))
        if sum(1 for _ in tree.walk(self.example.body)) > MOST_STATEMENTS:
            self.example = replace(self.example, body=self.example.body[:3])
        self.composer.start_numbers_at(_FIRST_FRESH_NUMBER + 10 * len(self.example.declarations))
        self.composer.parameters = list(self.example.parameters)
        self.composer.args = dict(self.example.args)

    def _usable(self, case: Case) -> Example:
        """Raises `Invalid`."""
        example, allowed = example_of(case), self._grammar.allowed
        if example is None or not allowed.issuperset((*case.needs, *capabilities.needed(program_of(example)))):
            raise Invalid("the program is of no use to this runner")
        if example.tables and "stores" not in allowed:
            raise Invalid("there is no database")
        return example

    def _donor(self) -> Example:
        if self._seeds and self.composer.one_in(3):
            return self._usable(self.composer.pick(self._seeds))
        return self._usable(self._pool.draw(self.composer))

    def _place(self, example: Example | None = None) -> _Place:
        example = example or self.example
        texts = tuple(parameter.name for parameter in example.parameters if parameter.type.name == "String")
        return self.composer.pick(list(_places(example.body, texts, lambda body: body)))

    def _put(self, place: _Place, *block: tree.Statement) -> None:
        self.example = replace(self.example, body=place.swap(block))

    def _spot(self, place: _Place) -> Spot:
        return Spot([Binding(tree.Reference(name), "text") for name in place.names])

    def add_a_node(self) -> None:
        place = self._place()
        spot = self._spot(place)
        if bound := scope.name_bound(place.node):
            spot.bind(bound, "text")
        self._put(place, place.node, *drawn(self.composer, spot, [self.composer.pick(self._grammar.kinds).name]))

    def wrap(self) -> None:
        place = self._place()
        holders = [each for each in self._grammar.holders if not each.holds_forms and each.name != "apply:flow"]
        if not holders:
            return
        spot = self._spot(place)
        made = self.composer.pick(holders).wrap(self.composer, spot, lambda inside: (place.node,))
        # What the node binds would end with the block, so the node also stays where it was.
        kept = (place.node,) if scope.name_bound(place.node) else ()
        self._put(place, *kept, *spot.before, *made)

    def delete(self) -> None:
        place = self._place()
        bound = scope.name_bound(place.node)
        self._put(place, *([tree.Let(bound, tree.Text(self.composer.text()))] if bound else []))

    def repeat(self) -> None:
        place = self._place()
        self._put(place, place.node, tree.If(tree.Bool(True), (place.node,)))

    def graft(self) -> None:
        """A statement of another program, with the declarations, the scripts and the tables that it needs."""
        donor, place = self._donor(), self._place()
        fragment = self._place(donor).node
        needed = scope.reached(tree.Program(donor.declarations), [fragment])
        lets = []
        for name in sorted(scope.unbound_names(tree.Flow("F", body=(fragment,))).difference(place.names)):
            hosts = self.composer.pick(place.names) if place.names else ""
            lets.append(tree.Let(name, tree.Reference(hosts) if hosts else tree.Text(self.composer.text())))
        self._put(place, place.node, tree.If(tree.Bool(True), (*lets, fragment)))
        host = self.example
        self.example = replace(
            host,
            declarations=(*host.declarations, *_not_among(needed, host.declarations)),
            model=(*(script for script in donor.model if script.when), *host.model),
            tools=(*host.tools, *(script for script in donor.tools if script.tool)),
            tables=donor.tables | host.tables,
            plain=host.plain or donor.plain,
        )

    def change_a_text(self) -> None:
        """An argument or a reply."""
        composer, example = self.composer, self.example
        composer.conditions = composer.pick(((), (NON_ASCII,), (LONG,), (LONG, NON_ASCII)))
        text = composer.text(data=True)
        names = [name for name, value in composer.args.items() if isinstance(value, str)]
        if names and composer.one_in(2):
            composer.args[composer.pick(names)] = text
        elif example.model and composer.one_in(2):
            index = composer.below(len(example.model))
            changed = replace(example.model[index], reply=text, tokens=None)
            self.example = replace(example, model=(*example.model[:index], changed, *example.model[index + 1 :]))
        else:
            self.example = replace(example, tools=(*example.tools, Script(reply=text)))

    def fail(self) -> None:
        composer, example = self.composer, self.example
        if composer.one_in(2):
            CONDITIONS[FAILING_MODEL].set_up(composer)
        elif tools := [each for each in example.declarations if isinstance(each, tree.Tool)]:
            tool = composer.pick(tools)
            composer.tools.append(Script(tool=tool.runtime or tool.name, fail=500, reply=composer.text(data=True)))

    def finished(self) -> Example:
        composer, example = self.composer, self.example
        return replace(
            example,
            parameters=tuple(composer.parameters),
            args=composer.args,
            declarations=(*example.declarations, *_not_among(composer.declarations, example.declarations)),
            rows=composer.rows,
            model=(*composer.model, *example.model, Script(reply=composer.tag("said"))),
            tools=(*composer.tools, *example.tools),
        )


def _not_among(new: Sequence[tree.Declaration], present: Sequence[tree.Declaration]) -> list[tree.Declaration]:
    """Raises `Invalid` if one name would have two meanings. The same tool under another slug is as good."""
    by_name = {tree.declared_name(each): each for each in present}
    found = []
    for declared in new:
        other = by_name.get(tree.declared_name(declared))
        if other is None:
            found.append(declared)
        elif isinstance(other, tree.Tool) and isinstance(declared, tree.Tool):
            if other.parameters != declared.parameters:
                raise Invalid("two tools have one name")
        elif other != declared:
            raise Invalid("two declarations have one name")
    return [declared for declared in found if not isinstance(declared, tree.Run)]


_CHANGES: Final = (
    *(_Splicer.graft, _Splicer.graft, _Splicer.add_a_node, _Splicer.add_a_node, _Splicer.wrap, _Splicer.wrap),
    *(_Splicer.change_a_text, _Splicer.change_a_text, _Splicer.fail, _Splicer.repeat, _Splicer.delete),
)


def spliced(grammar: Grammar, pool: Pool, seeds: Sequence[Case], choose: Choose) -> Example:
    """One of the `seeds` changed, or with none a program of the pool. Raises `Invalid`."""
    splicer = _Splicer(grammar, pool, seeds, choose)
    for _ in range(splicer.composer.pick((1, 2, 3))):
        if splicer.example.body:
            splicer.composer.pick(_CHANGES)(splicer)
    return related(splicer.finished(), splicer.composer)

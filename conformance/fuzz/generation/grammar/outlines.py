"""From a choice of kinds, blocks and conditions to an example."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

import conformance.fuzz.generation.grammar.blocks  # noqa: F401 (importing it declares every kind)
from conformance.fuzz.example import Example
from conformance.fuzz.generation import mutations, nodes
from conformance.fuzz.generation.builder import Builder, Choose
from conformance.fuzz.generation.campaigns import FEATURES
from conformance.fuzz.generation.grammar.composer import DELIVERY, LONG, NON_ASCII, Composer, Fill, Spot
from conformance.fuzz.generation.grammar.conditions import CONDITIONS, KNOW
from conformance.fuzz.generation.grammar.kinds import HOLDERS, KINDS, Holder, Kind, is_usable
from conformance.language import tree
from conformance.language.capabilities import OF_THE_FIRST_EDITION
from conformance.model.case import Script

_LETS_A_JUMP_THROUGH: Final = ("if", "else", "stream", "handle", "listen", "quant", "warden")
_LEFT_TO_PREDICTION: Final = (
    *("let-output", "let-lists", "compare-names", "decimal-filters", "repeats", "common-names", "fields"),
)
"""Features of single nodes that campaigns with a prediction are better at."""


@dataclass(frozen=True)
class Nest:
    """A block, with what it is to hold."""

    holder: str
    parts: tuple["str | Nest", ...]
    is_set: bool = False
    """Whether a block has been put round it already, for the sake of what it holds."""


@dataclass(frozen=True)
class Outline:
    parts: tuple[str | Nest, ...]
    """Names of kinds, and blocks of more of them."""
    conditions: tuple[str, ...] = ()
    marks: bool = True


class Grammar:
    """The part of the language that one runner is given."""

    def __init__(self, capabilities: Collection[str], without: Collection[str] = ()) -> None:
        self.allowed = frozenset({*capabilities, *FEATURES}.difference(without, _LEFT_TO_PREDICTION))

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind for kind in KINDS.values() if is_usable(kind, self.allowed)]

    @property
    def breadth(self) -> float:
        """The share that it has of the kinds of node beyond the first edition."""
        first = {*FEATURES, *OF_THE_FIRST_EDITION}
        beyond = [kind for kind in KINDS.values() if not is_usable(kind, first)]
        return sum(kind in self.kinds for kind in beyond) / len(beyond)

    @cached_property
    def holders(self) -> list[Holder]:
        return [holder for holder in HOLDERS.values() if is_usable(holder, self.allowed)]

    @cached_property
    def conditions(self) -> list[str]:
        return [name for name, condition in CONDITIONS.items() if self.allowed.issuperset(condition.needs)]

    def composer(self, choose: Choose, conditions: tuple[str, ...] = (), *, marks: bool = True) -> Composer:
        # Awkward text in every program would hide what plain text shows.
        plain = ("awkward-data", "awkward-literals", "limits") if choose(3) < 2 else ()
        unlike_names = ("namesakes",) if choose(6) < 5 else ()
        composer = Composer(choose, self.allowed.difference(plain, unlike_names), conditions, marks=marks)
        for name in conditions:
            CONDITIONS[name].set_up(composer)
        return composer

    def example(self, choose: Choose, outline: Outline, campaign: str) -> Example:
        composer = self.composer(choose, outline.conditions, marks=outline.marks)
        return finished(composer, drawn(composer, Spot(), outline.parts), campaign)


def finished(composer: Composer, body: tree.Block, campaign: str) -> Example:
    # A reply that followed from the request would carry the runtime's own wording into the values.
    composer.model.append(Script(reply=f"{composer.tag('said')} {composer.text(data=True)}"))
    example = replace(composer.example(body, campaign), conditions=composer.conditions)
    if any(isinstance(node, tree.StreamWithArms) for node in example.statements()):
        # An arm runs for each chunk, and a runtime may take each piece that it reads for one.
        example = replace(example, delivery=())
    if KNOW not in composer.conditions:
        return example
    return replace(example, level=composer.pick((tree.Know, tree.Believe, tree.Speculate, tree.Doubt)))


def drawn(composer: Composer, spot: Spot, parts: Sequence[str | Nest]) -> tree.Block:
    """Each node after what it needs, and before a probe that shows what it has bound."""
    block: list[tree.Statement] = []
    for part in parts:
        known = len(spot.names)
        made = _made(composer, spot, part)
        if spot.in_step:
            block += made
            continue
        block += [*spot.before, *made, *composer.mark(*spot.names[known:])]
        spot.before.clear()
    return tuple(block)


def _made(composer: Composer, spot: Spot, part: str | Nest) -> tree.Block:
    part = _in_its_setting(composer, spot, part)
    if isinstance(part, str):
        return KINDS[part].make(composer, spot)
    return HOLDERS[part.holder].wrap(composer, spot, _filling(composer, part.parts))


def _filling(composer: Composer, parts: Sequence[str | Nest]) -> Fill:
    def fill(spot: Spot) -> tree.Block:
        opening = () if spot.in_step else composer.mark()
        return (*opening, *drawn(composer, spot, parts))

    return fill


def _in_its_setting(composer: Composer, spot: Spot, part: str | Nest) -> str | Nest:
    """Put the block that a kind needs round it. Where it can go further out it does, so that the node has to cross."""
    if isinstance(part, str):
        return Nest(block, (part,)) if (block := _lacking(KINDS[part], spot)) else part
    for inner in () if part.is_set else part.parts:
        if isinstance(inner, str) and (block := _lacking(KINDS[inner], _as_if_inside(spot, part.holder))):
            crosses = part.holder in _LETS_A_JUMP_THROUGH or block == "handle"
            if crosses and block != "step" and _lacking(KINDS[inner], spot) == block:
                return Nest(block, (replace(part, is_set=True),))
    return part


def _as_if_inside(spot: Spot, holder: str) -> Spot:
    inside = spot.inside(holder)
    if holder == "handle":
        return replace(inside, operations=(*spot.operations, ("", "")))
    if holder == "handler":
        return replace(inside, handling=spot.operations[-1] if spot.operations else None)
    return inside


def _lacking(kind: Kind, spot: Spot) -> str:
    """The block that has to be put round the kind before it can stand here."""
    if kind.name == "forward" and spot.handling not in spot.operations:
        return "handler" if spot.operations else "handle"
    if kind.within == "handle":
        return "" if spot.operations else "handle"
    if kind.within == "step":
        return "" if spot.in_step else "step"
    for block in reversed(spot.around):
        if block == kind.within:
            return ""
        if block not in _LETS_A_JUMP_THROUGH:
            break
    return kind.within


def at_random(grammar: Grammar, choose: Choose) -> Example:
    """A few kinds, any number of times and at any depth. With few, the rare combinations come up."""
    dice = Builder(choose, frozenset())
    kinds, holders = grammar.kinds, grammar.holders
    if dice.one_in(4):
        kinds = [kind for kind in kinds if not kind.is_cognitive]
        holders = [holder for holder in holders if not holder.holds_forms]
    chosen = [dice.pick(kinds) for _ in range(2 + dice.below(3))]

    def parts(depth: int, holder: Holder | None) -> tuple[str | Nest, ...]:
        fitting = [kind for kind in chosen if holder is None or holder.takes(kind)]
        found: list[str | Nest] = []
        for _ in range(1 + dice.below(3 - depth // 2)):
            inner = dice.pick(holders) if holders else None
            nests = depth < 3 and not (holder and holder.holds_forms) and dice.below(5) >= 3
            if inner and nests and any(map(inner.takes, chosen)):
                found.append(Nest(inner.name, parts(depth + 1, inner)))
            else:
                found.append(dice.pick(fitting).name)
        return tuple(found)

    outline = Outline(parts(0, None), some_conditions(grammar, dice), marks=not dice.one_in(3))
    return related(grammar.example(choose, outline, "grammar"), dice)


def some_conditions(grammar: Grammar, dice: Builder) -> tuple[str, ...]:
    conditions = [name for name in grammar.conditions if dice.one_in(10)]
    if (LONG in conditions or DELIVERY in conditions) and NON_ASCII in grammar.conditions and dice.one_in(2):
        conditions.append(NON_ASCII)
    return tuple(dict.fromkeys(conditions))


def related(example: Example, dice: Builder) -> Example:
    """Which relations fit is known only of the whole program, so the choice among them is kept as a number."""
    return replace(example, plainer=1 + dice.below(240))


def with_a_checked_call(grammar: Grammar, choose: Choose) -> Example:
    """A call that the compiler has to refuse or warn of, in either spelling and in any block."""
    composer = grammar.composer(choose, marks=False)
    composer.features -= {"awkward-literals"}
    mutation = "" if composer.one_in(5) else composer.pick(list(mutations.MUTATIONS))

    def target(spot: Spot) -> tree.Block:
        if not mutation:
            return nodes.apply(composer, spot)
        (use,) = mutations.target(composer, spot)
        assert isinstance(use, tree.Use)
        return (tree.UseTool(use.tool, use.arguments),) if spot.in_step else (use,)

    fill: Fill = target
    takes_forms = bool(mutation) and "use_tool" in grammar.allowed
    for depth in range(composer.pick((1, 1, 2))):
        holders = [holder for holder in grammar.holders if not holder.holds_forms or (takes_forms and not depth)]
        if holders:
            fill = _inside(composer, composer.pick(holders).wrap, fill)
    if grammar.allowed >= {"daemon", "listen", "channel"} and composer.one_in(10):
        fill = _inside(composer, _in_a_daemon, target)
    spot = Spot()
    body = fill(spot)
    return replace(finished(composer, (*spot.before, *body), "checks"), mutation=mutation)


def _inside(composer: Composer, wrap: Callable[[Composer, Spot, Fill], tree.Block], fill: Fill) -> Fill:
    def outer(spot: Spot) -> tree.Block:
        made = wrap(composer, spot, fill)
        before, spot.before[:] = tuple(spot.before), []
        return (*before, *made)

    return outer


def _in_a_daemon(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    name, bell = composer.fresh("Watch"), composer.fresh("Bell")
    # A daemon has no parameters, so its nodes are given literals.
    composer.features -= {"parameters"}
    composer.declare(f"channel {bell} {{ message: String }}")
    listener = tree.Listen(tree.Word(bell), "event", fill(spot.inside("listen")))
    composer.declarations.append(tree.Daemon(name, (listener,)))
    return (tree.StartDaemon(name),)

"""Bringing every two kinds of node together: one inside a block, one after another, and one under a condition.

There are thousands of pairs, so each program is packed. It starts from a pair that has not been tried, and takes on
the kinds that add the most others. A pair in which a node was never reached, since one before it ended the flow, is
then tried again by itself.
"""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Final, Literal

from conformance.fuzz.example import Example
from conformance.fuzz.generation.builder import Builder, Choose
from conformance.fuzz.generation.grammar.composer import DELIVERY, FAILING_MODEL, FAILING_TOOL, LONG, NON_ASCII
from conformance.fuzz.generation.grammar.kinds import HOLDERS, KINDS
from conformance.fuzz.generation.grammar.outlines import Grammar, Nest, Outline, related
from conformance.language import tree

MOST_KINDS: Final = 5
CANDIDATES: Final = 12
"""How many kinds are weighed for each place in a program."""
STOPS_BEFORE_LAST: Final = 4
"""After a kind has ended this many flows and let none go on, nothing is packed behind it."""

_FAILURES: Final = (FAILING_MODEL, FAILING_TOOL)


@dataclass(frozen=True, order=True)
class Pair:
    first: str
    link: Literal["holds", "then", "meets"]
    second: str

    def __str__(self) -> str:
        return f"{self.first} {self.link} {self.second}"


@dataclass(frozen=True)
class Row:
    """Kinds one after another, perhaps in a block and under conditions."""

    kinds: tuple[str, ...]
    holder: str
    conditions: tuple[str, ...]

    @property
    def pairs(self) -> Iterator[Pair]:
        return _pairs_of(list(self.kinds), self.holder, self.conditions)


def every_pair(grammar: Grammar) -> list[Pair]:
    pairs = []
    for kind in grammar.kinds:
        pairs += [Pair(holder.name, "holds", kind.name) for holder in grammar.holders if holder.takes(kind)]
        pairs += [Pair(kind.name, "meets", condition) for condition in grammar.conditions]
        if not kind.ends_the_flow:
            pairs += [Pair(kind.name, "then", other.name) for other in grammar.kinds]
    return pairs


@dataclass(frozen=True)
class Turn:
    """Where one worker takes up the pairs."""

    seed: str = ""
    worker: int = 0
    workers: int = 1
    ran_before: Collection[str] = ()
    """The pairs of earlier nights, which wait for the rest."""


class PairPlan:
    """Which pairs one worker has yet to try."""

    def __init__(self, grammar: Grammar, turn: Turn) -> None:
        self._grammar, self._random = grammar, random.Random(turn.seed)
        pairs = every_pair(grammar)
        self._pairs = pairs[turn.worker :: turn.workers] or pairs
        self._ran = set(turn.ran_before)
        self._untried: set[Pair] = set()
        self._stops: Counter[str] = Counter()
        self._goes_on: set[str] = set()
        self._turns = self._in_turn()

    def learn(self, ran: Iterable[Pair], stopped_at: str) -> None:
        """What a program showed, and the kind of the node at which a mode ended it early."""
        for pair in ran:
            self._ran.add(str(pair))
            if pair.link == "then":
                self._goes_on.add(pair.first)
        self._stops[stopped_at] += 1

    def _in_turn(self) -> Iterator[tuple[Pair, bool]]:
        """Each pair to start a program from, and whether it is to be alone."""
        while True:
            self._random.shuffle(self._pairs)
            # There are fewer of the other two, and each program that tries one of them has some nodes in a row too.
            self._pairs.sort(key=lambda pair: pair.link == "then")
            missing = [pair for pair in self._pairs if str(pair) not in self._ran]
            self._untried = set(missing or self._pairs)
            for pair in self._pairs:
                if pair in self._untried:
                    yield pair, False
            for pair in missing:
                if str(pair) not in self._ran:
                    yield pair, True
            # The runtime may have changed since, and the values are new.
            self._ran.clear()

    def example(self, choose: Choose) -> Example:
        row = self.next_row(choose)
        parts = (Nest(row.holder, row.kinds),) if row.holder else row.kinds
        example = self._grammar.example(choose, Outline(parts, row.conditions), "pairs")
        return related(example, Builder(choose, frozenset()))

    def next_row(self, choose: Choose) -> Row:
        """What the next program is to hold."""
        dice = Builder(choose, frozenset())
        pair, alone = next(self._turns)
        holder = pair.first if pair.link == "holds" else ""
        conditions: tuple[str, ...] = (pair.second,) if pair.link == "meets" else ()
        kinds = {"holds": [pair.second], "then": [pair.first, pair.second], "meets": [pair.first]}[pair.link]
        # A failure ends the flow, so it has to meet each kind in a program of its own.
        while not alone and len(kinds) < MOST_KINDS and pair.second not in _FAILURES:
            if not self._pack_one_more(kinds, holder, conditions, dice):
                break
        self._untried -= set(_pairs_of(kinds, holder, conditions))
        is_worse_with_awkward_text = pair.second in (LONG, DELIVERY, *_FAILURES)
        if is_worse_with_awkward_text and LONG in self._grammar.conditions and dice.one_in(2):
            conditions = tuple(dict.fromkeys((*conditions, LONG, NON_ASCII)))
        return Row(tuple(kinds), holder, conditions)

    def _is_last(self, name: str) -> bool:
        stops = self._stops[name] >= STOPS_BEFORE_LAST and name not in self._goes_on
        return stops or KINDS[name].node.CONSTRUCT.jump is not tree.Jump.NONE

    def _pack_one_more(self, kinds: list[str], holder: str, conditions: tuple[str, ...], dice: Builder) -> bool:
        """Add the kind that brings the most untried pairs, at the end or else at the start."""
        at_the_end = not self._is_last(kinds[-1])
        best, most = kinds, len(self._untried.intersection(_pairs_of(kinds, holder, conditions)))
        for _ in range(CANDIDATES):
            kind = dice.pick(self._grammar.kinds)
            if (holder and not HOLDERS[holder].takes(kind)) or (not at_the_end and self._is_last(kind.name)):
                continue
            packed = [*kinds, kind.name] if at_the_end else [kind.name, *kinds]
            gain = len(self._untried.intersection(_pairs_of(packed, holder, conditions)))
            if gain > most:
                best, most = packed, gain
        grew = best is not kinds
        kinds[:] = best
        return grew


def _pairs_of(kinds: list[str], holder: str, conditions: tuple[str, ...]) -> Iterator[Pair]:
    for place, kind in enumerate(kinds):
        if holder:
            yield Pair(holder, "holds", kind)
        yield from (Pair(kind, "meets", condition) for condition in conditions)
        yield from (Pair(kind, "then", later) for later in kinds[place + 1 :])

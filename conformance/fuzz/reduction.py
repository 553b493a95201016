"""Reducing a failure for as long as it keeps one symptom.

Hypothesis's shrinker takes several times the runs, and slides from any bug to the commonest.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from conformance.fuzz.alarm import TimeUp
from conformance.fuzz.assembly import Assembled, assemble
from conformance.fuzz.example import Example, Invalid
from conformance.fuzz.simpler import Move
from conformance.fuzz.symptoms import Symptom
from conformance.fuzz.trials import Tried
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.facts import Facts

Run = Callable[[Example, Assembled], Tried]


def _identity(example: Example, case: Case) -> str:
    return example.relation + codec.line(codec.encode(replace(case, facts=Facts(), golden=None)))


class Reducer:
    """`tries` is how often a candidate runs before it counts as passing; `deadline` is on the monotonic clock."""

    def __init__(self, run: Run, symptom: Symptom, start: Tried, deadline: float, tries: int = 1) -> None:
        self._run, self._symptom, self._deadline, self._tries = run, symptom, deadline, tries
        self.best = start
        self._seen = {_identity(start.example, start.assembled.case)}

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def reduce(self, moves: Sequence[Move], enough: Callable[[frozenset[str]], bool] = lambda _: False) -> Tried:
        """Apply the moves until none helps, the traits are `enough`, or time is up."""
        before = None
        while before is not self.best and not self.out_of_time:
            before = self.best
            for move in moves:
                # After a success the same place in the list holds the next candidate.
                place: int | None = 0
                while place is not None and not enough(self.best.traits):
                    place = self._advance(move, place)
        return self.best

    def _advance(self, move: Move, start: int) -> int | None:
        for place, candidate in enumerate(islice(move(self.best.example), start, None), start):
            if self.out_of_time:
                break
            try:
                if self._keeps(candidate):
                    return place
            except Invalid:
                continue
            except TimeUp:
                self._deadline = 0
        return None

    def _keeps(self, candidate: Example) -> bool:
        assembled = assemble(candidate)
        if (identity := _identity(candidate, assembled.case)) in self._seen:
            return False
        self._seen.add(identity)
        for _ in range(self._tries):
            if self._symptom in (tried := self._run(candidate, assembled)).symptoms:
                self.best = tried
                return True
        return False

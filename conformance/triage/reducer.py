"""Reducing any failing case, for as long as it keeps failing in the same way.

A move lists the cases that are one step simpler. The reducer runs them in turn, and goes on from the
first that still fails. It repeats all the moves until none helps. Hypothesis's own shrinker takes several
times the runs, and slides from any bug to the commonest.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from conformance.language import ParseError, parse, tree
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.facts import Facts
from conformance.model.signature import FeatureSet, Signature
from conformance.model.verdict import Result
from conformance.prediction import Invalid
from conformance.prediction.sketch import Sketch
from conformance.triage.likeness import alike
from conformance.triage.recheck import RunCase
from conformance.triage.restating import restated
from conformance.triage.triggers import features_of

Move = Callable[[Sketch], Iterator[Sketch]]


class OutOfTime(BaseException):
    """Raised by the function that runs cases, to end a reduction.

    It is no `Exception`, so that nothing on the way takes it for a fault of the runtime.
    """


@dataclass(frozen=True)
class Failing:
    """A run that shows one fault."""

    result: Result
    fault: Signature

    @property
    def case(self) -> Case:
        return self.result.trial.case

    @cached_property
    def program(self) -> tree.Program | None:
        """None for a case about text that is no program."""
        try:
            return parse(self.case.source)
        except ParseError:
            return None

    @cached_property
    def features(self) -> FeatureSet:
        return features_of(self.case, self.program)


def failing_alike(result: Result, fault: Signature) -> Failing | None:
    """The result, if it fails in the same way."""
    faults = result.faults()
    if fault in faults:
        return Failing(result, fault)
    for other in faults:
        if alike(other, fault):
            return Failing(result, other)
    return None


class Reducer:
    def __init__(self, run: RunCase, start: Failing, *, tries: int = 1) -> None:
        """`tries` is how often a candidate runs before it counts as passing."""
        self._run, self._tries = run, tries
        self._fault = start.fault
        self._tried = {_identity(start.case)}
        self.smallest = start
        self.cut_short = False

    def reduce(self, moves: Sequence[Move], enough: Callable[[Failing], bool] = lambda _: False) -> Failing:
        """Apply the moves until none helps, the case is small `enough`, or time is up."""
        before = None
        try:
            while before is not self.smallest and not self.cut_short:
                before = self.smallest
                for move in moves:
                    self._exhaust(move, enough)
        except OutOfTime:
            self.cut_short = True
        return self.smallest

    def _exhaust(self, move: Move, enough: Callable[[Failing], bool]) -> None:
        # After a success, the same place in the move's list holds the next candidate.
        place: int | None = 0
        while place is not None and not enough(self.smallest):
            place = self._advance(move, place)

    def _advance(self, move: Move, start: int) -> int | None:
        """Take the first candidate from `start` on that still fails, and give its place."""
        if self.smallest.program is None:
            return None
        before = Sketch(self.smallest.case, self.smallest.program)
        for place, edited in enumerate(islice(move(before), start, None), start):
            try:
                candidate = restated(edited, before).case
            except Invalid:
                continue
            if self._still_fails(candidate):
                return place
        return None

    def _still_fails(self, candidate: Case) -> bool:
        identity = _identity(candidate)
        if identity in self._tried:
            return False
        self._tried.add(identity)
        for _ in range(self._tries):
            if failing := failing_alike(self._run(candidate), self._fault):
                self.smallest = failing
                return True
        return False


def _identity(case: Case) -> str:
    return codec.line(codec.encode(replace(case, facts=Facts(), golden=None)))

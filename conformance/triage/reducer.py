"""Reducing any failing case, for as long as it keeps failing in the same way.

A move lists the cases that are one step simpler. The reducer runs them in turn, and goes on from the
first that still fails. It repeats all the moves until none helps. Hypothesis's own shrinker takes several
times the runs, and slides from any bug to the commonest.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Final

from conformance.clauses.mode import ABORTS_ALONE
from conformance.language import ParseError, parse, tree
from conformance.language.capabilities import CAPABILITIES
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.facts import Facts
from conformance.model.signature import FeatureSet, Signature
from conformance.model.verdict import Result
from conformance.prediction import Invalid
from conformance.prediction.laws_alone import expects_nothing, is_beyond_prediction
from conformance.prediction.sketch import Sketch
from conformance.triage.likeness import alike
from conformance.triage.recheck import RunCase
from conformance.triage.restating import restated
from conformance.triage.triggers import features_of
from conformance.triage.wording import SAYS, opening, words_apart

Move = Callable[[Sketch], Iterator[Sketch]]

_PLUMBING: Final = frozenset({"parameter", "let", "read:let", "template"})


class OutOfTime(BaseException):
    """Ends a reduction. The function that runs its cases may raise it too.

    It is no `Exception`, so that nothing on the way takes it for a fault of the runtime.
    """


@dataclass(frozen=True)
class Failing:
    """A run that shows one fault."""

    result: Result
    fault: Signature
    case_features: FeatureSet | None = field(default=None, compare=False)
    """Given where they are at hand, which saves parsing the program."""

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
        features = self.case_features or features_of(self.case, self.program)
        if self.says and (expects_nothing(self.case) or self._is_beyond_prediction):
            return features | {SAYS + self.says}
        return features

    @property
    def _is_beyond_prediction(self) -> bool:
        return self.program is not None and is_beyond_prediction(self.program) and not self.case.plain

    @property
    def trigger(self) -> FeatureSet:
        """Its features, less those that only bring a value to a construct that nothing predicts."""
        if not self._is_beyond_prediction:
            return self.features
        if self.says:
            # The words tell the bug, whichever of a capability's nodes met it.
            return frozenset({SAYS + self.says, *self.features.intersection(CAPABILITIES)})
        return self.features - _PLUMBING

    @cached_property
    def says(self) -> str:
        """The runtime's words that tell this fault from others of its kind, which one construct may also have."""
        trial = self.result.trial
        if self.fault.kind == ABORTS_ALONE:
            (run,) = (run for run in trial.observations if run.mode == self.fault.modes[0])
            return opening(run.reply.diagnostic)
        return words_apart(trial) if self.fault.clause == "failure.identical" else ""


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
    def __init__(
        self,
        run: RunCase,
        start: Failing,
        *,
        tries: int = 1,
        seconds: float = math.inf,
        underlying: Callable[[Failing, Result], Failing | None] = lambda failing, smaller: None,
    ) -> None:
        """`tries` is how often a candidate runs before it counts as passing.

        `underlying` gives a smaller case's fault that accounts for the one in hand. That one is then reduced instead.
        """
        self._run, self._tries, self._underlying = run, tries, underlying
        self._deadline = time.monotonic() + seconds
        self._fault = start.fault
        self._says = start.says if expects_nothing(start.case) else None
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
            # Many candidates in a row may be unfit to run.
            if time.monotonic() >= self._deadline:
                raise OutOfTime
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
            result = self._run(candidate)
            if cause := self._underlying(self.smallest, result):
                self._fault, self._says = cause.fault, cause.says
            failing = failing_alike(result, self._fault)
            if failing and self._says in (None, failing.says):
                self.smallest = failing
                return True
        return False


def _identity(case: Case) -> str:
    return codec.line(codec.encode(replace(case, facts=Facts(), golden=None)))

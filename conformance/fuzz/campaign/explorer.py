"""A worker's side of a campaign: draw a program, run it, and follow up whatever is new.

Each way in which a program fails is followed up on its own, so a bug that every program shows hides no
other. A kind of fault that was never met is reduced at once. Further failures of a kind that has been met
are mostly a known bug in a new place, so they wait in a backlog while exploring keeps most of the runs.

A program that nothing predicts is also looked at for what it reached and showed, and kept if any of that is new.
"""

import random
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Final

from conformance.bench.bench import Bench
from conformance.corpus.writer import render_case
from conformance.fuzz.campaign import sources
from conformance.fuzz.campaign.alarm import until
from conformance.fuzz.campaign.backlog import Backlog
from conformance.fuzz.campaign.coverage import Coverage
from conformance.fuzz.campaign.drawing import away_from_home, batch
from conformance.fuzz.campaign.events import (
    ExplorationEnded,
    Explored,
    FindingConfirmed,
    NoveltyShown,
    ReductionBegun,
    ReductionEnded,
)
from conformance.fuzz.campaign.follow_up import FollowUp, as_compile_case, may_be_chance
from conformance.fuzz.campaign.novelty import Kept, Novelties, behaviours
from conformance.fuzz.campaign.reach import Reach, reach_of
from conformance.fuzz.example import Example
from conformance.fuzz.generation.assembly import Generated, after_its_relation, assemble
from conformance.fuzz.generation.examples import Generator
from conformance.fuzz.generation.grammar.pairs import Turn
from conformance.jobs.messages import Event, Task
from conformance.jobs.observing import insist, require_usable
from conformance.language import tree
from conformance.model.case import Case
from conformance.model.observation import Trial
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.prediction import Invalid
from conformance.prediction.laws_alone import expects_nothing
from conformance.triage.consequences import is_a_consequence
from conformance.triage.known import KnownBugs
from conformance.triage.reducer import Failing, OutOfTime, failing_alike

BLINDED_ONE_IN: Final = 10
"""Of the programs in which a known bug would hide the rest, one in this many still runs."""
GRACE: Final = 0.05
"""The share of the time by which a reduction that is under way may overrun."""
EXPLORED_PER_RERUN: Final = 2
"""How many new programs run for each run that is spent on a failure and finds nothing new."""
HEAD_START: Final = 100
"""By how many runs the backlog may be ahead of exploring."""
REPORT_EVERY_SECONDS: Final = 0.5


@dataclass(frozen=True)
class Explore(Task):
    """It ends when its seconds or its examples are used up."""

    seed: int
    worker: int = 0
    seconds: float | None = None
    examples: int | None = None
    campaigns: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    seeds: tuple[Case, ...] = ()
    """The user's own cases, to make every example from."""
    known: tuple[Signature, ...] = ()
    ends_by: float | None = None
    """By the controller's wall clock, for a task that had to wait for its worker."""
    workers: int = 1
    kept: tuple[Kept, ...] = ()
    """The programs that showed something new on earlier nights."""

    def run(self, bench: Bench) -> Iterator[Event]:
        with away_from_home():
            yield from Explorer(bench, self).events()

    def seconds_left(self) -> float:
        if self.seconds is None:
            return float("inf")
        if self.ends_by is None:
            return self.seconds
        # The lower bound keeps another machine's clock from mattering much.
        return min(self.seconds, max(self.ends_by - time.time(), self.seconds / 2))


class Explorer:
    def __init__(self, bench: Bench, task: Explore) -> None:
        self._bench, self._task = bench, task
        self.known = KnownBugs(task.known)
        self._coverage = Coverage()
        self._random = random.Random(f"{task.seed}/{task.worker}")
        self._backlog = Backlog()
        self._novelties = Novelties(task.kept)
        self._pool = sources.pool_of(task.kept)
        self._generator = self._new_generator()
        self._heard: set[str] = set()
        self._programs = 0
        self._reruns = 0
        self._exploring_seconds = self._unpredicted_seconds = 0.0
        self._reported_at = time.monotonic()

        seconds = task.seconds_left()
        self._end = time.monotonic() + seconds
        self._last_call = self._end + seconds * GRACE
        self._follow_up = FollowUp(self._rerun, self.known, bench.modes, patience=max(60, seconds / 8))

    def _new_generator(self) -> Generator:
        task, bench = self._task, self._bench
        capabilities = sources.usable(bench.manifest.capabilities, restartable=bench.identity.restartable)
        turn = Turn(f"{task.seed}/{task.worker}", task.worker, task.workers, self._novelties.shown)
        return Generator(
            task.campaigns, task.without, capabilities, bench.edition, seeds=task.seeds, pool=self._pool, turn=turn
        )

    @property
    def _is_done(self) -> bool:
        return self._programs == self._task.examples or (self._programs > 0 and time.monotonic() >= self._end)

    def events(self) -> Iterator[Event]:
        for example in self._examples():
            with suppress(Invalid, OutOfTime):
                yield from self.examine(example)
            if self._is_done:
                break
            if time.monotonic() - self._reported_at > REPORT_EVERY_SECONDS:
                yield self._progress()
        yield from self._catch_up()
        yield self._progress()
        yield ExplorationEnded(self._task.worker)

    def _examples(self) -> Iterator[Example]:
        task = self._task
        for number in count():
            generator = self._generator.only_predicted() if self._unpredicted_is_ahead else self._generator
            drawn = batch(generator, f"{task.seed}/{task.worker}/{number}")
            if number == 0:
                # The commonest bugs come up first, and cost least to reduce in the smallest programs.
                drawn.sort(key=lambda example: (not example.is_predicted, len(list(tree.walk(example.body)))))
            yield from drawn

    @property
    def _unpredicted_is_ahead(self) -> bool:
        """Many of those programs need a new server for each mode. On the clock, their share is one of the time."""
        if self._task.seconds is None:
            return False
        return self._unpredicted_seconds > self._generator.unpredicted_share * self._exploring_seconds

    def _progress(self) -> Explored:
        coverage, self._coverage = self._coverage, Coverage()
        self._reported_at = time.monotonic()
        return Explored(coverage.data())

    def examine(self, example: Example) -> Iterator[Event]:
        """Run one example, and then what its relation makes of it. Raises `Invalid`."""
        generated = assemble(example)
        # Each pair has its one turn, whatever is known of its constructs.
        is_blinded = example.campaign != "pairs" and self.known.would_blind(generated.features)
        if is_blinded and self._random.randrange(BLINDED_ONE_IN):
            self._coverage.note("steered round")
            return
        yield from self._try(generated)
        if example.relation and not self._is_done:
            yield from self._try(after_its_relation(generated))

    def _try(self, generated: Generated) -> Iterator[Event]:
        began = time.monotonic()
        result = self._run(generated.case)
        seconds = time.monotonic() - began
        self._programs += 1
        self._exploring_seconds += seconds
        reach = Reach()
        if not generated.example.is_predicted:
            self._unpredicted_seconds += seconds
            reach = reach_of(result.trial, generated.program, generated.example.conditions)
            yield from self._note_novelty(result.trial, reach)
        self._coverage.add(generated, result, reach)
        require_usable(self._bench, result)
        # Only what was drawn whole is sure to be well typed.
        if generated.example.campaign != "splices" and (refused := as_compile_case(result)):
            result = self._rerun(refused)

        features = generated.features if result.trial.case is generated.case else None
        for fault in result.faults():
            failing = Failing(result, fault, features)
            if self._is_explained(failing):
                continue
            if self.known.has_met(fault) and not self._aborts_in_new_words(failing):
                self._backlog.add(failing)
            else:
                yield from self._follow(failing)
        yield from self._catch_up()

    def _aborts_in_new_words(self, failing: Failing) -> bool:
        """That is as good as a new kind of fault."""
        if not failing.says or not expects_nothing(failing.case) or failing.says in self._heard:
            return False
        self._heard.add(failing.says)
        return True

    def _is_explained(self, failing: Failing) -> bool:
        return self.known.expects(failing.fault, failing.features) or is_a_consequence(failing, self.known)

    def _note_novelty(self, trial: Trial, reach: Reach) -> Iterator[Event]:
        self._generator.pairs.learn(reach.pairs, reach.stopped_at)
        shows = self._novelties.new_among((*map(str, reach.pairs), *behaviours(trial)))
        if shows and (kept := self._novelties.add(Kept(shows, render_case(replace(trial.case, twin=None))))):
            sources.keep(self._pool, kept)
            yield NoveltyShown(kept)

    def _catch_up(self) -> Iterator[Event]:
        while self._backlog:
            is_due = self._is_done or self._reruns < self._programs // EXPLORED_PER_RERUN + HEAD_START
            if not (is_due or self._backlog.overflows):
                return
            # With no time limit, nothing need be given up.
            if time.monotonic() >= self._end or not (is_due or self._task.seconds is None):
                self._backlog.drop_one()
                self._coverage.note("not followed up")
            else:
                yield from self._follow(self._backlog.take())

    def _follow(self, failing: Failing) -> Iterator[Event]:
        yield self._progress()
        reruns_before = self._reruns
        if may_be_chance(failing) and not self._recurs_beside_a_control(failing):
            self._coverage.note("unsteady")
            return
        if unreduced := self._follow_up.unreduced(failing):
            yield ReductionBegun(self._task.worker, unreduced)
        for event in self._follow_up.events(failing):
            if isinstance(event, FindingConfirmed):
                # While reductions bring new bugs, they are the best use of the time.
                self._reruns = reruns_before
            yield event
        yield ReductionEnded(self._task.worker)
        self._backlog.drop_explained(self._is_explained)

    def _recurs_beside_a_control(self, failing: Failing) -> bool:
        """With one mode run twice, whatever differs between those two runs is not compared."""
        try:
            return failing_alike(self._rerun(failing.case, control=True), failing.fault) is not None
        except OutOfTime:
            return False

    def _run(self, case: Case, *, fresh: bool = False, control: bool = False) -> Result:
        """Raises `OutOfTime`. However short a campaign is, its first program runs to its end."""
        try:
            with until(self._last_call if self._programs else float("inf")):
                return insist(self._bench, case, fresh=fresh, control=control)
        except OutOfTime:
            self._bench.runtime.stop()
            raise

    def _rerun(self, case: Case, *, fresh: bool = False, control: bool = False) -> Result:
        self._coverage.note("reduction runs")
        self._reruns += 1
        # A reduction may have slid to something that differs in every run, which the recheck has to see.
        control = control or (fresh and expects_nothing(case))
        return self._run(case, fresh=fresh, control=control)

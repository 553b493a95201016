"""A worker's side of a campaign: draw a program, run it, and follow up whatever is new.

Each way in which a program fails is followed up on its own, so a bug that every program shows hides no
other. A kind of fault that was never met is reduced at once. Further failures of a kind that has been met
are mostly a known bug in a new place, so they wait in a backlog while exploring keeps most of the runs.
"""

import random
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Final

from conformance.bench.bench import Bench
from conformance.fuzz.campaign.alarm import until
from conformance.fuzz.campaign.coverage import Coverage
from conformance.fuzz.campaign.drawing import away_from_home, batch
from conformance.fuzz.campaign.events import ExplorationEnded, Explored, ReductionBegun, ReductionEnded
from conformance.fuzz.campaign.follow_up import FollowUp, as_compile_case
from conformance.fuzz.example import Example
from conformance.fuzz.generation.assembly import Generated, after_its_relation, assemble
from conformance.fuzz.generation.examples import Generator
from conformance.fuzz.generation.seeds import SeedGenerator
from conformance.jobs.messages import Event, Task
from conformance.jobs.observing import insist, require_usable
from conformance.language import tree
from conformance.model.case import Case
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.prediction import Invalid
from conformance.triage.known import KnownBugs
from conformance.triage.reducer import Failing, OutOfTime
from conformance.triage.triggers import features_of

BLINDED_ONE_IN: Final = 10
"""Of the programs in which a known bug would hide the rest, one in this many still runs."""
GRACE: Final = 0.05
"""The share of the time by which a reduction that is under way may overrun."""
BACKLOG: Final = 50
EXPLORED_PER_RERUN: Final = 5
"""How many new programs run for each run that goes to the backlog."""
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
    """The user's own cases, to draw worlds round in place of generated programs."""
    known: tuple[Signature, ...] = ()
    ends_by: float | None = None
    """By the controller's wall clock, for a task that had to wait for its worker."""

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
        self._backlog: deque[Failing] = deque()
        self._programs = 0
        self._reruns = 0
        self._reported_at = time.monotonic()

        seconds = task.seconds_left()
        self._end = time.monotonic() + seconds
        self._last_call = self._end + seconds * GRACE
        self._follow_up = FollowUp(self._rerun, self.known, bench.modes, patience=max(60, seconds / 8))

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
        task, bench = self._task, self._bench
        generator: Generator | SeedGenerator
        if task.seeds:
            generator = SeedGenerator(task.seeds, task.campaigns, bench.edition)
        else:
            generator = Generator(task.campaigns, task.without, bench.manifest.capabilities, bench.edition)
        for number in count():
            drawn = batch(generator, f"{task.seed}/{task.worker}/{number}")
            if number == 0:
                # The commonest bugs come up first, and cost least to reduce in the smallest programs.
                drawn.sort(key=lambda example: len(list(tree.walk(example.body))))
            yield from drawn

    def _progress(self) -> Explored:
        coverage, self._coverage = self._coverage, Coverage()
        self._reported_at = time.monotonic()
        return Explored(coverage.data())

    def examine(self, example: Example) -> Iterator[Event]:
        """Run one example, and then what its relation makes of it. Raises `Invalid`."""
        generated = assemble(example)
        is_blinded = self.known.would_blind(features_of(generated.case, generated.program))
        if is_blinded and self._random.randrange(BLINDED_ONE_IN):
            self._coverage.note("steered round")
            return
        yield from self._try(generated)
        if example.relation and not self._is_done:
            yield from self._try(after_its_relation(generated))

    def _try(self, generated: Generated) -> Iterator[Event]:
        result = self._run(generated.case)
        self._programs += 1
        self._coverage.add(generated, result)
        require_usable(self._bench, result)
        if refused := as_compile_case(result):
            result = self._rerun(refused)

        for fault in result.faults():
            failing = Failing(result, fault)
            if not self.known.has_met(fault):
                yield from self._follow(failing)
            elif not self.known.expects(fault, failing.features):
                self._backlog.append(failing)
        yield from self._catch_up()

    def _catch_up(self) -> Iterator[Event]:
        allowed = self._programs // EXPLORED_PER_RERUN + HEAD_START
        while self._backlog and (self._is_done or len(self._backlog) > BACKLOG or self._reruns < allowed):
            failing = self._backlog.popleft()
            if self.known.expects(failing.fault, failing.features):
                continue
            if time.monotonic() < self._end:
                yield from self._follow(failing)
            else:
                self._coverage.note("not followed up")

    def _follow(self, failing: Failing) -> Iterator[Event]:
        yield self._progress()
        if unreduced := self._follow_up.unreduced(failing):
            yield ReductionBegun(self._task.worker, unreduced)
        yield from self._follow_up.events(failing)
        yield ReductionEnded(self._task.worker)

    def _run(self, case: Case, *, fresh: bool = False) -> Result:
        """Raises `OutOfTime`. However short a campaign is, its first program runs to its end."""
        try:
            with until(self._last_call if self._programs else float("inf")):
                return insist(self._bench, case, fresh=fresh)
        except OutOfTime:
            self._bench.runtime.stop()
            raise

    def _rerun(self, case: Case, *, fresh: bool = False) -> Result:
        self._coverage.note("reduction runs")
        self._reruns += 1
        return self._run(case, fresh=fresh)

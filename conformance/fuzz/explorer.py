"""A worker's side of a campaign: draw, run, and follow up whatever is new."""

import random
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Final

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir

from conformance.bench.bench import Bench
from conformance.fuzz import trials
from conformance.fuzz.alarm import TimeUp, until
from conformance.fuzz.assembly import Assembled, assemble
from conformance.fuzz.coverage import Coverage
from conformance.fuzz.example import Example, Invalid
from conformance.fuzz.reduction import Reducer
from conformance.fuzz.simpler import NORMALISING, SHRINKING
from conformance.fuzz.steering import Rule, Steering
from conformance.fuzz.strategies import drafts
from conformance.fuzz.symptoms import REFUSED, Symptom
from conformance.fuzz.traits import traits
from conformance.fuzz.trials import Tried
from conformance.fuzz.witness import Found, about_a_call, witness
from conformance.jobs.observing import attempt, still_usable
from conformance.language import tree
from conformance.model import codec
from conformance.model.values import Json
from conformance.system.scratch import Scratch

BATCH: Final = 100
RERUNS: Final = 3
BLINDED_ONE_IN: Final = 10
"""Of the programs in which a known bug would hide the rest, one in this many still runs."""
GRACE: Final = 0.05
"""The share of the time by which a reduction that is under way may overrun."""
BACKLOG: Final = 50
"""How many failures of a kind that has been met may wait for their reduction."""
EXPLORED_PER_RERUN: Final = 5
"""How many new programs run for each run that goes to reducing such failures."""
HEAD_START: Final = 100
"""By how many runs the reductions of such failures may be ahead of exploring."""
INTERMITTENT: Final = ("intermittent",)


@dataclass(frozen=True)
class Task:
    seed: int
    worker: int = 0
    seconds: float | None = None
    issued: float = 0.0
    """When the controller gave the task out, by its wall clock."""
    examples: int | None = None
    campaigns: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()


def batch(strategy: hypothesis.strategies.SearchStrategy[Example], seed: str, size: int = BATCH) -> list[Example]:
    """Hypothesis only draws. Every setting is spelt out, since in CI it would repeat the same inputs each night."""
    drawn: list[Example] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=size,
        derandomize=False,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def draw(example: Example) -> None:
        drawn.append(example)

    draw()
    return drawn


def explore(bench: Bench, task: Json) -> Generator[Json, None, None]:
    """The work that the scheduler hands out."""
    with closing(Scratch()) as scratch:
        # Hypothesis keeps caches in the working directory unless it is given another.
        set_hypothesis_home_dir(scratch.path)
        try:
            yield from Explorer(bench, codec.decode(Task, task)).messages()
        finally:
            set_hypothesis_home_dir(None)


class Explorer:
    def __init__(self, bench: Bench, task: Task) -> None:
        self.bench, self.task = bench, task
        self.steering, self._coverage = Steering(task.rules), Coverage()
        self._random = random.Random(f"{task.seed}/{task.worker}")
        self._backlog: deque[tuple[Tried, Symptom]] = deque()
        self._ran, self._reruns, self._told = 0, 0, time.monotonic()
        seconds = float("inf") if task.seconds is None else task.seconds
        # Starting a worker takes time. The bound keeps another machine's clock from mattering much.
        self._end = time.monotonic() + seconds - min(max(time.time() - task.issued, 0), 10, seconds / 2)
        self._last_call = self._end + seconds * GRACE
        self._patience = max(60, seconds / 8)

    @property
    def _done(self) -> bool:
        return self._ran == self.task.examples or (self._ran > 0 and time.monotonic() >= self._end)

    def messages(self) -> Iterator[Json]:
        task = self.task
        strategy = drafts(task.campaigns, task.without, self.bench.manifest.capabilities)
        for number in count():
            drawn = batch(strategy, f"{task.seed}/{task.worker}/{number}")
            if number == 0:
                # The commonest bugs come up first, and cost least to reduce in the smallest programs.
                drawn.sort(key=lambda example: sum(1 for _ in tree.walk(example.body)))
            for example in drawn:
                with suppress(Invalid, TimeUp):
                    yield from self.examine(example)
                if self._done:
                    yield from self._catch_up()
                    yield self._progress() | {"done": True}
                    return
                if time.monotonic() - self._told > 0.5:
                    yield self._progress()

    def _message(self, **content: Json) -> dict[str, Json]:
        return {"worker": self.task.worker, **content}

    def _progress(self) -> dict[str, Json]:
        coverage, self._coverage, self._told = self._coverage, Coverage(), time.monotonic()
        return self._message(coverage=coverage.data())

    def examine(self, example: Example) -> Iterator[Json]:
        """Run one example, and give the messages that it calls for. Raises `Invalid`."""
        plain = replace(example, relation="")
        assembled = assemble(plain)
        if self.steering.blinded(traits(assembled.case, assembled.program)) and self._random.randrange(BLINDED_ONE_IN):
            self._coverage.note("steered round")
            return
        with self._in_time():
            tried = trials.run(self.bench, plain, assembled)
        yield from self._judge(tried)
        if example.relation and not self._done:
            with self._in_time():
                tried = trials.run_related(self.bench, example, tried)
            yield from self._judge(tried)

    @contextmanager
    def _in_time(self) -> Iterator[None]:
        """However short a campaign is, its first program runs to its end."""
        try:
            with until(self._last_call if self._ran else float("inf")):
                yield
        except TimeUp:
            self.bench.runtime.stop()
            raise

    def _judge(self, tried: Tried) -> Iterator[Json]:
        self._ran += 1
        self._coverage.add(tried)
        still_usable(self.bench, tried.result)
        for symptom in sorted(tried.symptoms):
            if not self.steering.has_met(symptom):
                yield from self._follow_up(tried, symptom)
            elif not self.steering.expects(symptom, tried.traits):
                self._backlog.append((tried, symptom))
        yield from self._catch_up()

    def _catch_up(self) -> Iterator[Json]:
        """A failure of a kind that has been met is mostly a known bug in a new place, so exploring comes first."""
        allowed = self._ran // EXPLORED_PER_RERUN + HEAD_START
        while self._backlog and (self._done or len(self._backlog) > BACKLOG or self._reruns < allowed):
            tried, symptom = self._backlog.popleft()
            if self.steering.expects(symptom, tried.traits):
                continue
            if time.monotonic() < self._end:
                yield from self._follow_up(tried, symptom)
            else:
                self._coverage.note("not followed up")

    def _run(self, example: Example, assembled: Assembled) -> Tried:
        self._coverage.note("reduction runs")
        self._reruns += 1
        with self._in_time():
            return trials.run(self.bench, example, assembled)

    def _follow_up(self, tried: Tried, symptom: Symptom) -> Iterator[Json]:
        yield self._progress()
        if symptom != REFUSED:
            # If the campaign is stopped now, the controller still has this much.
            raw = witness(tried, Rule(symptom, tuple(sorted(tried.traits)), minimal=False), self.bench.modes)
            yield self._message(suspect=codec.encode(raw))
        found = self._reduced(tried, symptom)
        if found and symptom == REFUSED and not (found[1].minimal and about_a_call(found[0])):
            refusal = found[0].result.trial.deployed
            yield self._message(refused={"features": found[1].trigger, "error": refusal.errors if refusal else ""})
        elif found:
            yield self._message(finding=codec.encode(self._rechecked(witness(*found, self.bench.modes))))
        yield self._message(suspect=None)

    def _reduced(self, tried: Tried, symptom: Symptom) -> tuple[Tried, Rule] | None:
        """The smallest program with this symptom and its trigger, unless that turns out to be a known one."""
        again = (symptom in self._again(tried).symptoms for _ in range(RERUNS))
        misses = next((number for number, recurred in enumerate(again) if recurred), None)
        if misses is None:
            # Nothing can be learnt of its trigger, so a symptom has one such finding.
            rule = Rule(symptom, INTERMITTENT)
            known = self.steering.knows(rule)
            self.steering.add(rule)
            return None if known else (tried, rule)
        deadline = min(self._last_call, time.monotonic() + self._patience)
        reducer = Reducer(self._run, symptom, tried, deadline, tries=RERUNS if misses else 1)
        met = reducer.reduce(SHRINKING).traits
        if self.steering.expects(symptom, met):
            return None
        best = reducer.reduce((*NORMALISING, *SHRINKING), enough=partial(self.steering.expects, symptom))
        rule = Rule(symptom, tuple(sorted(best.traits)), minimal=not reducer.out_of_time)
        known = self.steering.knows(rule)
        self.steering.add(rule)
        self.steering.add(replace(rule, trigger=tuple(sorted(met))))
        return None if known else (best, rule)

    def _again(self, tried: Tried) -> Tried:
        try:
            return self._run(tried.example, tried.assembled)
        except (TimeUp, Invalid):
            return tried

    def _rechecked(self, found: Found) -> Found:
        """Run the witness on a fresh runtime and twice more, and keep the first run in which it does not fail."""
        modes = {verdict.mode for verdict in found.result.verdicts}
        for number in range(RERUNS):
            try:
                with self._in_time():
                    result = attempt(self.bench, found.result.trial.case, fresh=number == 0)
            except TimeUp:
                break
            verdicts = tuple(verdict for verdict in result.verdicts if verdict.clause == found.clause)
            found = replace(found, recheck=replace(result, verdicts=verdicts))
            if not any(verdict.status == "fail" and verdict.mode in modes for verdict in verdicts):
                break
        return found

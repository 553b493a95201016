"""The controller's side of a campaign, from preflight to footer. It alone writes files."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.corpus.writer import render_case
from conformance.files import read_text
from conformance.fuzz import known as earlier
from conformance.fuzz.campaigns import DATABASE
from conformance.fuzz.coverage import Coverage
from conformance.fuzz.explorer import Task, explore
from conformance.fuzz.known import FINDINGS, FIXED, Known
from conformance.fuzz.strategies import drafts
from conformance.fuzz.witness import Found
from conformance.jobs.scheduler import schedule
from conformance.jobs.suite import Plan, header_for
from conformance.model import codec
from conformance.model.errors import ConformanceError, InputError, SetupError, Unavailable
from conformance.model.run import Run, Stage
from conformance.model.values import Json
from conformance.report.folder import OutFolder
from conformance.report.log import RunLog
from conformance.report.text import count

INTERRUPTED = ConformanceError("The campaign was interrupted.", "What it had found is kept.", blocker="interrupted")


class Progress(Protocol):
    def begin(self, what: str, total: int) -> None: ...
    def update(self, status: str, *, completed: int | None = None) -> None: ...
    def note(self, text: str) -> None: ...


@dataclass(frozen=True)
class Order:
    """A campaign ends when its seconds or its examples are used up."""

    target: Target
    seed: int
    seconds: float | None = None
    examples: int | None = None
    campaigns: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    workers: int = 1
    remotes: tuple[str, ...] = ()
    baseline: Path | None = None
    command: tuple[str, ...] = ()
    runtime_flags: tuple[str, ...] = ()
    dry_run: bool = False


@dataclass
class Harvest:
    """What a campaign learnt beside its findings."""

    known: Known
    coverage: Coverage = field(default_factory=Coverage)
    refused: dict[tuple[str, ...], str] = field(default_factory=dict)
    """Well-typed programs that do not compile, where no clause demands it: their features, and the error."""

    def data(self) -> dict[str, Json]:
        return {
            "known": self.known.failing,
            "fixed": self.known.fixed,
            "refused": [{"features": list(features), "error": error} for features, error in self.refused.items()],
            "coverage": self.coverage.data(),
        }


def run_campaign(order: Order, out: OutFolder, progress: Progress) -> tuple[Run, Harvest]:
    """Raises `InputError` only. Whatever else goes wrong is a stage of an incomplete run."""
    began, harvest = time.monotonic(), Harvest(earlier.gather(out, order.baseline))
    plan = Plan("fuzz", order.target, (), command=order.command, runtime_flags=order.runtime_flags)
    stages: list[Stage] = []
    with ExitStack() as stack:
        bench = None
        try:
            bench = stack.enter_context(Bench(Setup(order.target), progress.note))
            drafts(order.campaigns, order.without, bench.manifest.capabilities)
        except SetupError as error:
            stages.append(Stage.stopped("runner", error))
        header = replace(header_for(plan, bench), seed=order.seed)
        log = stack.enter_context(RunLog.create(out, header, keep=earlier.kept_files(out)))
        if bench:
            _Controller(order, bench, out, log, harvest, progress, began).run(stages)
        return log.finish(time.monotonic() - began, stages, harvest.coverage["run"], harvest.data()), harvest


@dataclass
class _Controller:
    order: Order
    bench: Bench
    out: OutFolder
    log: RunLog
    harvest: Harvest
    progress: Progress
    began: float
    _suspects: dict[int, Json] = field(default_factory=dict)
    _finished: set[int] = field(default_factory=set)
    _minutes: int = 0

    def run(self, stages: list[Stage]) -> None:
        try:
            self._stages(stages)
        except InputError:
            raise
        except (KeyboardInterrupt, ConformanceError) as error:
            name = "explore" if any(stage.name == "known" for stage in stages) else "known"
            stages.append(self.bench.stopped(name, error if isinstance(error, ConformanceError) else INTERRUPTED))
        for suspect in filter(None, self._suspects.values()):
            self._keep(codec.decode(Found, suspect))

    def _stages(self, stages: list[Stage]) -> None:
        order, known = self.order, self.harvest.known
        stages.extend(examine(self.bench, database=DATABASE not in order.without))
        if any(stage.failed and stage.name != "database" for stage in stages):
            stages.append(Stage("explore", "blocked", stages[-1].blockers))
            return
        if order.dry_run:
            stages.append(Stage("known", "ready", detail=f"{count(len(known.earlier), 'case')} in the baseline"))
            stages.append(Stage("explore", "ready", detail=f"seed {order.seed}"))
            return
        without = (*order.without, DATABASE) if stages[-1].failed else order.without
        stages.append(self._replay())
        self._explore(without)
        found, ran = count(len(self.log.run.results), "new finding"), self.harvest.coverage["run"]
        if not self.harvest.coverage.data().get("clauses"):
            raise SetupError(f"No clause could judge any of {ran} programs.", "Run `doctor`.", blocker="nothing_judged")
        stages.append(Stage("explore", "completed", detail=f"{count(ran, 'program')}, {found}"))

    def _replay(self) -> Stage:
        known, seconds = self.harvest.known, self.order.seconds
        if known.absent:
            self.progress.note(f"The baseline names {count(len(known.absent), 'case')} that cannot be found.")
        if left := earlier.replay(known, self.bench, self.began + (seconds / 2 if seconds else float("inf"))):
            self.progress.note(f"Half the time is gone; {count(left, 'known case')} not replayed. Give more --time.")
        for name in known.fixed:
            if (old := f"{FINDINGS}/{name}.axon") in self.out.ours():
                self.out.write(f"{FIXED}/{name}.axon", read_text(self.out.path / old))
                self.out.remove(old)
        detail = f"{len(known.failing)} still fail, {len(known.fixed)} fixed"
        return Stage("known", "completed", detail=detail) if known.earlier else Stage("known", "empty")

    def _explore(self, without: Sequence[str]) -> None:
        order = self.order
        workers = len(order.remotes) or self.bench.local_workers(order.workers)
        workers = min(workers, order.examples or workers)
        left = order.seconds and max(order.seconds - (time.monotonic() - self.began), 0)
        rules = tuple(self.harvest.known.steering.rules)
        task = Task(order.seed, 0, left, time.time(), None, order.campaigns, tuple(without), rules)
        tasks = [
            codec.encode(
                replace(task, worker=number, examples=order.examples and len(range(number, order.examples, workers)))
            )
            for number in range(workers)
        ]
        self.progress.begin("programs" if order.examples else "seconds", order.examples or round(order.seconds or 0))
        work = f"{explore.__module__}:{explore.__name__}"
        schedule(self.bench, work, tasks, self._receive, workers=workers, remotes=order.remotes)
        if missing := workers - len(self._finished):
            raise Unavailable(f"{count(missing, 'worker')} did not finish.", "Run again.", blocker="workers_failed")

    def _receive(self, message: Json) -> None:
        coverage = self.harvest.coverage
        coverage.merge(message.get("coverage", {}))
        if "suspect" in message:
            self._suspects[message["worker"]] = message["suspect"]
        if "finding" in message:
            self._keep(codec.decode(Found, message["finding"]))
            self._suspects[message["worker"]] = None
        if refused := message.get("refused"):
            self.harvest.refused.setdefault(tuple(refused["features"]), refused["error"])
        if message.get("done"):
            self._finished.add(message["worker"])
        status = f"{count(coverage['run'], 'program')}, {count(len(self.log.run.results), 'finding')}"
        elapsed = int(time.monotonic() - self.began)
        if elapsed // 60 > self._minutes:
            # A log has no progress bar.
            self._minutes = elapsed // 60
            self.progress.note(f"after {count(self._minutes, 'minute')}: {status}")
        self.progress.update(status, completed=coverage["run"] if self.order.examples else elapsed)

    def _keep(self, found: Found) -> None:
        """Workers do not hear of each other, so two may bring the same finding."""
        known, name, rule = self.harvest.known, found.result.id, found.rule
        if name in known.names or name in self.log.run.results or known.steering.knows(rule):
            return
        known.steering.add(rule)
        self.out.write(f"{FINDINGS}/{name}.axon", render_case(found.result.trial.case))
        self.log.add(found.result)
        if found.recheck:
            self.log.add_recheck(found.recheck)
        self.progress.note(f"found {name}: {found.result.verdicts[0].message}")

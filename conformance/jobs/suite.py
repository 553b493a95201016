"""Running a set of cases from preflight to footer: the job behind `certify`, `check` and `snapshot`."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Protocol

from conformance import __version__
from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.bench.stores import Stores
from conformance.corpus.lint import foreign_databases
from conformance.corpus.reader import digest
from conformance.jobs.observing import observe
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.errors import ConformanceError, InputError, SetupError
from conformance.model.run import Header, Identity, Run, Stage
from conformance.model.values import Json
from conformance.model.verdict import Result
from conformance.report.findings import group
from conformance.report.folder import OutFolder
from conformance.report.log import FORMAT, RunLog

INTERRUPTED = ConformanceError("The run was interrupted.", "Finish it with --resume.", blocker="interrupted")


class Progress(Protocol):
    def begin(self, what: str, total: int) -> None: ...
    def advance(self, result: Result) -> None: ...
    def note(self, text: str) -> None: ...


class Silent:
    def begin(self, what: str, total: int) -> None: ...
    def advance(self, result: Result) -> None: ...
    def note(self, text: str) -> None: ...


@dataclass(frozen=True)
class Plan:
    job: str
    target: Target
    cases: Sequence[Case]
    """The whole selection. A shard runs its part of it."""
    whole: bool = False
    shard: tuple[int, int] | None = None
    workers: int | None = None
    remotes: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    runtime_flags: tuple[str, ...] = ()
    resume: bool = False
    dry_run: bool = False
    control: bool = False
    recheck: bool = True
    identity: Identity | None = None
    stages: tuple[Stage, ...] = ()
    """Those that the command went through before the run."""
    review: Callable[[Run], Sequence[Stage]] | None = None
    """The command's own last stages, which go into the log with the others."""
    stores: Stores | None = None
    """Given where the command has already begun to start the database."""

    @property
    def planned(self) -> Sequence[Case]:
        return self.cases[self.shard[0] - 1 :: self.shard[1]] if self.shard else self.cases


def header_for(plan: Plan, bench: Bench | None) -> Header:
    return Header(
        format=FORMAT,
        job=plan.job,
        suite=__version__,
        runner=bench.manifest.name if bench else plan.target.runner,
        runtime=bench.identity if bench else Identity("unknown", ""),
        modes=plan.target.modes,
        capabilities=tuple(bench.manifest.capabilities) if bench else (),
        planned=tuple(case.id for case in plan.planned),
        corpus=digest(plan.cases),
        whole=plan.whole,
        shard=plan.shard,
        database=bench.stores.kind if bench else "",
        command=plan.command,
        runtime_flags=plan.runtime_flags,
        started=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    )


def run_suite(plan: Plan, out: OutFolder, progress: Progress | None = None) -> Run:
    """Raises `InputError` only. Whatever else goes wrong is a stage of an incomplete run."""
    progress, began = progress or Silent(), time.monotonic()
    with ExitStack() as stack:
        try:
            bench = stack.enter_context(Bench(Setup(plan.target, plan.identity), progress.note, plan.stores))
        except SetupError as error:
            if plan.resume:
                raise
            log = stack.enter_context(RunLog.create(out, header_for(plan, None)))
            return log.finish(time.monotonic() - began, [*plan.stages, Stage.stopped("runner", error)])
        header = header_for(plan, bench)
        log = stack.enter_context(RunLog.resume(out, header) if plan.resume else RunLog.create(out, header))
        stages: list[Stage] = []
        try:
            _stages(plan, bench, log, stages, progress)
        except KeyboardInterrupt:
            stages.append(Stage.stopped(_next(stages), INTERRUPTED))
        except InputError:
            raise
        except ConformanceError as error:
            stages.append(bench.stopped(_next(stages), error))
        reviewed = plan.review(log.run) if plan.review else ()
        return log.finish(time.monotonic() - began, [*plan.stages, *stages, *reviewed])


def _next(stages: list[Stage]) -> str:
    return "recheck" if any(stage.name == "cases" for stage in stages) else "cases"


def _stages(plan: Plan, bench: Bench, log: RunLog, stages: list[Stage], progress: Progress) -> None:
    todo = [case for case in plan.planned if not _settled(log.run.results.get(case.id))]
    for note in (*bench.identity.notes, *foreign_databases(todo)):
        progress.note(note)
    stages.extend(examine(bench, database=any(case.uses_database for case in todo)))
    if any(stage.failed and stage.name != "database" for stage in stages):
        stages.append(Stage("cases", "blocked", stages[-1].blockers))
        return
    if plan.dry_run:
        stages.append(Stage("cases", "ready", detail=f"{len(todo)} cases would run"))
        return
    _Runner(plan, bench, log, stages, progress).run(todo)


@dataclass
class _Runner:
    """The cases, and then the witnesses of their findings on the same workers."""

    plan: Plan
    bench: Bench
    log: RunLog
    stages: list[Stage]
    progress: Progress
    _witnesses: list[int] | None = None
    """Their places among the planned cases, once they are known."""
    _rechecked: set[str] = field(default_factory=set)

    @cached_property
    def _cases(self) -> dict[str, Case]:
        return {case.id: case for case in _ordered(self.plan.planned)}

    def run(self, todo: list[Case]) -> None:
        plan, bench = self.plan, self.bench
        encoded = {name: codec.encode(case) for name, case in self._cases.items()}
        first = [encoded[case.id] for case in _ordered(todo)]
        # pytest spends some milliseconds on every task, so a long job gets several cases to each.
        size = max(1, min(len(first) // 64, 6))
        tasks = [self._task(first[start : start + size], fresh=False) for start in range(0, len(first), size)]
        rechecks = [self._task([case], fresh=True) for case in encoded.values()] if plan.recheck else []
        self.progress.begin("cases", len(todo))
        if len(encoded) == 1:
            # One case needs no scheduler, and `check` answers sooner without it.
            self._here(tasks)
            self._here(rechecks[place] for place in self._choose_witnesses())
        else:
            from conformance.jobs.scheduler import Sequel, default_workers, schedule

            workers = plan.workers or (1 if bench.identity.exclusive else default_workers(len(todo)))
            work, sequel = f"{observe.__module__}:{observe.__name__}", Sequel(rechecks, self._choose_witnesses)
            schedule(bench, work, tasks, self._receive, workers=workers, remotes=plan.remotes, sequel=sequel)
        if self._witnesses is None:
            # Workers died so often that no more were started.
            self.stages.append(_cases_stage(self.log.run))
        else:
            self.stages.append(self._recheck_stage(len(self._witnesses)))

    def _task(self, cases: list[Json], *, fresh: bool) -> Json:
        return {"cases": cases, "control": self.plan.control, "fresh": fresh}

    def _here(self, tasks: Iterable[Json]) -> None:
        for task in tasks:
            for message in observe(self.bench, task):
                self._receive(message)

    def _receive(self, message: Json) -> None:
        result = codec.decode(Result, message)
        result = replace(result, trial=replace(result.trial, case=self._cases[result.id]))
        if self._witnesses is None:
            self.log.add(result)
        else:
            self.log.add_recheck(result)
            self._rechecked.add(result.id)
        self.progress.advance(result)

    def _choose_witnesses(self) -> list[int]:
        self.stages.append(_cases_stage(self.log.run))
        names = {finding.witness.id for finding in group(self.log.run)} if self.plan.recheck else set()
        self._witnesses = [place for place, name in enumerate(self._cases) if name in names]
        if names:
            self.progress.begin("witnesses", len(names))
        return self._witnesses

    def _recheck_stage(self, witnesses: int) -> Stage:
        if not witnesses:
            return Stage("recheck", "empty" if self.plan.recheck else "skipped")
        if lost := witnesses - len(self._rechecked):
            detail = f"{lost} witnesses did not run again. Finish with --resume."
            return Stage("recheck", "unavailable", ("results_missing",), detail)
        where = "a fresh runtime" if self.bench.identity.restartable else "the same server"
        return Stage("recheck", "completed", detail=f"{witnesses} witnesses ran again on {where}")


def _ordered(cases: Iterable[Case]) -> list[Case]:
    """Cases with tables go together, since a worker's runtime restarts once to learn of its database."""
    return sorted(cases, key=lambda case: (case.keyless, not case.uses_database))


def _settled(result: Result | None) -> bool:
    """Whether a result stands, or has to be got again because our own set-up failed."""
    return result is not None and not any(gap.blocker or gap.status == "error" for gap in result.trial.gaps.values())


def _cases_stage(run: Run) -> Stage:
    if run.missing:
        detail = f"{len(run.missing)} cases have no result, the first being {run.missing[0]}. Finish with --resume."
        return Stage("cases", "unavailable", ("results_missing",), detail)
    gaps = [gap for result in run.results.values() for gap in result.trial.gaps.values() if gap.blocker]
    if gaps:
        return Stage("cases", "unavailable", tuple(sorted({gap.blocker for gap in gaps})), gaps[0].reason)
    return Stage("cases", "completed" if run.results else "empty", detail=f"{len(run.results)} cases")

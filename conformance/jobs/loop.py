"""The one loop behind every job that writes a run log: preflight, rounds of tasks, footer.

A `Job` is only a source of tasks and a listener to their events. `suite.CaseJob` runs given cases, and
the fuzzer's `Campaign` runs generated ones.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from conformance import __version__
from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.bench.stores import Stores
from conformance.corpus.reader import digest
from conformance.jobs.messages import Event, Task
from conformance.jobs.progress import Progress
from conformance.jobs.scheduler import run_rounds
from conformance.model.case import Case
from conformance.model.editions import NEWEST_EDITION
from conformance.model.errors import ConformanceError, InputError, SetupError
from conformance.model.run import Footer, Header, Identity, Run, Stage
from conformance.model.verdict import Result
from conformance.report.folder import OutFolder
from conformance.report.log import FORMAT, RunLog
from conformance.report.resuming import resumed_log

RESUME = "To finish the run, repeat the command with --resume."
INTERRUPTED = ConformanceError("The run was interrupted.", blocker="interrupted")


@dataclass(frozen=True)
class Plan:
    job: str
    target: Target
    cases: Sequence[Case] = ()
    """The whole selection. A shard runs its part of it."""
    edition: int | None = None
    """By default the newest that the adapter can drive."""
    seed: int | None = None
    """Set where the cases are generated."""
    whole: bool = False
    shard: tuple[int, int] | None = None
    workers: int | None = None
    remotes: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    runtime_flags: tuple[str, ...] = ()
    resume: bool = False
    way_on: str = "Run the command again."
    """What to tell someone whose run has stopped half way."""
    dry_run: bool = False
    ends_at: Callable[[Result], bool] | None = None
    """For `--fail-fast`: whether a result ends the run."""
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
        if self.shard is None:
            return self.cases
        number, total = self.shard
        return self.cases[number - 1 :: total]


@dataclass
class Session:
    """What a job works with, once its runner is known."""

    plan: Plan
    bench: Bench
    log: RunLog
    out: OutFolder
    progress: Progress
    began: float
    stages: list[Stage] = field(default_factory=list)
    workers: int = 1
    """How many local workers it got."""
    under_way: str = "cases"
    """The stage that is blamed if the job stops now."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began


class JobDone(Exception):
    """Raised by a job that has all it needs, to drop the tasks that are left."""


class Job(ABC):
    def __init__(self, session: Session) -> None:
        self.session = session

    @property
    @abstractmethod
    def needs_database(self) -> bool: ...

    @property
    @abstractmethod
    def workers(self) -> int:
        """How many local workers it has work for."""

    @abstractmethod
    def rehearse(self) -> list[Stage]:
        """What it would do, for a dry run."""

    @abstractmethod
    def rounds(self) -> Iterator[Sequence[Task]]:
        """Its tasks. After each round it adds that round's stage to the session."""

    @abstractmethod
    def receive(self, event: Event) -> None: ...

    def conclude(self, footer: Footer) -> Footer:
        """Called last, however the job ended, to add to the log's footer."""
        return footer


def run_job(plan: Plan, out: OutFolder, progress: Progress, start: Callable[[Session], Job]) -> Run:
    """Raises `InputError` only. Whatever else goes wrong is a stage of an incomplete run."""
    began = time.monotonic()
    with ExitStack() as stack:
        try:
            setup = Setup(plan.target, plan.identity, edition=plan.edition)
            bench = stack.enter_context(Bench(setup, progress.note, plan.stores))
        except SetupError as error:
            if plan.resume:
                raise
            log = stack.enter_context(RunLog.create(out, _header(plan)))
            return log.finish(Footer(time.monotonic() - began, (*plan.stages, Stage.stopped("runner", error))))

        header = _header_on(bench, plan)
        if plan.resume:
            log = stack.enter_context(resumed_log(out, header, progress.note))
        else:
            log = stack.enter_context(RunLog.create(out, header))
        session = Session(plan, bench, log, out, progress, began)
        job = start(session)
        try:
            _work(job)
        except JobDone:
            pass
        except InputError:
            raise
        except KeyboardInterrupt:
            _stopped(session, INTERRUPTED)
        except ConformanceError as error:
            _stopped(session, error)

        reviewed = plan.review(log.run) if plan.review else ()
        return log.finish(job.conclude(Footer(session.seconds, (*plan.stages, *session.stages, *reviewed))))


def _work(job: Job) -> None:
    session = job.session
    plan, bench = session.plan, session.bench
    for note in bench.identity.notes:
        session.progress.note(note)
    for stage in examine(bench, database=job.needs_database):
        session.stages.append(stage)
        # Without a database, the cases that need none can still run.
        if stage.failed and stage.name != "database":
            session.stages.append(Stage(session.under_way, "blocked", stage.blockers))
            return
    if plan.dry_run:
        session.stages += job.rehearse()
    else:
        session.workers = bench.local_workers(job.workers)
        run_rounds(job, bench, workers=session.workers, remotes=plan.remotes)


def _stopped(session: Session, error: ConformanceError) -> None:
    stage = session.bench.stopped(session.under_way, error)
    session.stages.append(replace(stage, detail=f"{stage.detail} {session.plan.way_on}"))


def _header(plan: Plan) -> Header:
    return Header(
        format=FORMAT,
        job=plan.job,
        suite=__version__,
        runner=plan.target.runner,
        runtime=Identity("unknown", ""),
        modes=plan.target.modes,
        capabilities=(),
        planned=tuple(case.id for case in plan.planned),
        corpus=digest(plan.cases),
        whole=plan.whole,
        shard=plan.shard,
        command=plan.command,
        runtime_flags=plan.runtime_flags,
        started=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        seed=plan.seed,
        edition=plan.edition or NEWEST_EDITION,
    )


def _header_on(bench: Bench, plan: Plan) -> Header:
    return replace(
        _header(plan),
        runner=bench.manifest.name,
        runtime=bench.identity,
        edition=bench.edition,
        capabilities=tuple(bench.manifest.capabilities),
        database=bench.stores.kind,
    )

"""The job behind `certify`, `check`, `snapshot` and `goldens`: given cases, then the witnesses of their findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from conformance.corpus.addresses import redirections
from conformance.jobs.loop import Job, JobDone, Plan, Session, run_job
from conformance.jobs.messages import Event, Task
from conformance.jobs.order import batches, turn
from conformance.jobs.progress import Progress
from conformance.jobs.scheduler import cores
from conformance.jobs.tasks import CaseJudged, RecheckWitness, RunCases, WitnessRechecked
from conformance.model.run import Footer, Run, Stage
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.report.folder import OutFolder
from conformance.report.text import count
from conformance.triage.grouping import group

MOST_WORKERS: Final = 8
CASES_PER_WORKER: Final = 40
"""A worker takes a second to start, which fewer cases than this do not repay."""


def run_suite(plan: Plan, out: OutFolder, progress: Progress | None = None) -> Run:
    return run_job(plan, out, progress or Progress(), CaseJob)


class CaseJob(Job):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._cases = {case.id: case for case in session.plan.planned}
        results = session.log.run.results
        self._todo = [case for case in sorted(self._cases.values(), key=turn) if not _stands(results.get(case.id))]
        self._rechecked: set[str] = set()
        self._failed_fast = False
        for note in redirections(self._todo):
            session.progress.note(note)

    @property
    def needs_database(self) -> bool:
        return any(case.uses_database for case in self._todo)

    @property
    def workers(self) -> int:
        if self.session.plan.workers:
            return min(self.session.plan.workers, len(self._todo))
        if self.session.bench.identity.exclusive:
            return 1
        # More than the cores, since some cases wait. One that awaits what never comes waits for seconds.
        wanted = 3 * cores() if any(case.awaits for case in self._todo) else cores() + 1
        return min(wanted, MOST_WORKERS, len(self._todo) // CASES_PER_WORKER)

    def rehearse(self) -> list[Stage]:
        return [Stage("cases", "ready", detail=f"{count(len(self._todo), 'case')} would run")]

    def rounds(self) -> Iterator[Sequence[Task]]:
        session, plan = self.session, self.session.plan
        session.progress.begin("cases", len(self._todo))
        yield [RunCases(cases, plan.control) for cases in batches(self._todo)]
        session.stages.append(_cases_stage(session.log.run, plan))

        session.under_way = "recheck"
        rechecks = self._rechecks() if plan.recheck else []
        if rechecks:
            session.progress.begin("witnesses", len(rechecks))
        yield rechecks
        session.stages.append(self._recheck_stage(len(rechecks)))

    def _rechecks(self) -> list[RecheckWitness]:
        shown: dict[str, list[Signature]] = defaultdict(list)
        for finding in group(self.session.log.run):
            shown[finding.witness.id].append(finding.signature)
        witnesses = sorted((self._cases[name] for name in shown), key=turn)
        return [RecheckWitness(case, tuple(shown[case.id]), self.session.plan.control) for case in witnesses]

    def receive(self, event: Event) -> None:
        assert isinstance(event, CaseJudged | WitnessRechecked)
        result = event.result.of_case(self._cases[event.result.id])
        if isinstance(event, CaseJudged):
            self.session.log.add(result)
        else:
            self.session.log.add_recheck(result)
            self._rechecked.add(result.id)
        self.session.progress.advance(result)
        ends_at = self.session.plan.ends_at
        if ends_at and isinstance(event, CaseJudged) and ends_at(result):
            self._failed_fast = True
            self.session.progress.note(f"Stopping at the first failure, {result.id}.")
            self.session.stages.append(Stage("cases", "completed", detail=f"stopped at {result.id}"))
            raise JobDone

    def conclude(self, footer: Footer) -> Footer:
        return replace(footer, failed_fast=self._failed_fast)

    def _recheck_stage(self, witnesses: int) -> Stage:
        plan = self.session.plan
        if not witnesses:
            return Stage("recheck", "empty" if plan.recheck else "skipped")
        if lost := witnesses - len(self._rechecked):
            detail = f"{count(lost, 'witness')} did not run again. {plan.way_on}"
            return Stage("recheck", "unavailable", ("results_missing",), detail)
        where = "a fresh runtime" if self.session.bench.identity.restartable else "the same server"
        return Stage("recheck", "completed", detail=f"{count(witnesses, 'witness')} ran again on {where}")


def _stands(result: Result | None) -> bool:
    """Whether a result is kept, or has to be got again because our own set-up failed."""
    return result is not None and not any(gap.blocker or gap.status == "error" for gap in result.trial.gaps.values())


def _cases_stage(run: Run, plan: Plan) -> Stage:
    if run.missing:
        detail = f"{len(run.missing)} cases have no result, the first being {run.missing[0]}. {plan.way_on}"
        return Stage("cases", "unavailable", ("results_missing",), detail)
    blocking = [gap for result in run.results.values() for gap in result.trial.gaps.values() if gap.blocker]
    if blocking:
        blockers = tuple(sorted({gap.blocker for gap in blocking}))
        return Stage("cases", "unavailable", blockers, f"{blocking[0].reason} {plan.way_on}")
    if not run.results and plan.shard:
        detail = f"Shard {plan.shard[0]}/{plan.shard[1]} is empty: the selection has {count(len(plan.cases), 'case')}."
        return Stage("cases", "empty", detail=detail)
    return Stage("cases", "completed" if run.results else "empty", detail=count(len(run.results), "case"))

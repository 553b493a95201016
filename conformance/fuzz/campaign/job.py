"""The controller's side of a campaign, as a job of two rounds: replay what is known, then explore."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from conformance.adapters.manifest import load_manifest
from conformance.fuzz.campaign import events
from conformance.fuzz.campaign.bookkeeping import Bookkeeper
from conformance.fuzz.campaign.coverage import Coverage
from conformance.fuzz.campaign.earlier import Earlier, add_baseline, gather
from conformance.fuzz.campaign.explorer import Explore
from conformance.fuzz.campaign.novelty import KeptFile
from conformance.fuzz.campaign.replay import ReplayKnown
from conformance.fuzz.campaign.sources import usable
from conformance.fuzz.generation.campaigns import DATABASE
from conformance.fuzz.generation.examples import Generator
from conformance.fuzz.generation.grammar.pairs import every_pair
from conformance.fuzz.generation.grammar.pool import Pool
from conformance.jobs.loop import Job, Plan, Session, run_job
from conformance.jobs.messages import Event, Note, Task
from conformance.jobs.progress import Progress
from conformance.model.case import Case
from conformance.model.errors import SetupError, Unavailable
from conformance.model.run import Footer, Run, Stage
from conformance.model.values import Json
from conformance.model.verdict import Result
from conformance.report.baseline import read_baseline
from conformance.report.folder import LEDGER, OutFolder
from conformance.report.text import count
from conformance.triage.known import KnownBugs
from conformance.triage.symptoms import what_happened


@dataclass(frozen=True)
class Scope:
    """What a campaign explores. It ends when its seconds or its examples are used up."""

    seconds: float | None = None
    examples: int | None = None
    campaigns: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    seeds: tuple[Case, ...] = ()
    """The user's own cases. With any, every example is made from one of them."""


def run_campaign(plan: Plan, scope: Scope, baseline: Path | None, out: OutFolder, progress: Progress) -> Run:
    """Raises `InputError` only. Whatever else goes wrong is a stage of an incomplete run."""
    # Wrong usage has to show before the last campaign's log is replaced.
    manifest = load_manifest(plan.target.runner)
    edition = plan.edition or manifest.newest_edition
    Generator(scope.campaigns, scope.without, manifest.capabilities, edition, seeds=scope.seeds, pool=Pool())
    earlier = gather(out.path)
    if baseline:
        add_baseline(earlier, read_baseline(baseline), baseline.parent)
    if earlier.ledger.entries:
        # Old findings may have been entered from what that log says.
        out.write(LEDGER, earlier.ledger.text())
    return run_job(plan, out, progress, partial(Campaign, scope, earlier))


class Campaign(Job):
    def __init__(self, scope: Scope, earlier: Earlier, session: Session) -> None:
        super().__init__(session)
        session.under_way = "explore"
        self._scope, self._earlier = scope, earlier
        self._known = KnownBugs(earlier.taken_on_trust)
        self._books = Bookkeeper(earlier.ledger, session.out, session.log.run.header)
        self._were_open = [name for name, entry in earlier.ledger.entries.items() if entry.is_there]
        self._failing: list[str] = []
        self._fixed: list[str] = []
        self._back: list[str] = []
        self._coverage = Coverage()
        self._refused: dict[tuple[str, ...], str] = {}
        self._being_reduced: dict[int, Result] = {}
        self._finished: set[int] = set()
        self._kept = KeptFile(session.out, session.log.run.header.runner)
        self._found_after: dict[str, int] = {}

    @property
    def needs_database(self) -> bool:
        if self._scope.seeds:
            return any(case.uses_database for case in self._scope.seeds)
        return DATABASE not in self._scope.without

    @property
    def workers(self) -> int:
        asked = self.session.plan.workers or 1
        return min(asked, self._scope.examples or asked)

    def rehearse(self) -> list[Stage]:
        return [
            Stage("known", "ready", detail=f"{count(len(self._earlier.cases), 'case')} in the baseline"),
            Stage("explore", "ready", detail=f"seed {self.session.plan.seed}"),
        ]

    def rounds(self) -> Iterator[Sequence[Task]]:
        session, scope = self.session, self._scope
        if self._earlier.absent:
            absent = count(len(self._earlier.absent), "case")
            session.progress.note(f"The baseline names {absent} that cannot be found.")
        session.under_way = "known"
        if self._earlier.cases:
            yield [ReplayKnown(tuple(self._earlier.cases), self._seconds_until(0.5))]
            detail = f"{len(self._failing)} still fail, {len(self._fixed)} fixed, {len(self._back)} back again"
            session.progress.note(f"Of what was known, {detail}.")
            session.stages.append(Stage("known", "completed", detail=detail))
        else:
            session.stages.append(Stage("known", "empty"))

        for alias in self._books.ledger.aliases:
            if self._known.knows(alias.plainest):
                self._known.add(alias.met_as)

        session.under_way = "explore"
        explorers = self._explorers()
        session.progress.begin("programs" if scope.examples else "seconds", scope.examples or round(scope.seconds or 0))
        yield explorers
        if missing := len(explorers) - len(self._finished):
            raise Unavailable(f"{count(missing, 'worker')} did not finish.", blocker="workers_failed")
        programs = count(self._coverage["run"], "program")
        if not self._coverage.data().get("clauses"):
            raise SetupError(f"No clause could judge any of {programs}.", "Run `doctor`.", blocker="nothing_judged")
        found = count(len(session.log.run.results.keys() - set(self._back)), "new finding")
        session.stages.append(Stage("explore", "completed", detail=f"{programs}, {found}"))

    @property
    def _without(self) -> tuple[str, ...]:
        if self.session.bench.stores.fault or not self.needs_database:
            return (*self._scope.without, DATABASE)
        return self._scope.without

    def _seconds_until(self, share: float) -> float | None:
        """How long it is until this share of the campaign's time is gone. Start-up counts."""
        if self._scope.seconds is None:
            return None
        return max(self._scope.seconds * share - self.session.seconds, 0)

    def _explorers(self) -> list[Explore]:
        session, scope = self.session, self._scope
        workers = len(session.plan.remotes) or session.workers
        workers = min(workers, scope.examples or workers)
        seconds = self._seconds_until(1)
        common = Explore(
            session.plan.seed or 0,
            seconds=seconds,
            campaigns=scope.campaigns,
            without=self._without,
            workers=workers,
            seeds=scope.seeds,
            kept=tuple(self._kept.novelties.kept),
            known=tuple(self._known.signatures),
            ends_by=None if seconds is None else time.time() + seconds,
        )
        explorers = []
        for worker in range(workers):
            share = len(range(worker, scope.examples, workers)) if scope.examples else None
            explorers.append(replace(common, worker=worker, examples=share))
        return explorers

    def receive(self, event: Event) -> None:
        match event:
            case events.KnownRecurred():
                self._recurred(event)
            case events.KnownGone(name):
                if self._books.gone(name):
                    self._fixed.append(name)
            case events.AliasLearnt(alias):
                self._books.learnt(alias)
            case events.Explored(coverage):
                self._coverage.merge(coverage)
                self._show_progress()
            case events.NoveltyShown(kept):
                self._kept.add(kept)
            case events.ReductionBegun(worker, witness):
                self._being_reduced[worker] = witness
            case events.ReductionEnded(worker):
                self._being_reduced.pop(worker, None)
            case events.FindingConfirmed(witness, recheck):
                self._keep(witness, recheck)
            case events.ConstructRefused(features, error):
                self._refused.setdefault(features, error)
            case events.ExplorationEnded(worker):
                self._finished.add(worker)
            case Note(text):
                self.session.progress.note(text)

    def _recurred(self, event: events.KnownRecurred) -> None:
        name = event.witness.id
        for bug in event.bugs:
            self._known.add(bug)
        if not self._books.recurred(name):
            self._failing.append(name)
            return
        self._back.append(name)
        if not self._books.is_muted(name):
            self.session.log.add(event.witness)

    def _show_progress(self) -> None:
        session, programs = self.session, self._coverage["run"]
        status = f"{count(programs, 'program')}, {count(len(session.log.run.results), 'finding')}"
        session.progress.update(status, completed=programs if self._scope.examples else int(session.seconds))

    def _keep(self, witness: Result, recheck: Result | None) -> None:
        """Workers do not hear of each other, so two may bring the same finding."""
        session = self.session
        (signature,) = witness.signatures
        entry = self._books.ledger.entries.get(witness.id)
        # A finding's name follows from its signature, so one that comes up again is known by it.
        if (entry and entry.is_there) or witness.id in self._earlier.absent or self._known.knows(signature):
            return
        self._known.add(signature)
        self._books.found(witness)
        if entry:
            self._back.append(witness.id)
        if self._books.is_muted(witness.id):
            return
        session.log.add(witness)
        if recheck:
            session.log.add_recheck(recheck)
        self._found_after[witness.id] = seconds = int(session.seconds)
        clock = f"{seconds // 60}:{seconds % 60:02}"
        session.progress.note(f"found {witness.id} after {clock}: {what_happened(witness, signature)}")

    def conclude(self, footer: Footer) -> Footer:
        for witness in self._being_reduced.values():
            self._keep(witness, None)
        self._books.save()
        campaign: dict[str, Json] = {
            "known": self._failing,
            "fixed": self._fixed,
            "back": self._back,
            "unjudged": [name for name in self._were_open if name not in self._failing and name not in self._fixed],
            "refused": [{"features": list(features), "error": error} for features, error in self._refused.items()],
            "found_after": self._found_after,
            "coverage": self._coverage.data(),
        }
        if "pairs" in self._coverage.data().get("campaigns", ()):
            campaign["pairs"] = self._pairs()
        return replace(footer, programs=self._coverage["run"], campaign=campaign)

    def _pairs(self) -> Json:
        """Over all the nights that this folder has seen of this runner."""
        bench = self.session.bench
        capabilities = usable(bench.manifest.capabilities, restartable=bench.identity.restartable)
        pairs = every_pair(Generator((), self._without, capabilities, bench.edition).grammar)
        never_ran = [str(pair) for pair in sorted(pairs) if str(pair) not in self._kept.novelties.shown]
        return {"all": len(pairs), "never_ran": never_ran}

"""The job behind `check`: the cases, their witnesses, and then the runs that show which branches were taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conformance.bench.bench import Bench
from conformance.jobs.loop import Session
from conformance.jobs.messages import Event, Task
from conformance.jobs.observing import attempt
from conformance.jobs.suite import CaseJob
from conformance.model.case import Case
from conformance.programs.results.branches import TracedProgram, branches_taken
from conformance.programs.selection import Selection

BranchesByCase = dict[str, tuple[int, ...] | None]
"""For each case that has branches, the numbers of those that it took. None where that could not be seen."""


@dataclass(frozen=True)
class BranchesTraced(Event):
    case: str
    taken: tuple[int, ...] | None = None


@dataclass(frozen=True)
class TraceBranches(Task):
    traced: Case

    def run(self, bench: Bench) -> Iterator[Event]:
        yield BranchesTraced(self.traced.id, branches_taken(attempt(bench, self.traced).trial))


class CheckJob(CaseJob):
    def __init__(self, session: Session, selection: Selection, taken: BranchesByCase) -> None:
        """It fills `taken`."""
        super().__init__(session)
        self._selection, self._taken = selection, taken

    def rounds(self) -> Iterator[Sequence[Task]]:
        yield from super().rounds()
        self.session.under_way = "branches"
        tasks = list(map(TraceBranches, self._traced_cases()))
        for task in tasks:
            self._taken[task.traced.id] = None
        if tasks:
            self.session.progress.begin("branches", len(tasks))
        yield tasks

    def _traced_cases(self) -> Iterator[Case]:
        results = self.session.log.run.results
        for program in self._selection.programs:
            cases = self._selection.cases_of(program)
            # What a part of its cases leaves out says nothing of the program.
            if all(case.id in results for case in cases):
                traced = TracedProgram(program.whole)
                ran = [case for case in cases if results[case.id].trial.observations]
                yield from filter(None, map(traced.case, ran))

    def receive(self, event: Event) -> None:
        if isinstance(event, BranchesTraced):
            self._taken[event.case] = event.taken
            self.session.progress.update("", advance=1)
        else:
            super().receive(event)

"""The self-test as a job of two rounds: a traced run of the reference, then a task for each subject."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance.bench.bench import Bench, Setup
from conformance.files import write_text
from conformance.jobs.messages import Event, Task
from conformance.jobs.progress import Progress
from conformance.jobs.scheduler import cores, run_rounds
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.modes import CORE_MODES, in_order
from conformance.selftest.beyond import clauses_beyond_the_reference, is_beyond_the_reference
from conformance.selftest.joining import in_groups, joined, may_join
from conformance.selftest.matrix import Matrix, Row
from conformance.selftest.subjects import Subject
from conformance.selftest.trials import CaseList, ReferenceTraced, SubjectTried, TraceReference, TrySubject
from conformance.system.scratch import Scratch

UNANSWERED = "Its worker gave no result."


def default_workers() -> int:
    """More than the cores, since a worker often waits for a barrier or a scripted delay."""
    return min(2 * cores(), 16)


def run_selftest(
    subjects: Sequence[Subject],
    cases: Sequence[Case],
    progress: Progress,
    *,
    whole: bool = False,
    workers: int = 1,
    exhaustive: bool = False,
    quick: bool = False,
) -> Matrix:
    began = time.monotonic()
    left_out = tuple(case.id for case in cases if is_beyond_the_reference(case))
    if len(left_out) == len(cases):
        raise InputError("Every case needs a capability that the reference lacks.", "Try them with `certify`.")
    # Keyless cases go together, since the runtime restarts for them.
    cases = sorted((case for case in cases if case.id not in left_out), key=lambda case: case.keyless)
    with closing(Scratch()) as scratch, Bench(Setup(), progress.note) as bench:
        corpus = scratch.path / "corpus.jsonl"
        write_text(corpus, "".join(f"{codec.line(codec.encode(case))}\n" for case in cases))
        job = _SelfTest(subjects, cases, corpus, progress, min(workers, len(cases)), exhaustive, quick)
        run_rounds(job, bench, workers=min(workers, max(len(cases), len(subjects))))

    control, seconds = job.control(), time.monotonic() - began
    if not control.good:
        return Matrix(control, (), whole=False, seconds=seconds)
    rows = tuple(job.rows.get(subject.runner, Row(subject, fault=UNANSWERED)) for subject in subjects)
    return Matrix(control, rows, whole, seconds, tuple(clauses_beyond_the_reference()), left_out)


@dataclass
class _SelfTest:
    subjects: Sequence[Subject]
    cases: Sequence[Case]
    corpus: Path
    progress: Progress
    shares: int
    """Into how many tasks the reference's run is split."""
    exhaustive: bool
    quick: bool
    """Whether variations share a runtime, and a mutant is let go once it is killed and its own cases have run."""
    rows: dict[str, Row] = field(default_factory=dict)
    _control_rows: list[Row] = field(default_factory=list)
    _reached: dict[str, list[str]] = field(default_factory=dict)
    _members: dict[Subject, list[Subject]] = field(default_factory=dict)
    """For each runtime that is tried, the subjects that it stands for."""

    @property
    def _reference(self) -> Subject:
        modes = {*CORE_MODES, *(mode for subject in self.subjects for mode in subject.modes)}
        return Subject("control", "reference", modes=in_order(modes))

    def rounds(self) -> Iterator[Sequence[Task]]:
        everything = range(len(self.cases))
        self.progress.begin("reference", self.shares)
        shares = [everything[start :: self.shares] for start in range(self.shares)]
        yield [TraceReference(self._reference, self._case_list(share)) for share in shares]
        if not self.control().good:
            return

        tasks = list(self._trials())
        self.progress.begin("mutants and variations", len(tasks))
        # The longest first, so that no worker is left alone with one at the end.
        yield sorted(tasks, key=lambda task: (task.may_stop_early, -len(task.cases.places)))

    def _trials(self) -> Iterator[TrySubject]:
        to_join: dict[Subject, list[int]] = {}
        for subject in self.subjects:
            places = [place for place, case in enumerate(self.cases) if self._concerns(subject, case)]
            if subject.obstacle:
                self.rows[subject.runner] = Row(subject)
            elif self.quick and may_join(subject) and places:
                to_join[subject] = places
            else:
                places.sort(key=lambda place: not subject.owns(self.cases[place]))
                self._members[subject] = [subject]
                yield TrySubject(subject, self._case_list(places), self.quick)
        for group in in_groups(to_join):
            together = joined(group)
            self._members[together] = group
            places = sorted({place for subject in group for place in to_join[subject]})
            yield TrySubject(together, self._case_list(places), self.quick)

    def receive(self, event: Event) -> None:
        match event:
            case ReferenceTraced(row, reached):
                self._control_rows.append(row)
                self._reached |= reached
            case SubjectTried(row):
                members = self._members[row.subject]
                together = row.subject.runner if len(members) > 1 else ""
                for subject in members:
                    self.rows[subject.runner] = replace(row, subject=subject, together=together)
        self.progress.update("", advance=1)

    def _case_list(self, places: Sequence[int]) -> CaseList:
        return CaseList(str(self.corpus), tuple(places), any(self.cases[place].uses_database for place in places))

    def _concerns(self, subject: Subject, case: Case) -> bool:
        """A case that never enters what a subject overrides runs on it as on the reference, so it is left out."""
        if self.exhaustive:
            return True
        entered = set(self._reached[case.id]) & set(subject.overrides)
        if case.compile:
            # It is deployed and never run, which costs a process and shows only the checker.
            return any(handler.startswith(("checker.", "service.compile")) for handler in entered)
        return bool(entered)

    def control(self) -> Row:
        """The shares of the reference's run, joined."""
        shares = self._control_rows
        row = Row(
            self._reference,
            sum(share.cases for share in shares),
            strays=tuple(stray for share in shares for stray in share.strays),
            passing=tuple(stray for share in shares for stray in share.passing),
            fault=next((share.fault for share in shares if share.fault), ""),
        )
        return row if row.fault or row.cases == len(self.cases) else replace(row, fault=UNANSWERED)

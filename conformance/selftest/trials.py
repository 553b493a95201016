"""What a worker does: run the reference or one subject on some cases, and sum them up in a row."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tomli_w

from conformance.adapters import Target
from conformance.adapters.manifest import Limits, load_manifest
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.files import write_text
from conformance.jobs.messages import Event, Task
from conformance.jobs.observing import insist, require_usable
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.errors import ConformanceError
from conformance.model.values import loads
from conformance.model.verdict import Result
from conformance.selftest.matrix import Row, Stray
from conformance.selftest.subjects import Subject
from conformance.system.scratch import Scratch
from conformance.triage.recheck import recheck


@dataclass(frozen=True)
class CaseList:
    """Cases named by their place in one file, which spares sending the corpus with each task."""

    file: str
    places: tuple[int, ...]
    use_database: bool

    def __iter__(self) -> Iterator[Case]:
        """One at a time, since most mutants are killed by their first few."""
        lines = Path(self.file).read_bytes().splitlines()
        return (codec.decode(Case, loads(lines[place])) for place in self.places)


@dataclass(frozen=True)
class SubjectTried(Event):
    row: Row


@dataclass(frozen=True)
class ReferenceTraced(Event):
    row: Row
    reached: dict[str, list[str]]
    """For each case, the handlers of the reference that it entered."""


@dataclass(frozen=True)
class TrySubject(Task):
    subject: Subject
    cases: CaseList
    """Its own cases come first."""
    quick: bool = False

    @property
    def may_stop_early(self) -> bool:
        return self.quick and self.subject.kind == "mutant"

    def run(self, bench: Bench) -> Iterator[Event]:
        # To ask a subject for its version and hash its files would take longer than to kill it.
        setup = Setup(Target(self.subject.runner, modes=self.subject.modes), bench.identity)
        row = _try_cases(self.subject, setup, self.cases, until_killed=self.may_stop_early)
        yield SubjectTried(row)


@dataclass(frozen=True)
class TraceReference(Task):
    subject: Subject
    cases: CaseList

    def run(self, bench: Bench) -> Iterator[Event]:
        reached: dict[str, list[str]] = {}
        with closing(Scratch()) as scratch:
            notes, runner = scratch.path / "reached", scratch.path / "runner.toml"
            manifest = load_manifest("reference").model_dump(exclude_defaults=True, exclude={"folder"})
            manifest["command"] = ["{python}", "-m", "conformance.reference.tracer", str(notes)]
            write_text(runner, tomli_w.dumps(manifest))

            def collect(case: Case | None) -> None:
                with notes.open("r+") as file:
                    if case:
                        reached[case.id] = sorted(set(file.read().split()))
                    file.truncate(0)

            setup = Setup(Target(str(runner), modes=self.subject.modes), bench.identity)
            row = _try_cases(self.subject, setup, self.cases, after=collect)
        yield ReferenceTraced(row, reached)


def _try_cases(
    subject: Subject,
    setup: Setup,
    cases: CaseList,
    *,
    until_killed: bool = False,
    after: Callable[[Case | None], None] = lambda case: None,
) -> Row:
    """`after` is called with each case that has run, and with None after the preflight."""
    ran = 0
    killers: list[str] = []
    tripped: Counter[str] = Counter()
    strays: dict[str, Stray] = {}
    passing: list[Stray] = []
    try:
        with Bench(setup) as bench:
            for stage in examine(bench, database=cases.use_database):
                if stage.failed:
                    return Row(subject, fault=stage.detail)
            after(None)
            for case in cases:
                if until_killed and killers and not subject.owns(case):
                    break
                ran += 1
                result = _judged(bench, case)
                first = _strays(subject, case, result)
                if unseen := [clause for clause in first if clause not in strays]:
                    with _usual_limits(bench):
                        result = recheck(partial(_judged, bench), case)
                    again = _strays(subject, case, result)
                    passing += [first[clause] for clause in unseen if clause not in again]
                    strays = again | strays
                tripped.update({verdict.clause for verdict in result.failures})
                if any(map(subject.kills, result.verdicts)):
                    killers.append(case.id)
                after(case)
    except ConformanceError as error:
        return Row(subject, fault=str(error))
    return Row(subject, ran, tuple(killers), dict(tripped), tuple(strays.values()), tuple(passing))


def _judged(bench: Bench, case: Case, *, fresh: bool = False) -> Result:
    result = insist(bench, case, fresh=fresh)
    require_usable(bench, result)
    return result


@contextmanager
def _usual_limits(bench: Bench) -> Iterator[None]:
    """For a recheck: on a busy machine, a mutant's short barrier can time out by chance."""
    hasty = bench.manifest
    bench.manifest = hasty.model_copy(update={"limits": Limits()})
    try:
        yield
    finally:
        bench.manifest = hasty


def _strays(subject: Subject, case: Case, result: Result) -> dict[str, Stray]:
    """One for each clause."""
    return {
        verdict.clause: Stray(verdict.clause, verdict.mode, case.id, verdict.message, verdict.expected, verdict.actual)
        for verdict in subject.strays(result)
    }

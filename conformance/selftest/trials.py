"""What a worker does: run the reference or one subject on some cases, and sum them up in a row."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import tomli_w

from conformance.adapters import Target
from conformance.adapters.manifest import Limits, load_manifest
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.files import write_text
from conformance.jobs.observing import attempt, still_usable
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.errors import ConformanceError
from conformance.model.values import Json, loads
from conformance.model.verdict import Result, Verdict
from conformance.selftest.matrix import Row, Stray
from conformance.selftest.subjects import Subject
from conformance.system.scratch import Scratch


def try_subject(_: Bench, task: Json) -> Iterator[Json]:
    subject = codec.decode(Subject, task["subject"])
    yield codec.encode(_row(subject, subject.runner, _cases(task), lambda case: None))


def trace(_: Bench, task: Json) -> Iterator[Json]:
    """Run the reference, and also tell which of its handlers each case reaches."""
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

        row = _row(codec.decode(Subject, task["subject"]), str(runner), _cases(task), collect)
    yield {"row": codec.encode(row), "reached": reached}


def _cases(task: Json) -> list[Case]:
    """The task names cases by their place in one file, which spares sending the corpus with each."""
    lines = Path(task["corpus"]).read_bytes().splitlines()
    return [codec.decode(Case, loads(lines[place])) for place in task["cases"]]


def _row(subject: Subject, runner: str, cases: Sequence[Case], after: Callable[[Case | None], None]) -> Row:
    """`after` is called with each case that has run, and with None after the preflight."""
    killers: list[str] = []
    tripped: Counter[str] = Counter()
    strays: dict[str, Stray] = {}
    passing: list[Stray] = []
    try:
        with Bench(Setup(Target(runner, modes=subject.modes))) as bench:
            for stage in examine(bench, database=any(case.uses_database for case in cases)):
                if stage.failed:
                    return Row(subject, fault=stage.detail)
            after(None)
            for case in cases:
                result = _judged(bench, case)
                if new := [verdict for verdict in subject.strays(result) if verdict.clause not in strays]:
                    with _patient(bench):
                        result = _judged(bench, case, fresh=True)
                    again = {verdict.clause: _stray(case, verdict) for verdict in subject.strays(result)}
                    passing += {v.clause: _stray(case, v) for v in new if v.clause not in again}.values()
                    strays = again | strays
                tripped.update({verdict.clause for verdict in result.failures})
                if any(map(subject.kills, result.verdicts)):
                    killers.append(case.id)
                after(case)
    except ConformanceError as error:
        return Row(subject, fault=str(error))
    return Row(subject, len(cases), tuple(killers), dict(tripped), tuple(strays.values()), tuple(passing))


def _judged(bench: Bench, case: Case, *, fresh: bool = False) -> Result:
    result = attempt(bench, case, fresh=fresh)
    reasons = [gap.reason for gap in result.trial.gaps.values() if gap.blocker]
    reasons += [verdict.message for verdict in result.verdicts if verdict.status == "error"]
    if reasons:
        raise ConformanceError(f"{case.id} could not be judged: {reasons[0]}")
    still_usable(bench, result)
    return result


@contextmanager
def _patient(bench: Bench) -> Iterator[None]:
    """With the usual limits: on a busy machine, a mutant's short barrier can time out by chance."""
    hasty = bench.manifest
    bench.manifest = hasty.model_copy(update={"limits": Limits()})
    try:
        yield
    finally:
        bench.manifest = hasty


def _stray(case: Case, verdict: Verdict) -> Stray:
    return Stray(verdict.clause, verdict.mode, case.id, verdict.message, verdict.expected, verdict.actual)

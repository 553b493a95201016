"""The self-test from start to end: a traced run of the reference, then a task for each subject."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Protocol

from conformance.bench.bench import Bench, Setup
from conformance.files import write_text
from conformance.jobs.scheduler import cores, schedule
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.modes import CORE_MODES, in_order
from conformance.model.values import Json
from conformance.selftest import trials
from conformance.selftest.matrix import Matrix, Row
from conformance.selftest.subjects import Subject
from conformance.system.scratch import Scratch

UNANSWERED = "Its worker gave no result."


class Progress(Protocol):
    def begin(self, what: str, total: int) -> None: ...
    def update(self, status: str, *, advance: int = 0) -> None: ...
    def note(self, text: str) -> None: ...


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
) -> Matrix:
    """A case that never enters what a subject overrides runs on it as on the reference, so it is left out."""
    began = time.monotonic()
    # Keyless cases go together, since the runtime restarts for them.
    cases = sorted(cases, key=lambda case: case.keyless)
    with closing(Scratch()) as scratch, Bench(Setup(), progress.note) as bench:
        corpus = scratch.path / "corpus.jsonl"
        write_text(corpus, "".join(f"{codec.line(codec.encode(case))}\n" for case in cases))

        def run(work: Callable[..., object], tasks: list[tuple[Subject, list[int]]]) -> list[Json]:
            answers: list[Json] = []

            def receive(message: Json) -> None:
                answers.append(message)
                progress.update("", advance=1)

            sent = [{"subject": codec.encode(each), "corpus": str(corpus), "cases": places} for each, places in tasks]
            progress.begin("reference" if work is trials.trace else "mutants and variations", len(sent))
            schedule(bench, f"{work.__module__}:{work.__name__}", sent, receive, workers=workers)
            return answers

        modes = in_order({*CORE_MODES, *(mode for subject in subjects for mode in subject.modes)})
        reference, shares = Subject("control", "reference", modes=modes), min(workers, len(cases))
        traces = run(trials.trace, [(reference, list(range(n, len(cases), shares))) for n in range(shares)])
        control = _joined(reference, [codec.decode(Row, trace["row"]) for trace in traces], len(cases))
        if not control.good:
            return Matrix(control, (), whole=False, seconds=time.monotonic() - began)
        reached = {case: set(handlers) for trace in traces for case, handlers in trace["reached"].items()}
        tasks = [
            (subject, [n for n, case in enumerate(cases) if exhaustive or _concerns(subject, case, reached[case.id])])
            for subject in subjects
        ]
        # The longest first, so that no worker is left alone with one at the end.
        answers = run(trials.try_subject, sorted(tasks, key=lambda task: -len(task[1])))
    rows = {row.subject.runner: row for row in (codec.decode(Row, answer) for answer in answers)}
    ordered = tuple(rows.get(subject.runner, Row(subject, fault=UNANSWERED)) for subject in subjects)
    return Matrix(control, ordered, whole, time.monotonic() - began)


def _concerns(subject: Subject, case: Case, reached: set[str]) -> bool:
    entered = reached.intersection(subject.overrides)
    # A compile case is deployed and never run, which costs a process and shows only the checker.
    return any(not case.compile or handler.startswith("checker.") for handler in entered)


def _joined(reference: Subject, shares: list[Row], expected: int) -> Row:
    row = Row(
        reference,
        sum(share.cases for share in shares),
        strays=tuple(stray for share in shares for stray in share.strays),
        passing=tuple(stray for share in shares for stray in share.passing),
        fault=next((share.fault for share in shares if share.fault), ""),
    )
    return row if row.fault or row.cases == expected else replace(row, fault=UNANSWERED)

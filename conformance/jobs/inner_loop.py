"""`--last-failed` and `--fail-fast`: running no more than it takes to see whether a change has helped."""

from collections.abc import Callable, Sequence
from pathlib import Path

from conformance.model.case import Case
from conformance.model.run import Run
from conformance.model.verdict import Result
from conformance.report.baseline import Baseline, Place, compare, observed_value
from conformance.report.log import NAME, read_run
from conformance.report.summary import Summary, fails_the_run
from conformance.report.text import count


def last_failed(
    cases: Sequence[Case], folder: Path, baseline: Baseline | None, note: Callable[[str], None]
) -> list[Case]:
    def failed_in(run: Run) -> list[str]:
        if baseline is None:
            return Summary(run).failing
        differences = compare(baseline, run)
        return [entry.case for entry in (*differences.new, *differences.changed, *differences.stale)]

    return due_again(cases, folder, failed_in, note)


def due_again(
    cases: Sequence[Case], folder: Path, failed_in: Callable[[Run], list[str]], note: Callable[[str], None]
) -> list[Case]:
    """Those that failed in the folder's run, or never ran there. If there are none, all: a pass has to look."""
    due: set[str] = set()
    if (folder / NAME).exists():
        run = read_run(folder)
        due.update(run.missing, failed_in(run))
    chosen = [case for case in cases if case.id in due]
    if not chosen:
        note(f"None of these cases failed last time in {folder}, so all of them run.")
        return list(cases)
    note(f"Running {count(len(chosen), 'case')} that did not pass last time.")
    return chosen


def first_failure(baseline: Baseline | None) -> Callable[[Result], bool]:
    """A test of whether a result makes the run exit 1."""
    known = baseline.entries() if baseline else {}

    def fails(result: Result) -> bool:
        for verdict in result.verdicts:
            observed = observed_value(result, verdict)
            if observed is None:
                continue
            if baseline is None and fails_the_run(result, verdict):
                return True
            if baseline and Place(result.id, verdict.clause, verdict.mode) not in known:
                return not baseline.is_outdated(result.id)
        return False

    return fails

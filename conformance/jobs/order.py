"""The order in which a job's cases run, and which of them go to a worker together."""

from collections.abc import Sequence
from typing import Final

from conformance.clauses import own_clause
from conformance.model.case import Case

LARGEST_BATCH: Final = 6
LEAST_BATCHES: Final = 64


def _may_wait(case: Case) -> bool:
    return case.awaits or own_clause(case).bench.late_effects


def turn(case: Case) -> tuple[bool, ...]:
    """A key to sort by. The cases that wait come first, so that a round does not end on one of them.

    Those with tables go together, and those with no key, since a runtime restarts to learn of either.
    """
    return not _may_wait(case), case.keyless, not case.uses_database


def batches(cases: Sequence[Case]) -> list[tuple[Case, ...]]:
    """A worker idles between tasks, so in a long job each has several cases. None is put behind one that waits."""
    size = max(1, min(len(cases) // LEAST_BATCHES, LARGEST_BATCH))
    quick = [case for case in cases if not _may_wait(case)]
    dealt = [tuple(quick[start : start + size]) for start in range(0, len(quick), size)]
    # Those are spread over the first half, so that while one worker waits the others have work.
    waiting = [case for case in cases if _may_wait(case)]
    apart = 1 + len(dealt) // (2 * len(waiting) + 1)
    for number, case in enumerate(waiting):
        dealt.insert(number * apart, (case,))
    return dealt

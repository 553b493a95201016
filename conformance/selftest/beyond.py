"""What the reference does not implement. It has no mutant, so the recorded run of a real runtime has to judge it."""

from collections.abc import Iterable
from functools import cache

from conformance.adapters.manifest import load_manifest
from conformance.clauses import CERTIFIED_CLAUSES
from conformance.model.case import Case
from conformance.model.run import Run
from conformance.report.capabilities import was_judged


@cache
def _implemented() -> frozenset[str]:
    return frozenset(load_manifest("reference").capabilities)


def is_beyond_the_reference(case: Case) -> bool:
    return not _implemented().issuperset(case.needs)


def clauses_beyond_the_reference() -> list[str]:
    gated = [clause for clause in CERTIFIED_CLAUSES.values() if clause.capability]
    return [clause.id for clause in gated if clause.capability not in _implemented()]


def unwitnessed(cases: Iterable[Case], record: Run) -> list[str]:
    """The clauses and the cases that neither the reference nor the record shows to look at anything."""
    looked: set[str] = set()
    for result in record.results.values():
        looked.update(verdict.clause for verdict in result.verdicts if verdict.status in ("pass", "fail"))
    found = [clause for clause in clauses_beyond_the_reference() if clause not in looked]
    for case in filter(is_beyond_the_reference, cases):
        if case.id not in record.results or not was_judged(record.results[case.id]):
            found.append(case.id)
    return found

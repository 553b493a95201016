"""The page of the clauses, each with the evidence that it tests something."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from conformance.catalogue.confirmation import confirmations
from conformance.catalogue.pages import render
from conformance.clauses import CERTIFIED_CLAUSES, Clause
from conformance.delivery import DELIVERIES
from conformance.model.case import Case
from conformance.model.run import Run
from conformance.report.manual_pages import by_page, of_the_laws
from conformance.selftest.beyond import clauses_beyond_the_reference


@dataclass(frozen=True)
class ClauseEvidence:
    clause: Clause
    cases: list[Case]
    mutants: list[str]
    goldens: Counter[str]


def render_clauses(cases: Sequence[Case], mutants: Mapping[str, Sequence[str]], record: Run | None) -> str:
    """`mutants` gives, for each mutant's name, the clauses that it may fail."""
    standings = {case: found.standing for case, found in confirmations(cases, record).items()}
    entries = {}
    for clause in CERTIFIED_CLAUSES.values():
        own = [case for case in cases if case.clause == clause.id]
        caught = sorted(name for name, clauses in mutants.items() if clause.id in clauses)
        goldens: Counter[str] = Counter(standings[case.id] for case in own if case.id in standings)
        entries[clause.id] = ClauseEvidence(clause, own, caught, goldens)
    return render(
        "clauses.md",
        entries=entries,
        laws=of_the_laws(entries),
        pages=by_page(entries),
        recorded=clauses_beyond_the_reference(),
        standings=standings,
        goldens=Counter(standings.values()),
        cases=cases,
        deliveries=DELIVERIES.values(),
        mutants=mutants,
        release=record.header.runtime if record else None,
    )

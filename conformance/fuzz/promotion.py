"""Turning a finding into a case of a corpus."""

from dataclasses import replace

from conformance.clauses import CLAUSES
from conformance.corpus.lint import lint
from conformance.jobs.goldens import fresh_goldens
from conformance.jobs.progress import Progress
from conformance.model.case import Case
from conformance.model.errors import InputError


def promoted(finding: Case, neighbours: list[Case]) -> Case:
    """The case with its golden from the reference. Raises `InputError` unless it is fit to stand beside the others."""
    # In a corpus it is a case like any other, and no longer the witness of one runtime's bug.
    case = replace(finding, signature=None, found_on="")
    if (own := CLAUSES.get(case.clause)) and case.pins == ():
        # What the oracle left out of the finding's golden is free, and stays so.
        pins = tuple(aspect for aspect in own.pins if aspect in (case.golden or ()))
        case = replace(case, pins=None if pins == own.pins else pins)
    if faults := [fault for fault in lint([*neighbours, case]) if fault.startswith(f"{case.id}: ")]:
        raise InputError("\n".join(faults), "\nEdit the finding, or give --about. Nothing was written.")
    return replace(case, golden=fresh_goldens([case], Progress())[case.id])

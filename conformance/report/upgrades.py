"""Bringing what version 0.1.0 stored up to date, as it is read. That version had no kinds and no signatures."""

import re
from dataclasses import replace
from typing import Final

from conformance.clauses import CLAUSES
from conformance.model.case import Case
from conformance.model.run import Run
from conformance.model.signature import UNREDUCED, Signature
from conformance.model.verdict import Result

_FUZZER_ABOUT: Final = re.compile(
    r"Found by fuzzing: (?P<message>.*?)(?:, after the change `\w+`)?\. It takes: (?P<trigger>.*)\.", re.DOTALL
)


def upgraded(result: Result, run: Run) -> Result:
    """A logged result with the kind of each failure, and in a campaign with its signature."""
    verdicts = []
    for verdict in result.verdicts:
        if verdict.status == "fail" and not verdict.kind:
            verdict = replace(verdict, kind=CLAUSES[verdict.clause].kind_of(verdict.message))
        verdicts.append(verdict)
    result = replace(result, verdicts=tuple(verdicts))
    if result.signatures or not run.sampled:
        return result
    if first := run.results.get(result.id):
        # This is the recheck of a witness.
        return replace(result, signatures=first.signatures)
    told = signature_told(result.trial.case, ())
    if told is None:
        return replace(result, signatures=tuple(result.faults()))
    return replace(result, signatures=tuple(replace(told, kind=f.kind, modes=f.modes) for f in result.faults()))


def signature_told(finding: Case, modes: tuple[str, ...]) -> Signature | None:
    """The signature that an old campaign's finding gives in its name and its `about`. It does not give the modes."""
    clause = finding.id.partition("-")[0]
    if clause not in CLAUSES:
        return None
    about = _FUZZER_ABOUT.fullmatch(finding.about)
    if about is None:
        return Signature(clause, "unknown", modes)
    trigger = () if about["trigger"] == "any program" else tuple(about["trigger"].split(", "))
    kind = CLAUSES[clause].kind_of(about["message"])
    return Signature(clause, kind, modes, trigger, reduced=not finding.id.endswith(UNREDUCED))

"""Running a failure again, to tell a bug from chance and from what an earlier case left behind."""

from collections.abc import Sequence
from typing import Protocol

from conformance.model.case import Case
from conformance.model.signature import Signature
from conformance.model.verdict import Result


class RunCase(Protocol):
    def __call__(self, case: Case, *, fresh: bool = False) -> Result: ...


def recheck(run: RunCase, case: Case, signatures: Sequence[Signature] = (), times: int = 1) -> Result:
    """Run a witness again, first on a fresh runtime. Gives the first run that lacks one of the bugs, or the last."""
    result = run(case, fresh=True)
    for _ in range(times - 1):
        if not all(result.shows(signature) for signature in signatures):
            break
        result = run(case)
    return result.about(signatures) if signatures else result

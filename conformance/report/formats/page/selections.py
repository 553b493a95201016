"""The sets of cases that the page can list. A link and the list that it leads to come from the same set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from conformance.report.formats.page.comparison import Comparison
from conformance.report.formats.run_report import RunReport

_PREDICATES: Final = {
    "fail": "failed",
    "blocked": "was blocked",
    "error": "could not be judged",
    "unsupported": "is unsupported",
}


@dataclass(frozen=True)
class Selection:
    key: str
    """Its name in an address."""
    caption: str
    """Follows "3 cases"."""
    cases: Sequence[str]


def selections(run: RunReport, comparison: Comparison | None) -> Iterator[Selection]:
    for (clause, mode), cell in run.cells.items():
        if cell.status != "pass":
            yield Selection(f"{clause}/{mode}", f"where {clause} {_PREDICATES[cell.status]} in {mode}", cell.cases)
    for entry in run.summary.fix_list:
        yield Selection(f"cause-{entry.rank}", f"of cause {entry.rank}", entry.cause.cases)
    for number, (reason, cases) in enumerate(run.summary.unjudged("blocked").items(), 1):
        yield Selection(f"blocked-{number}", f"blocked because {reason.rstrip('.')}", cases)
    for number, fixed in enumerate(run.fixed, 1):
        yield Selection(f"fixed-{number}", "fixed since the baseline", sorted(fixed.cases))
    if comparison:
        yield Selection("different", f"with other verdicts than in {comparison.before.name}", comparison.cases)

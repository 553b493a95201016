"""A run's findings as a baseline sees them: new, known with a reason, or fixed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from conformance.model.run import Run
from conformance.model.verdict import Finding
from conformance.report.baseline import Baseline, Difference, Differences, KnownBug, Place, places_of
from conformance.report.text import count


@dataclass
class Fixed:
    """The entries of one reason, or of one clause where there is none, that no longer fail."""

    reason: str
    clauses: set[str] = field(default_factory=set)
    cases: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    """All the cases that the baseline lists for it."""

    @property
    def extent(self) -> str:
        listed = count(len(self.listed), "case")
        return listed if self.cases == self.listed else f"{len(self.cases)} of {listed}"


@dataclass(frozen=True)
class AgainstBaseline:
    run: Run
    baseline: Baseline
    differences: Differences

    @cached_property
    def _bugs(self) -> dict[Place, KnownBug]:
        return {place: bug for bug in self.baseline.known for place in bug.entries()}

    @cached_property
    def _unexpected(self) -> dict[Place, Difference]:
        return {each.place: each for each in (*self.differences.new, *self.differences.changed)}

    def is_new(self, place: Place) -> bool:
        """Whether a failure is not in the baseline, or is there with another value."""
        return place in self._unexpected

    def reason(self, place: Place) -> str:
        return self._bugs[place].reason if place in self._bugs else ""

    def _places(self, findings: Iterable[Finding]) -> list[Place]:
        return [place for finding in findings for place in places_of(self.run, finding)]

    def new_cases(self, findings: Iterable[Finding]) -> list[str]:
        return sorted({place.case for place in self._places(findings) if self.is_new(place)})

    def reasons(self, findings: Iterable[Finding]) -> list[str]:
        """Why the known ones among their failures are tolerated."""
        reasons = (self.reason(place) for place in self._places(findings) if not self.is_new(place))
        return [reason for reason in dict.fromkeys(reasons) if reason]

    def particulars(self, findings: Iterable[Finding]) -> list[Difference]:
        """The differences that a fix list does not show: all but the findings that are new as a whole, and fixes."""
        shown: set[Place] = set()
        for finding in findings:
            places = places_of(self.run, finding)
            if all(place not in self._bugs and self.is_new(place) for place in places):
                shown.update(places)
        unexpected = [each for place, each in self._unexpected.items() if place not in shown]
        return unexpected + [each for each in self.differences.stale if each.case not in self.run.results]

    @cached_property
    def fixed(self) -> list[Fixed]:
        """A case that has left the corpus was not fixed, and is among the `particulars`."""
        stale = {each.place for each in self.differences.stale if each.case in self.run.results}
        alike: dict[str, list[KnownBug]] = defaultdict(list)
        for bug in self.baseline.known:
            alike[bug.reason or bug.clause].append(bug)
        found = []
        for bugs in alike.values():
            fixed = Fixed(bugs[0].reason)
            for bug in bugs:
                fixed.listed.update(bug.cases)
                for place in stale.intersection(bug.entries()):
                    fixed.clauses.add(place.clause)
                    fixed.cases.add(place.case)
            if fixed.cases:
                found.append(fixed)
        return found

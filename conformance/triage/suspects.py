"""Which feature of a program sets a bug off, told from the cases of a run that have it."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Final

from conformance.model.run import Run

_FEWEST_CASES: Final = 20
"""In a smaller run every feature is rare."""
_COMMON: Final = 1 / 4
"""A feature that more than this share of a run's cases have is in the failing ones by chance."""
_NEARLY_ALL: Final = 4 / 5
"""The share of the failing cases that have to have a feature. A finding may hold a few cases of another bug."""
_TELLING: Final = 1 / 2
"""The share of the cases with a feature that have to fail, for the feature alone to be blamed."""


class Suspects:
    def __init__(self, run: Run) -> None:
        self._results = run.results
        # A campaign logs no case that passed.
        self._can_tell = len(run.results) >= _FEWEST_CASES and not run.sampled

    def _count(self, cases: Iterable[str]) -> Counter[str]:
        """How many of these cases have each feature."""
        counts: Counter[str] = Counter()
        for case in cases:
            counts.update(self._results[case].trial.case.facts.features)
        return counts

    @cached_property
    def _in_run(self) -> Counter[str]:
        return self._count(self._results)

    def shared_by(self, cases: Collection[str]) -> list[str]:
        """The features that nearly all these cases have and that are not common, the best fit first."""
        if not self._can_tell:
            return []
        counts = self._count(cases)
        shared = []
        for feature, having in counts.items():
            if having >= _NEARLY_ALL * len(cases) and self._in_run[feature] <= _COMMON * len(self._results):
                shared.append(feature)
        return sorted(shared, key=lambda feature: (-counts[feature], self._in_run[feature], len(feature), feature))

    def sets_off(self, feature: str, failing: Collection[str]) -> bool:
        return self._count(failing)[feature] >= _TELLING * self._in_run[feature]

    def likeliest(self, failing: Collection[str]) -> tuple[str, ...]:
        """The one feature that is in every one of these cases and sets them off, or none."""
        for feature in self.shared_by(failing)[:1]:
            if self._count(failing)[feature] == len(failing) and self.sets_off(feature, failing):
                return (feature,)
        return ()

    def capability_of(self, cases: Collection[str]) -> tuple[str, ...]:
        """The rarest capability that every one of these cases needs, or none."""
        needs = [set(self._results[case].trial.case.needs) for case in cases]
        shared = sorted(set.intersection(*needs), key=lambda need: (self._needed[need], need))
        return tuple(shared[:1])

    @cached_property
    def _needed(self) -> Counter[str]:
        return Counter(need for result in self._results.values() for need in result.trial.case.needs)

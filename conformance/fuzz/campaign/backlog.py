"""The failures that wait to be reduced, since their kind of fault has been met and they may well be a known bug."""

from collections import Counter
from collections.abc import Callable
from typing import Final

from conformance.triage.reducer import Failing

ROOM: Final = 50


def _kind(failing: Failing) -> tuple[str, str]:
    return failing.fault.clause, failing.fault.kind


class Backlog:
    """The kinds of fault take turns, so a common one starves no other. Of each, the cheapest to reduce goes first."""

    def __init__(self) -> None:
        self._waiting: list[Failing] = []
        self._taken: Counter[tuple[str, str]] = Counter()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    @property
    def overflows(self) -> bool:
        return len(self._waiting) > ROOM

    def add(self, failing: Failing) -> None:
        self._waiting.append(failing)

    def take(self) -> Failing:
        failing = min(self._waiting, key=lambda each: (self._taken[_kind(each)], len(each.case.source)))
        self._waiting.remove(failing)
        self._taken[_kind(failing)] += 1
        return failing

    def drop_one(self) -> None:
        """The longest program of the commonest kind."""
        kinds = Counter(map(_kind, self._waiting))
        self._waiting.remove(max(self._waiting, key=lambda each: (kinds[_kind(each)], len(each.case.source))))

    def drop_explained(self, is_explained: Callable[[Failing], bool]) -> None:
        self._waiting = [failing for failing in self._waiting if not is_explained(failing)]

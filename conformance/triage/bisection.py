"""Where a bug came and went, over builds given oldest first.

Every witness runs on every build. A search by halves would be quicker, but a bug can come, go and come again.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from conformance.triage.replay import State


@dataclass(frozen=True)
class History:
    """One bug on each build."""

    witness: str
    builds: tuple[str, ...]
    states: tuple[State, ...]

    @property
    def first_failing(self) -> str | None:
        return self.builds[self.states.index("recurs")] if "recurs" in self.states else None

    @property
    def first_fixed(self) -> str | None:
        """The first build that lacks the bug after one that has it."""
        if "recurs" not in self.states:
            return None
        came = self.states.index("recurs")
        return self.builds[self.states.index("gone", came)] if "gone" in self.states[came:] else None

    @property
    def changes(self) -> bool:
        return "recurs" in self.states and "gone" in self.states


def moving_together(histories: Iterable[History]) -> list[list[History]]:
    """The sets of findings that came and went on the same builds, which are probably one bug each."""
    by_states: dict[tuple[State, ...], list[History]] = defaultdict(list)
    for history in histories:
        # That two bugs are in every build says nothing of their being one.
        if history.changes:
            by_states[history.states].append(history)
    return [together for together in by_states.values() if len(together) > 1]

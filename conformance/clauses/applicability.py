"""What a clause applies to: a test of a run, with the words for it that the page of the clauses shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from conformance.clauses.mode_run import ModeRun


@dataclass(frozen=True)
class Applicability:
    description: str
    covers: Callable[[ModeRun], bool]

    def when_streamed(self) -> "Applicability":
        return Applicability(
            f"{self.description}, in the modes that stream", lambda run: run.mode.streams and self.covers(run)
        )


EVERY_CASE: Final = Applicability("every case", lambda run: True)
OWN_CASES: Final = Applicability("its own cases", lambda run: run.is_own_case)
OWN_HISTORIES: Final = Applicability("its own cases", lambda run: run.is_own_case and run.history is not None)


def programs_with(feature: str) -> Applicability:
    return Applicability(f"programs with `{feature}`", lambda run: run.facts.has(feature))

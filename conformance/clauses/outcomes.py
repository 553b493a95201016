"""What a clause's check can answer."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Final, TypeAlias

from conformance.model.verdict import Status


@dataclass(frozen=True)
class Held:
    """The check looked at something, and found no fault."""

    status: ClassVar[Status] = "pass"


@dataclass(frozen=True)
class NotApplicable:
    """There was nothing to look at. That gives no verdict, and never counts as a pass."""

    status: ClassVar[None] = None


@dataclass(frozen=True)
class Blocked:
    """There should have been something to look at, but another fault was in the way."""

    status: ClassVar[Status] = "blocked"
    reason: str
    actual: str = ""


@dataclass(frozen=True)
class Violation:
    status: ClassVar[Status] = "fail"
    kind: str
    """One of the kinds of fault that the clause declares."""
    _: KW_ONLY
    expected: str
    actual: str
    """Has to be the same on every run, since baselines are keyed on it."""
    aspect: str = ""
    """What differed, where the kind alone does not tell one bug from another."""


Outcome: TypeAlias = Held | NotApplicable | Blocked | Violation

HELD: Final = Held()
NOT_APPLICABLE: Final = NotApplicable()


def worst(*outcomes: Outcome) -> Outcome:
    """The first violation; else the first obstacle; else held, if anything was looked at."""
    for wanted in (Violation, Blocked, Held):
        for outcome in outcomes:
            if isinstance(outcome, wanted):
                return outcome
    return NOT_APPLICABLE

"""The one identity of a bug. Grouping, baselines, steering, rechecks and `diff` all compare it."""

import hashlib
from dataclasses import dataclass
from typing import Final

FeatureSet = frozenset[str]

UNREDUCED: Final = "-unreduced"
"""Ends the name of a finding whose reduction was cut short."""


@dataclass(frozen=True)
class Signature:
    clause: str
    kind: str
    """One of the kinds of fault that the clause declares."""
    modes: tuple[str, ...] = ()
    trigger: tuple[str, ...] | None = None
    """The features of a case that set the bug off. None until they are known; empty if any program does."""
    reduced: bool = False
    """Whether the trigger is what a reduction left. If not, only some of its features may matter."""

    def same_fault(self, other: "Signature") -> bool:
        return (self.clause, self.kind) == (other.clause, other.kind)

    @property
    def name(self) -> str:
        """What a campaign calls its witness. It is the same on every machine."""
        parts = (self.clause, self.kind, *self.modes, *(self.trigger or ()))
        digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:8]
        return f"{self.clause}-{digest}{'' if self.reduced else UNREDUCED}"

"""Judgements, and the groups in which people read them."""

from dataclasses import dataclass
from typing import Literal

from conformance.model.observation import Trial

Status = Literal["pass", "fail", "blocked", "unsupported", "error"]
Level = Literal["must", "should", "compat"]

WORST_FIRST: tuple[Status, ...] = ("error", "fail", "blocked", "pass", "unsupported")


@dataclass(frozen=True)
class Verdict:
    """One clause on one case in one mode."""

    clause: str
    mode: str
    status: Status
    message: str = ""
    """The fault in words, or why the clause could not look."""
    expected: str = ""
    actual: str = ""
    """Stable from run to run, since baselines are keyed on it."""
    aspect: str = ""
    """What differed, where the message alone does not tell one bug from another."""
    kind: str = ""
    """For a failure, the name under which its clause declares the fault."""


@dataclass(frozen=True)
class Result:
    trial: Trial
    verdicts: tuple[Verdict, ...]

    @property
    def id(self) -> str:
        return self.trial.case.id

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status == "fail"]


@dataclass(frozen=True)
class Finding:
    """Failures that look like one bug, with the smallest case that shows it."""

    clause: str
    level: Level
    modes: tuple[str, ...]
    message: str
    features: tuple[str, ...]
    """What the failing programs have and the passing ones lack."""
    cases: tuple[str, ...]
    witness: Result
    intermittent: bool = False

    @property
    def verdicts(self) -> list[Verdict]:
        return [v for v in self.witness.failures if v.clause == self.clause and v.mode in self.modes]

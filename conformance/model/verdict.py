"""Judgements, and the groups in which people read them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from conformance.model.case import Case
from conformance.model.modes import in_order
from conformance.model.observation import Trial
from conformance.model.signature import Signature

Status = Literal["pass", "fail", "blocked", "unsupported", "error"]
Level = Literal["must", "should", "compat"]

WORST_FIRST: tuple[Status, ...] = ("error", "fail", "blocked", "pass", "unsupported")


@dataclass(frozen=True, slots=True)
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
    """What differed, where the kind alone does not tell one bug from another."""
    kind: str = ""
    """For a failure, the name under which its clause declares the fault."""


@lru_cache(maxsize=2048)
def _shared(verdict: Verdict) -> Verdict:
    return verdict


@dataclass(frozen=True)
class Result:
    trial: Trial
    verdicts: tuple[Verdict, ...]
    signatures: tuple[Signature, ...] = ()
    """Set where the case was run to show these bugs. The verdicts on other faults are then left out."""
    seconds: float = field(default=0.0, compare=False)
    """How long the case took in a job."""

    @property
    def id(self) -> str:
        return self.trial.case.id

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status == "fail"]

    def faults(self) -> list[Signature]:
        """A signature for each way in which the case failed, with no trigger yet."""
        modes: dict[Signature, list[str]] = defaultdict(list)
        for verdict in self.failures:
            modes[Signature(verdict.clause, verdict.kind)].append(verdict.mode)
        return [replace(fault, modes=in_order(failed)) for fault, failed in modes.items()]

    def failures_of(self, signature: Signature) -> list[Verdict]:
        """The failures of the signature's clause and kind, in any mode."""
        return [v for v in self.failures if (v.clause, v.kind) == (signature.clause, signature.kind)]

    def shows(self, signature: Signature) -> bool:
        """Whether the fault is here in at least one of the signature's modes."""
        return any(verdict.mode in signature.modes for verdict in self.failures_of(signature))

    def about(self, signatures: Sequence[Signature]) -> "Result":
        """The result as a witness of these bugs alone."""

        def concerns(verdict: Verdict, signature: Signature) -> bool:
            return verdict.clause == signature.clause and (verdict.status != "fail" or verdict.kind == signature.kind)

        kept = tuple(verdict for verdict in self.verdicts if any(concerns(verdict, each) for each in signatures))
        return replace(self, verdicts=kept, signatures=tuple(signatures))

    def compact(self) -> "Result":
        """To keep for long. Most verdicts are the same few passes, which are then held once."""
        return replace(self, verdicts=tuple(map(_shared, self.verdicts)))

    def of_case(self, case: Case) -> "Result":
        """The same observations and verdicts, filed under another copy of the case."""
        return replace(self, trial=replace(self.trial, case=case))


@dataclass(frozen=True)
class Finding:
    """Failures that look like one bug, with the smallest case that shows it."""

    signature: Signature
    level: Level
    cases: tuple[str, ...]
    witness: Result
    intermittent: bool = False

    @property
    def clause(self) -> str:
        return self.signature.clause

    @property
    def modes(self) -> tuple[str, ...]:
        return self.signature.modes

    @property
    def features(self) -> tuple[str, ...]:
        """The trigger, as far as it is known."""
        return self.signature.trigger or ()

    @property
    def verdicts(self) -> list[Verdict]:
        return self.witness.failures_of(self.signature)

    @property
    def message(self) -> str:
        return self.verdicts[0].message

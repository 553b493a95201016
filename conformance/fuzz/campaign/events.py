"""What the workers of a campaign tell its controller."""

from dataclasses import dataclass

from conformance.fuzz.campaign.novelty import Kept
from conformance.jobs.messages import Event
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.report.ledger import Alias


@dataclass(frozen=True)
class KnownRecurred(Event):
    witness: Result
    bugs: tuple[Signature, ...]
    """What to steer round."""


@dataclass(frozen=True)
class KnownGone(Event):
    name: str


@dataclass(frozen=True)
class AliasLearnt(Event):
    alias: Alias


@dataclass(frozen=True)
class Explored(Event):
    """What a worker has exercised since it last said."""

    coverage: dict[str, dict[str, int]]


@dataclass(frozen=True)
class NoveltyShown(Event):
    """A program showed pairs of constructs, replies or diagnostics that none before it has."""

    kept: Kept


@dataclass(frozen=True)
class ReductionBegun(Event):
    """If the campaign is stopped now, the controller still has the failure as it was met."""

    worker: int
    witness: Result


@dataclass(frozen=True)
class ReductionEnded(Event):
    worker: int


@dataclass(frozen=True)
class FindingConfirmed(Event):
    witness: Result
    recheck: Result | None = None
    """None if time ran out first."""


@dataclass(frozen=True)
class ConstructRefused(Event):
    """A well-typed program does not compile, where no clause demands that it does."""

    features: tuple[str, ...]
    error: str


@dataclass(frozen=True)
class ExplorationEnded(Event):
    worker: int

"""A run: what was planned, against which runtime, and how each stage went."""

from dataclasses import dataclass, field
from typing import Literal

from conformance.model.editions import FIRST_EDITION
from conformance.model.errors import ConformanceError, Unavailable
from conformance.model.values import Json
from conformance.model.verdict import Result

StageState = Literal["completed", "empty", "ready", "skipped", "unavailable", "blocked"]


@dataclass(frozen=True)
class Stage:
    name: str
    state: StageState
    blockers: tuple[str, ...] = ()
    detail: str = ""

    @staticmethod
    def stopped(name: str, error: ConformanceError) -> "Stage":
        state: StageState = "unavailable" if isinstance(error, Unavailable) else "blocked"
        return Stage(name, state, (error.blocker,), str(error))

    @property
    def failed(self) -> bool:
        return self.state in ("unavailable", "blocked")


@dataclass(frozen=True)
class Identity:
    """Which runtime this is, and what its wiring demands of the bench."""

    name: str
    version: str
    digest: str = ""
    """SHA-256 of the executable, where there is one."""
    notes: tuple[str, ...] = ()
    model_port: int | None = None
    """Set where the runtime only ever calls the model on this loopback port."""
    tools_port: int | None = None
    restartable: bool = True
    manifest: dict[str, Json] = field(default_factory=dict)
    """What the runner's manifest says, with no secret and no path of this machine in it."""

    @property
    def exclusive(self) -> bool:
        """Whether only one bench at a time can drive this runtime."""
        return self.model_port is not None or not self.restartable


@dataclass(frozen=True)
class Header:
    """The first line of a run log."""

    format: int
    job: str
    """The command, for people to read. No report depends on it."""
    suite: str
    runner: str
    runtime: Identity
    modes: tuple[str, ...]
    capabilities: tuple[str, ...]
    planned: tuple[str, ...]
    corpus: str = ""
    """Digest of every selected case with its golden, before any sharding."""
    whole: bool = False
    """Whether the selection is the whole shipped corpus, run for a certificate."""
    shard: tuple[int, int] | None = None
    database: str = ""
    command: tuple[str, ...] = ()
    """The arguments that repeat the run, without secrets."""
    runtime_flags: tuple[str, ...] = ()
    """Those of them that choose the runtime."""
    started: str = ""
    seed: int | None = None
    edition: int = FIRST_EDITION


@dataclass(frozen=True)
class Footer:
    seconds: float
    stages: tuple[Stage, ...] = ()
    programs: int | None = None
    """How many programs ran, where not each of them is logged."""
    digest: str = ""
    """SHA-256 of all the lines before it."""
    campaign: dict[str, Json] = field(default_factory=dict)
    """What a campaign exercised, and what became of its known findings."""
    failed_fast: bool = False
    """Whether the run was asked to end at its first failure, and did."""


@dataclass(frozen=True)
class Run:
    header: Header
    results: dict[str, Result] = field(default_factory=dict)
    rechecks: dict[str, Result] = field(default_factory=dict)
    """Witnesses, run again on a fresh runtime."""
    footer: Footer | None = None

    @property
    def sampled(self) -> bool:
        """Whether its cases were drawn at random, so that only the witnesses of its findings are logged."""
        return self.header.seed is not None

    @property
    def failed_fast(self) -> bool:
        return self.footer is not None and self.footer.failed_fast

    @property
    def missing(self) -> list[str]:
        return [case for case in self.header.planned if case not in self.results]

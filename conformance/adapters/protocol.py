"""What the bench asks of an adapter."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, Protocol

from conformance.model.endpoint import Endpoint
from conformance.model.modes import CORE_MODES
from conformance.model.observation import Compilation, Reply
from conformance.model.run import Identity
from conformance.model.values import Json

SHORTEST_WAIT: Final = 1
USUAL_WAIT: Final = 10
LONGEST_WAIT: Final = 60


@dataclass(frozen=True)
class Target:
    """The runtime that the user chose, and the modes to drive it in."""

    runner: str = "reference"
    binary: str | None = None
    url: str | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)
    auth_token: str | None = field(default=None, repr=False)
    spy_host: str = "127.0.0.1"
    modes: tuple[str, ...] = CORE_MODES


@dataclass(frozen=True)
class Wiring:
    """Where a runtime has to send its effects."""

    model_url: str
    tools_url: str
    proxy_url: str
    dsn: str = field(default="", repr=False)
    """Empty while no case has needed a database."""
    model_key: str = ""
    """Empty for the cases that run without one."""


@dataclass(frozen=True)
class Program:
    source: str
    """It declares no endpoint: the adapter adds what its runtime needs."""
    flow: str
    args: dict[str, Json] = field(default_factory=dict)
    output: str = ""
    """The output type to declare on the endpoint, if any."""
    endpoint: Endpoint | None = None
    """In place of a plain one. Only a runner that declares the capability `endpoint` is ever given one."""


class Throttled(Exception):
    """The runtime's rate limit refused a request. That is never a verdict: the case is run again.

    `seconds` is how long the runtime asks us to wait, as with `Retry-After`.
    """

    reason = "The server's rate limit is reached"
    seconds: float = USUAL_WAIT

    def __init__(self, *words: object, seconds: float | None = None) -> None:
        super().__init__(*words)
        if seconds is not None:
            self.seconds = max(SHORTEST_WAIT, min(seconds, LONGEST_WAIT))


class Disturbed(Throttled):
    """The suite was stopped during a request, as by Ctrl-Z. This case too is run again."""

    reason = "The suite was stopped in the middle of a case"


class Running(Protocol):
    """A run that is under way."""

    def reply(self) -> Reply:
        """Wait for its end. Called once, on a thread of its own."""

    def leave(self) -> None:
        """Hang up, so that `reply` soon returns; what it returns is ignored. Harmless if the run has ended."""


class Adapter(Protocol):
    """Built as `Class(manifest, target)`. Raise `SetupError` when the runtime cannot be driven.

    What a runtime does wrong is never an exception: it is a `Reply` or `Compilation` that says so.
    """

    def identify(self) -> Identity:
        """Say which runtime this is. Called before `start`."""

    def start(self, wiring: Wiring) -> None:
        """Start a fresh runtime and return once it is ready."""

    def stop(self) -> None:
        """End the runtime. Harmless if none is running."""

    def alive(self) -> bool:
        """Whether the runtime still runs. Called after every run, so keep it cheap."""

    def log(self) -> str:
        """What the runtime has printed since the last call, also before a restart. An adapter need not have this."""

    def check(self, source: str) -> Compilation | None:
        """Compile without deploying, with warnings. None if this runtime has no way to."""

    def outline(self, source: str) -> Json:
        """The compiler's JSON description of a program. None if there is none."""

    def deploy(self, program: Program) -> Compilation:
        """Make the program ready to run in each of the target's modes."""

    def run(self, program: Program, mode: str, heard: Callable[[str], None]) -> Reply:
        """Run the deployed program, and pass each token's text to `heard` as it arrives."""

    def begin(self, program: Program, mode: str, heard: Callable[[str], None]) -> Running:
        """As `run`, without waiting, while other runs may be under way. Only in protocol 2."""

"""What was seen of a runtime, with no wire format left in it."""

from dataclasses import dataclass, field
from typing import Literal

from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION
from conformance.model.endpoint import Exchange
from conformance.model.values import NOT_REPORTED, Json

Outcome = Literal["completed", "failed", "crashed", "timed-out", "garbled"]
Barrier = Literal["", "call", "token", "midway"]
"""What a held call waits for: another call; a token at the client; or, half answered, one of its own tokens there."""


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    step: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    """The event's other fields, among which a branch key may be."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What the runtime told its client. A field that it did not send is `NOT_REPORTED`."""

    outcome: Outcome
    diagnostic: str = ""
    """For `failed`, the runtime's words; for the worse outcomes, ours."""
    value: Json = NOT_REPORTED
    tokens: tuple[Token, ...] = ()
    nodes: tuple[tuple[str, Json], ...] = ()
    """Per-node results, where the reply lists them."""
    lineage: Json = NOT_REPORTED
    blame: Json = NOT_REPORTED
    envelopes: Json = NOT_REPORTED
    tool_requests: tuple[str, ...] = ()
    """Tool calls that the model asked for, as passed on to the client."""
    framing: tuple[str, ...] = ()
    """Faults in how a stream was framed or closed."""
    wire: str = ""
    """The start and end of the raw reply, for people. No clause reads it."""
    http: Exchange | None = None
    """Only where the case has an endpoint of its own."""

    @property
    def answered(self) -> bool:
        return self.outcome in ("completed", "failed")


@dataclass(frozen=True, slots=True)
class Call:
    """One request to a spy.

    A model call has a name only if it went astray: the host, if the proxy trap caught it, or the
    path, if it was in a format that the spy model does not speak.
    """

    kind: Literal["tool", "model"]
    name: str = ""
    """A tool's slug."""
    body: Json = None
    """A tool's arguments; for the model, the text that holds the ask, which is mostly the last user turn."""
    history: tuple[tuple[str, str], ...] = ()
    """The other turns, without the system prompt."""
    system: str = ""
    """The system prompt, if the case asks for it or has an `expect`. Modes are compared on `markers` alone."""
    markers: tuple[str, ...] = ()
    """The program's persona and anchor markers that the system prompt held."""
    offered: dict[str, Json] = field(default_factory=dict)
    """The tools on offer to the model, with their schemas."""
    rpc: Json = None
    """The whole request, where it was JSON-RPC."""
    answer: str = ""
    asked: Json = None
    """The arguments with which the spy model asked for a tool."""
    failed: bool = False
    barrier: Barrier = ""
    released: bool = True
    """False when the barrier timed out."""
    late: bool = False
    """Whether it arrived after the reply had ended."""
    started: float = 0.0
    ended: float = 0.0
    """Milliseconds since the run began, from one clock that never repeats a reading."""
    surroundings: str = ""
    """Where the ask stands in the system prompt and `body` is only its lines, all of that prompt."""
    delivery: tuple[str, ...] = ()
    """Those of the case's deliveries that changed the answer."""
    sampling: dict[str, Json] = field(default_factory=dict)
    """The request's `temperature` and `max_tokens`, if the case asks for its system prompts."""


@dataclass(frozen=True, slots=True)
class Observation:
    """One run of a case in one mode."""

    mode: str
    reply: Reply
    calls: tuple[Call, ...] = ()
    rows: dict[str, list[Json]] = field(default_factory=dict)
    watched: bool = False
    """Whether we waited for effects after the reply's end."""
    late_writes: bool = False
    raw_diagnostic: str = ""
    """The diagnostic with its ids and clock readings, if `reply` has it without them."""

    @property
    def model_calls(self) -> list[Call]:
        return [call for call in self.calls if call.kind == "model" and not call.late]

    @property
    def tool_calls(self) -> list[Call]:
        return [call for call in self.calls if call.kind == "tool" and not call.late]


@dataclass(frozen=True)
class Served:
    """One request of a history."""

    number: int
    """Its place among the case's requests, from 1."""
    mode: str
    alone: int = 0
    """The place of the same request, by itself, among the history's runs alone."""
    reply: Reply | None = None
    """None for a client that was to leave."""
    left: bool = False
    """Whether its client did leave while a call of the flow was held."""
    throttled: bool = False
    """Whether the reply was a rate limit's."""


@dataclass(frozen=True)
class Round:
    """Requests that were under way together, and what the spies and the tables saw meanwhile."""

    served: tuple[Served, ...]
    calls: tuple[Call, ...] = ()
    rows_before: dict[str, list[Json]] = field(default_factory=dict)
    rows: dict[str, list[Json]] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """A case's requests to one server, in one mode wherever they name none."""

    mode: str
    rounds: tuple[Round, ...] = ()
    alone: tuple[Observation, ...] = ()


@dataclass(frozen=True, slots=True)
class Compilation:
    """What a compiler said. A crash is not a refusal."""

    outcome: Literal["accepted", "refused", "crashed"]
    errors: str = ""
    warnings: str | None = None
    """None where this way of compiling does not show warnings."""


@dataclass(frozen=True)
class Gap:
    """Why a mode was not observed."""

    status: Literal["blocked", "unsupported", "error"]
    reason: str
    blocker: str = ""
    """Set when the cause lies in our set-up, which leaves the run incomplete."""


@dataclass(frozen=True, slots=True)
class Trial:
    """Everything that was seen of one case. The clauses judge this and nothing else."""

    case: Case
    deployed: Compilation | None = None
    checked: Compilation | None = None
    observations: tuple[Observation, ...] = ()
    gaps: dict[str, Gap] = field(default_factory=dict)
    twin_compiled: Compilation | None = None
    twin_observations: tuple[Observation, ...] = ()
    control: Observation | None = None
    """One mode run a second time. What differs from its first run is noise, not a violation."""
    edition: int = FIRST_EDITION
    """The edition whose clauses judge it."""
    repeat: Observation | None = None
    """One mode run again because the modes reported different things. It shows which parts are ids and times.

    Unlike `control` it excuses nothing else, since a run that depends on the one before is a fault to find.
    """
    rough: tuple[Observation, ...] = ()
    """The case's rough runs. `observations` are of the calm world."""
    histories: tuple[History, ...] = ()
    log: str = field(default="", compare=False)
    """The end of what the runtime or its adapter printed meanwhile, for people. No clause reads it."""

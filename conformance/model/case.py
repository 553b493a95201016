"""A case: a program, its arguments, its world and perhaps an expectation."""

from dataclasses import dataclass, field, replace
from typing import Final, Literal

from conformance.model.editions import FIRST_EDITION
from conformance.model.endpoint import Endpoint
from conformance.model.expectation import Expectation
from conformance.model.facts import Facts
from conformance.model.signature import Signature
from conformance.model.values import Json

STATEFUL: Final = ("budget", "cache", "dataspace", "channel", "lease", "daemon")
"""The features that leave something on a server."""

BrokenAnswer = Literal["cut", "garble", "error"]
"""How an answer that began with HTTP 200 goes wrong: the connection drops, a frame is no JSON, or it holds an error."""
ModelFault = Literal[BrokenAnswer, "stop", "torn"]
"""The model's stream may also end in good order before it has finished: after a frame, or in the middle of one."""
ToolFault = Literal[BrokenAnswer, "is-error"]
"""An MCP tool's result may also say `isError`."""
Fault = Literal[ModelFault, ToolFault]

WORDED_FAULTS: Final[tuple[ToolFault, ...]] = ("error", "is-error")
"""Those that carry the script's reply as their cause. The others leave a runtime nothing to quote."""

Move = Literal["act", "answer", "accept"]
"""What the model tells an agent: to call a tool, that this is the answer, or that a draft will do."""
ToolStream = Literal["sse", "ndjson"]
"""How a plain tool sends its reply in chunks: an event for each, or a line."""


@dataclass(frozen=True)
class Script:
    """How a spy answers the requests that hold the text `when`. The first match wins."""

    when: str = ""
    tool: str = ""
    """The slug that this is for; empty for any tool, and for the model."""
    reply: str | None = None
    tokens: tuple[str, ...] | None = None
    """The reply in pieces: the tokens of the model's stream, a tool's chunks, or the text blocks of an MCP result."""
    fail: int | None = None
    """An HTTP status, sent with `reply` as its body."""
    fault: Fault | None = None
    call: dict[str, Json] | None = None
    """Arguments with which the model asks for the tool on offer."""
    until_call: str | None = None
    """Hold the answer until another request with this text has arrived."""
    until_token: str | None = None
    """Hold the answer until a streaming client has received this text."""
    delay_ms: int = 0
    times: int | None = None
    """It answers only this many of a run's requests. The later ones go to the next script that matches."""
    at: int | None = None
    """After how many of the model's tokens the hold and the fault come."""
    move: Move | None = None
    """The runner says how to word it. `reply` is then the tool's name, or the answer."""
    stream: ToolStream | None = None

    @property
    def fails(self) -> bool:
        return self.fail is not None or self.fault is not None

    @property
    def holds(self) -> bool:
        return bool(self.until_call or self.until_token or self.delay_ms)

    @property
    def text(self) -> str:
        """What it answers, in one piece."""
        return "".join(self.tokens or ()) or self.reply or ""

    def unheld(self) -> "Script":
        return replace(self, until_call=None, until_token=None, delay_ms=0)

    @property
    def is_passing_fault(self) -> bool:
        """Whether a runtime that tries again gets an answer."""
        return self.fails and self.times is not None


@dataclass(frozen=True)
class Table:
    columns: dict[str, str]
    """Column names with their types, such as `text` or `int not null`."""
    rows: tuple[dict[str, Json], ...] = ()


@dataclass(frozen=True)
class Abort:
    """The failure that a case plants."""

    node: str
    cause: tuple[str, ...] = ()
    """A diagnostic carries the cause when it holds any of these, in any letter case.

    Only words that the world or the program gave the runtime belong here. With none, any wording will do.
    """


@dataclass(frozen=True)
class Walk:
    """What one `navigate` may yield, as seen by the next call to the tool `probe`."""

    within: tuple[str, ...]
    seed: str = ""
    budget: int | None = None
    includes: tuple[str, ...] = ()
    probe: str = "probe"


@dataclass(frozen=True)
class CompileExpectation:
    expect: Literal["accepted", "refused", "warned"]
    mentions: tuple[str, ...] = ()
    """Names that the error or the warning has to hold."""


@dataclass(frozen=True)
class Twin:
    """A control one edit away, which shows that the case's result has the cause we think."""

    replace: tuple[str, str] | None = None
    rows: dict[str, tuple[dict[str, Json], ...]] = field(default_factory=dict)
    model: tuple[Script, ...] | None = None
    """Scripts for the model, in place of the case's own."""
    alike: tuple[str, ...] = ()
    """The aspects that the edit must not change."""
    relation: str = ""
    """The name of the edit, where the fuzzer made it."""


@dataclass(frozen=True)
class ClientRequest:
    """One request of a case's history."""

    args: dict[str, Json] = field(default_factory=dict)
    """Those that differ from the case's own."""
    mode: str = ""
    """Empty for the mode that is being tried."""
    together: bool = False
    """Whether it is sent while the request before it is under way."""
    leaves: bool = False
    """Whether its client hangs up while the flow runs."""
    redeploy: tuple[str, str] | None = None
    """An edit to the case's program. The edited one is deployed first, and stays."""
    times: int = 1
    """How often it is sent. `{n}` in an argument stands for the number of each."""
    awaits: str = ""
    """A text that what it sets off, such as a woken flow, sends to a spy. That may be after the reply has ended."""

    @property
    def holds_a_run(self) -> bool:
        """Whether a run has to be held under way, for this one to join it or for its client to leave."""
        return self.together or self.leaves


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    source: str
    clause: str = ""
    """Empty for a program that only the universal clauses judge."""
    about: str = ""
    basis: str = ""
    """The sentence of a law or of the manual that demands the golden, in our words."""
    flow: str = ""
    args: dict[str, Json] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    fresh: bool = False
    """Whether each mode needs a newly started runtime."""
    keyless: bool = False
    """Whether the runtime is started without a model key."""
    plain: bool = False
    """Whether this is a user's own program, which is judged only on whether its modes agree."""
    system_prompts: bool = False
    """Whether its system prompts are recorded. Most of their text is the runtime's own, which no clause reads."""
    output: str = ""
    """The output type to declare on the endpoint."""
    tables: dict[str, Table] = field(default_factory=dict)
    sql: str = ""
    """Statements that make further tables. Only `check --sql` and its witnesses have any."""
    model: tuple[Script, ...] = ()
    tools: tuple[Script, ...] = ()
    abort: Abort | None = None
    walks: tuple[Walk, ...] = ()
    compile: CompileExpectation | None = None
    twin: Twin | None = None
    pins: tuple[str, ...] | None = None
    """The aspects that the golden holds, where they are not the clause's usual ones."""
    golden: dict[str, Json] | None = None
    expect: Expectation | None = None
    """What its author expects of it, where it is a scenario."""
    facts: Facts = field(default_factory=Facts)
    edition: int = FIRST_EDITION
    """The first edition that has this case."""
    signature: Signature | None = None
    """The bug that this case was saved to show."""
    found_on: str = ""
    """The runner on which that bug was seen. Only that runner can show it to be fixed."""
    delivery: tuple[str, ...] = ()
    """The shapes in which the spies send their replies in the rough run."""
    stretch: dict[str, int] = field(default_factory=dict)
    """Words that stand for texts of these lengths in the rough run."""
    requests: tuple[ClientRequest, ...] = ()
    """A history of requests to one server, each of which has to do as it would alone."""
    endpoint: Endpoint | None = None
    """In place of the plain one that the adapter declares."""

    @property
    def calm(self) -> "Case":
        """The case in a world that behaves: plain delivery, short texts, and no fault of the model that passes.

        Every case runs in that world, and its golden is of that run. One that has more then runs again as it is
        written. That is its rough run, which has to come to the same.
        """
        if not self.is_rough:
            return self
        lasting = tuple(script for script in self.model if not script.is_passing_fault)
        return replace(self, delivery=(), stretch={}, model=lasting)

    @property
    def is_rough(self) -> bool:
        return bool(self.delivery or self.stretch) or any(script.is_passing_fault for script in self.model)

    @property
    def holds_runs(self) -> bool:
        return any(request.holds_a_run for request in self.requests)

    @property
    def awaits(self) -> bool:
        return any(request.awaits for request in self.requests)

    @property
    def uses_database(self) -> bool:
        return bool(self.tables or self.sql)

    @property
    def stateful(self) -> bool:
        """Whether one run leaves something on the server that the next would meet."""
        return self.fresh or self.facts.has(*STATEFUL)

"""What one run of a flow is given, what it carries along, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from conformance.language import tree
from conformance.reference.ledger import Ledger
from conformance.reference.ports import Json, Ports, ToolRequest

Scope = dict[str, str]
"""Every value is text; lists and records are JSON text."""


@dataclass(frozen=True)
class Event:
    """A token or a tool request, as a step produces it. `branch` is empty outside `par`."""

    step: str
    content: str | ToolRequest
    branch: str = ""


@dataclass(frozen=True)
class Context:
    """`mode` is json, sse, openai, anthropic, rpc, rpcsse or poll. It picks the framing, and never what a flow does."""

    program: tree.Program
    flow: tree.Flow
    ports: Ports
    mode: str = "json"
    backend: str = "ollama"
    capabilities: frozenset[str] = frozenset()
    ledger: Ledger = field(default_factory=Ledger)
    emit: Callable[[Event], None] = lambda event: None
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    """The one instant that a run tells the model of."""
    called_by: tree.RunFlow | None = None
    """Set for a sub-flow. It has the persona, context and anchors that the call binds."""


@dataclass(frozen=True)
class Entry:
    """One node's line in the audit."""

    name: str
    result: str


@dataclass(frozen=True, eq=False)
class Region:
    """One run of a `handle`."""

    node: tree.Handle
    frame: "Frame"
    """That of the `handle`, whose names its clauses see."""
    outer: tuple["Region", ...]
    block: Callable[[tree.Block, "Frame"], str]
    """Runs a clause in the flow that holds it, whichever flow performs."""


@dataclass
class Frame:
    """The state of one line of execution: the flow's own, or a `par` branch's."""

    scope: Scope
    history: list[Json] = field(default_factory=list)
    branch: str = ""
    entries: list[Entry] = field(default_factory=list)
    breaches: list[str] = field(default_factory=list)
    pars: int = 0
    result: str | None = None
    regions: tuple[Region, ...] = ()
    """The `handle` blocks around, the nearest last."""
    running: tuple[str, ...] = ()
    """The sub-flows and agents that are under way."""


@dataclass(frozen=True)
class Outcome:
    """`breaches` names the steps that went on in breach of an anchor."""

    result: str | None
    error: str | None
    entries: tuple[Entry, ...]
    breaches: tuple[str, ...]

"""The record of one run of the reference interpreter on a case's scripted world."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Final

from conformance.language import tree
from conformance.model.case import Case, Script, Walk
from conformance.model.observation import Call, Observation, Reply
from conformance.model.scripts import Scripts
from conformance.model.values import Json
from conformance.prediction import Invalid
from conformance.reference.ports import Failure, ToolRequest

MAX_CALLS: Final = 40
SCRIPTED: Final = "scripted"
"""The cause of a failure that one of the case's scripts plants."""

Lanes = tuple[tuple[int, int], ...]
"""For each `par` that is running: which run of a `par` it is, and the branch."""


def concurrent(one: Lanes, other: Lanes) -> bool:
    """Whether two places lie in different branches of one `par`."""
    theirs = dict(other)
    return any(theirs.get(par, branch) != branch for par, branch in one)


@dataclass(frozen=True)
class TracedCall:
    call: Call
    script: Script
    lanes: Lanes


@dataclass(frozen=True)
class NodeFailure:
    node: tree.Statement
    cause: str
    lanes: Lanes


@dataclass(frozen=True)
class TableUse:
    table: str
    verb: type
    lanes: Lanes


@dataclass
class Trace:
    """What the reference did with a case. It is also the model and the tools that the reference calls."""

    case: Case
    lanes: Lanes = ()
    """Where the run is now."""
    calls: list[TracedCall] = field(default_factory=list)
    executed: list[tree.Statement] = field(default_factory=list)
    walks: list[Walk] = field(default_factory=list)
    failures: list[NodeFailure] = field(default_factory=list)
    table_uses: set[TableUse] = field(default_factory=set)
    open: bool = False
    """Whether the run met something on which correct runtimes may differ."""
    breached: bool = False
    result: str | None = None
    rows: dict[str, list[Json]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._scripts = Scripts(self.case.calm)

    @property
    def completes(self) -> bool:
        """Whether every correct runtime runs the flow to its end."""
        return not self.failures and not self.open

    @property
    def observation(self) -> Observation:
        reply = Reply("failed" if self.failures else "completed", value=self.result)
        return Observation("json", reply, tuple(traced.call for traced in self.calls), self.rows)

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        return self._answer(Call("tool", tool.runtime or tool.name, arguments)).reply or ""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        prompt = next(message["content"] for message in reversed(messages) if message["role"] == "user")
        script = self._answer(Call("model", body=prompt))
        if script.call is not None:
            # A runtime may run the tool that the model asks for, or pass the request on.
            self.open = True
            if tools and messages[-1]["role"] != "tool":
                yield ToolRequest("call_1", tools[0]["function"]["name"], json.dumps(script.call))
                return
        yield script.reply or ""

    def _answer(self, call: Call) -> Script:
        script = self._scripts.answering(call)
        answered = replace(call, answer=script.reply or "", failed=script.fails)
        self.calls.append(TracedCall(answered, script, self.lanes))
        if len(self.calls) > MAX_CALLS:
            raise Invalid("too many calls")
        if script.fails:
            raise Failure(SCRIPTED)
        return script

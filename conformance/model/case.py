"""A case: a program, its arguments, its world and perhaps an expectation."""

from dataclasses import dataclass, field
from typing import Literal

from conformance.model.editions import FIRST_EDITION
from conformance.model.expectation import Expectation
from conformance.model.facts import Facts
from conformance.model.signature import Signature
from conformance.model.values import Json


@dataclass(frozen=True)
class Script:
    """How a spy answers the requests that hold the text `when`. The first match wins."""

    when: str = ""
    tool: str = ""
    """The slug that this is for; empty for any tool, and for the model."""
    reply: str | None = None
    tokens: tuple[str, ...] | None = None
    """The model's reply, split where the stream is to be split."""
    fail: int | None = None
    """An HTTP status, sent with `reply` as its body."""
    fault: Literal["cut", "garble", "error"] | None = None
    call: dict[str, Json] | None = None
    """Arguments with which the model asks for the tool on offer."""
    until_call: str | None = None
    """Hold the answer until another request with this text has arrived."""
    until_token: str | None = None
    """Hold the answer until a streaming client has received this text."""
    delay_ms: int = 0

    @property
    def fails(self) -> bool:
        return self.fail is not None or self.fault is not None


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

    @property
    def uses_database(self) -> bool:
        return bool(self.tables or self.sql)

    @property
    def stateful(self) -> bool:
        """Whether one run leaves something on the server that the next would meet."""
        return self.fresh or self.facts.has("budget", "cache", "dataspace", "channel", "lease", "daemon")

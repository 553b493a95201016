"""The messages between the suite and an adapter program, and the JSON Schema that they give."""

from typing import Annotated, Final, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from conformance.adapters.protocol import Program, Wiring
from conformance.files import Strict
from conformance.model import codec
from conformance.model.observation import Compilation, Reply, Token
from conformance.model.run import Identity
from conformance.model.values import NOT_REPORTED, Json

NEWEST_PROTOCOL: Final = 2


class Message(Strict):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int = 0
    """The number of the request. Every answer and token repeats it."""


class Request(Message):
    seconds: float = 0
    """How long the runtime may take. After that the adapter has to answer, saying that it took too long."""


class Hello(Request):
    """The first request to every adapter process. Answered by `hello`."""

    type: Literal["hello"] = "hello"
    protocol: int
    """The one that the runner names."""
    command: list[str]
    """The runtime's command, from the runner or `--binary`. Empty if neither gives one."""
    env: dict[str, str]
    """The runner's `[env]`: the whole environment for anything but `start`."""
    url: str | None
    auth_token: str | None
    modes: list[str]
    options: dict[str, Json]
    """The runner's `[options]`."""
    max_bytes: int
    max_tokens: int
    """A runtime that sends more in one reply than these two allow has `timed-out`."""


class Identify(Request):
    """Which runtime is this? Answered by `identity`."""

    type: Literal["identify"] = "identify"


class Start(Request):
    """Start a fresh runtime. Answered by `started`, once it is ready."""

    type: Literal["start"] = "start"
    wiring: Wiring
    env: dict[str, str]
    """The runner's `[env]`, with the wiring under the names that axon-lang reads."""


class Alive(Request):
    """Does the runtime still run? Answered by `alive`."""

    type: Literal["alive"] = "alive"


class Check(Request):
    """Compile without deploying, with warnings. Answered by `compilation` or `unsupported`."""

    type: Literal["check"] = "check"
    source: str


class Outline(Request):
    """The compiler's JSON description of a program. Answered by `outline` or `unsupported`."""

    type: Literal["outline"] = "outline"
    source: str


class Deploy(Request):
    """Make a program ready to run in each mode. Answered by `compilation`."""

    type: Literal["deploy"] = "deploy"
    program: Program


class Run(Request):
    """Run the deployed program. Answered by a `token` for each as it arrives, then by `reply`.

    In protocol 2, further `run` and `leave` requests may come before that answer.
    """

    type: Literal["run"] = "run"
    program: Program
    mode: str


class Leave(Request):
    """Protocol 2: hang up on the run that has this id. It has no answer of its own.

    The run is then answered at once by any `reply`, unless it has been answered already.
    """

    type: Literal["leave"] = "leave"


class HelloAnswer(Message):
    type: Literal["hello"]
    protocol: Literal[1, 2]


class IdentityAnswer(Message):
    type: Literal["identity"]
    identity: Identity


class StartedAnswer(Message):
    type: Literal["started"]


class AliveAnswer(Message):
    type: Literal["alive"]
    alive: bool


class CompilationAnswer(Message):
    type: Literal["compilation"]
    compilation: Compilation


class OutlineAnswer(Message):
    type: Literal["outline"]
    outline: Json


class TokenAnswer(Message):
    type: Literal["token"]
    token: Token


class ReplyAnswer(Message):
    """Its tokens are those that were sent before it. If it lists any, they have to be the same."""

    type: Literal["reply"]
    reply: Reply


class UnsupportedAnswer(Message):
    """The runtime has no way to do this."""

    type: Literal["unsupported"]


class ThrottledAnswer(Message):
    """The runtime's rate limit refused a `deploy` or a `run`. The case is tried again."""

    type: Literal["throttled"]
    wait_seconds: float | None = None
    """How long the runtime asks us to wait, as with `Retry-After`."""


class ErrorAnswer(Message):
    """The runtime cannot be driven, which ends the job. What a runtime does wrong is never an error."""

    type: Literal["error"]
    message: str
    hint: str = ""
    blocker: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")] = "adapter_error"
    unavailable: bool = False
    """Whether it may pass by itself, as with a server that is down."""


AnyRequest = Annotated[
    Hello | Identify | Start | Alive | Check | Outline | Deploy | Run | Leave, Field(discriminator="type")
]
AnyAnswer = Annotated[
    HelloAnswer
    | IdentityAnswer
    | StartedAnswer
    | AliveAnswer
    | CompilationAnswer
    | OutlineAnswer
    | TokenAnswer
    | ReplyAnswer
    | UnsupportedAnswer
    | ThrottledAnswer
    | ErrorAnswer,
    Field(discriminator="type"),
]

_ANSWER: Final[TypeAdapter[Message]] = TypeAdapter(AnyAnswer)


def read_answer(data: Json) -> Message:
    """Raises `pydantic.ValidationError`. Only from JSON text does strict mode take an object for a dataclass."""
    return _ANSWER.validate_json(codec.line(data))


def schema() -> dict[str, Json]:
    sides, shared = TypeAdapter.json_schemas(
        [("request", "validation", TypeAdapter(AnyRequest)), ("answer", "validation", _ANSWER)]
    )
    definitions = shared["$defs"]
    for definition in definitions.values():
        fields = definition["properties"]
        # These have defaults only so that a request can be built before it is numbered.
        framing = [name for name in ("type", "id", "seconds") if name in fields]
        definition["required"] = list(dict.fromkeys([*framing, *definition.get("required", ())]))
        for name, field in fields.items():
            field.pop("title", None)
            if name in framing or field.get("default") == NOT_REPORTED.value:
                field.pop("default", None)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"axon-conformance adapter protocol, versions 1 to {NEWEST_PROTOCOL}",
        "description": "One line of JSON: a request on the adapter's standard input, or an answer on its output.",
        "oneOf": [{"$ref": "#/$defs/request"}, {"$ref": "#/$defs/answer"}],
        "$defs": {side: {"oneOf": union["oneOf"]} for (side, _), union in sides.items()} | definitions,
    }

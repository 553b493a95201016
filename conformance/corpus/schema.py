"""The front matter of a case file, as people write it."""

from typing import Annotated, Final, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from conformance.clauses import CERTIFIED_CLAUSES, CLAUSES
from conformance.clauses.aspects import PINNABLE
from conformance.corpus.endpoint import EndpointEntry
from conformance.delivery import DELIVERIES
from conformance.files import Strict
from conformance.language.capabilities import CAPABILITIES
from conformance.model.case import ModelFault, Move, ToolFault, ToolStream
from conformance.model.columns import column
from conformance.model.editions import FIRST_EDITION, NEWEST_EDITION
from conformance.model.errors import suggest
from conformance.model.modes import COMPILE, MODES
from conformance.model.stretch import LONGEST
from conformance.model.values import Json, loads

MOST_REPEATS: Final = 100
MOST_REQUESTS: Final = 20

Row = dict[str, JsonValue]
Text = Annotated[str, Field(min_length=1)]


def _one_of(what: str, known: "tuple[str, ...]") -> AfterValidator:
    def check(value: str) -> str:
        if value not in known:
            raise ValueError(f'unknown {what} "{value}". {suggest(value, known)}')
        return value

    return AfterValidator(check)


def _column(declaration: str) -> str:
    column(declaration)
    return declaration


def _word(word: str) -> str:
    if not (word.isalpha() and len(word) >= 3):
        raise ValueError("a word to stretch has three or more letters, and nothing else")
    return word


def _from_json(value: Json) -> Json:
    """JSON text stands for a table that holds a null, which TOML cannot write."""
    try:
        return loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("it should be a table, or a JSON object as text") from None


Arguments = Annotated[Row, BeforeValidator(_from_json)]
Columns = Annotated[dict[Text, Annotated[str, AfterValidator(_column)]], Field(min_length=1)]


class ScriptEntry(Strict):
    when: str = ""
    reply: str | None = None
    tokens: list[str] | None = None
    fail: Annotated[int, Field(ge=400, le=599)] | None = None
    until_call: Text | None = None
    until_token: Text | None = None
    delay_ms: Annotated[int, Field(ge=0, le=10_000)] = 0
    times: Annotated[int, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _one_reply(self) -> Self:
        if self.tokens is not None and self.reply is not None:
            raise ValueError("has both reply and tokens. Keep one")
        return self


class ModelEntry(ScriptEntry):
    fault: ModelFault | None = None
    at: Annotated[int, Field(ge=0)] | None = None
    call: Row | None = None
    move: Move | None = None

    @model_validator(mode="after")
    def _move_has_its_text(self) -> Self:
        if self.move and (self.tokens is not None or self.call is not None or self.fail):
            raise ValueError("has a move, which goes with none of tokens, call and fail. Keep one")
        if self.move in ("act", "answer") and self.reply is None:
            raise ValueError(f'has the move "{self.move}" and no reply. Give the tool\'s name or the answer as reply')
        return self

    @model_validator(mode="after")
    def _status_comes_first(self) -> Self:
        if self.at is not None and self.fail:
            raise ValueError("has both at and fail, but an HTTP status comes before any token. Use fault")
        return self


class ToolEntry(ScriptEntry):
    tool: str = ""
    fault: ToolFault | None = None
    stream: ToolStream | None = None

    @model_validator(mode="after")
    def _chunks_fit_the_stream(self) -> Self:
        if self.stream and (self.fail or self.fault not in (None, "cut")):
            raise ValueError('has a stream, which can fail only with fault = "cut". Keep one')
        chunks = self.tokens or [self.reply or ""]
        if self.stream == "ndjson" and any("\n" in chunk or "\r" in chunk for chunk in chunks):
            raise ValueError('has a line break in a chunk, but each is one line. Remove it, or use stream = "sse"')
        return self


class TableEntry(Strict):
    columns: Columns
    rows: list[Row] = []

    @model_validator(mode="after")
    def _rows_fit(self) -> Self:
        for name in {name for row in self.rows for name in row} - set(self.columns):
            raise ValueError(f'a row has the unknown column "{name}". {suggest(name, self.columns)}')
        return self


class AbortEntry(Strict):
    node: Text
    cause: list[Text] = []


class WalkEntry(Strict):
    within: list[Text]
    seed: str = ""
    budget: int | None = None
    includes: list[str] = []
    probe: str = "probe"


class CompileEntry(Strict):
    expect: Literal["accepted", "refused", "warned"]
    mentions: list[Text] = []


class TwinEntry(Strict):
    replace: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    rows: dict[str, list[Row]] = {}
    model: list[ModelEntry] | None = None
    alike: list[Annotated[str, _one_of("aspect", PINNABLE)]] = []
    relation: str = ""


def _as_list(value: Json) -> Json:
    return [value] if isinstance(value, str) else value


Texts = Annotated[list[Text], BeforeValidator(_as_list)]


class ExpectedCallEntry(Strict):
    tool: Text
    arguments: Arguments = {}


class ExpectEntry(Strict):
    outcome: Literal["completed", "failed"] | None = None
    result: JsonValue = None
    calls: list[ExpectedCallEntry] | None = None
    rows: dict[str, list[Row]] = {}
    model_calls: Annotated[int, Field(ge=0)] | None = None
    prompt_contains: Texts = []
    error_contains: Texts = []


class RequestEntry(Strict):
    args: Row = {}
    mode: Annotated[str, _one_of("mode", tuple(name for name in MODES if MODES[name].served))] = ""
    together: bool = False
    leaves: bool = False
    redeploy: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    times: Annotated[int, Field(ge=1, le=MOST_REPEATS)] = 1
    awaits: str = ""

    @model_validator(mode="after")
    def _deploys_between_rounds(self) -> Self:
        if self.redeploy and self.together:
            raise ValueError("has both redeploy and together, and which program the first would run is free. Keep one")
        if self.awaits and (self.together or self.leaves):
            raise ValueError("has awaits, which is for a request that is sent alone and waits for its reply. Keep one")
        return self


class SignatureEntry(Strict):
    clause: Annotated[str, _one_of("clause", tuple(CLAUSES))]
    kind: Text
    modes: list[Annotated[str, _one_of("mode", (*MODES, COMPILE))]] = []
    trigger: list[Text] | None = None
    reduced: bool = False


class FactsEntry(Strict):
    cognitive: bool | None = None
    returns: bool = False


class FrontMatter(Strict):
    format: Literal[1] = 1
    edition: Annotated[int, Field(ge=FIRST_EDITION, le=NEWEST_EDITION)] = FIRST_EDITION
    clause: Annotated[str, _one_of("clause", tuple(CERTIFIED_CLAUSES))] = ""
    about: str = ""
    basis: str = ""
    flow: str = ""
    args: Arguments = {}
    needs: list[Annotated[str, _one_of("capability", CAPABILITIES)]] = []
    fresh: bool = False
    keyless: bool = False
    plain: bool = False
    system_prompts: bool = False
    output: Annotated[str, Field(pattern=r"^[\w<>]*$")] = ""
    pins: list[Annotated[str, _one_of("aspect", PINNABLE)]] | None = None
    sql: str = ""
    tables: dict[Text, TableEntry] = {}
    model: list[ModelEntry] = []
    tools: list[ToolEntry] = []
    abort: AbortEntry | None = None
    walks: list[WalkEntry] = []
    compile: CompileEntry | None = None
    twin: TwinEntry | None = None
    expect: ExpectEntry | None = None
    facts: FactsEntry | None = None
    signature: SignatureEntry | None = None
    found_on: str = ""
    delivery: list[Annotated[str, _one_of("delivery", tuple(DELIVERIES))]] = []
    stretch: dict[Annotated[str, AfterValidator(_word)], Annotated[int, Field(ge=1, le=LONGEST)]] = {}
    requests: Annotated[list[RequestEntry], Field(max_length=MOST_REQUESTS)] = []
    endpoint: EndpointEntry | None = None
    golden: str | None = None
    """A golden as JSON text, for a case that has to stand alone."""

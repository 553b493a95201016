"""The names and types in a program, from the runtime's compiler or else from our parser."""

from collections.abc import Iterator
from typing import Final

from pydantic import BaseModel, ConfigDict, ValidationError

from conformance.language import ParseError, parse, tree
from conformance.model.values import Json
from conformance.programs.declarations import Declaration, declarations
from conformance.programs.draft import Draft
from conformance.programs.refusal import Refusal
from conformance.programs.wiring import OURS, Body

NODES: Final = frozenset(
    {
        *("step", "probe", "reason", "validate", "refine", "weave", "forge", "agent_call", "mandate_apply"),
        *("navigate", "drill", "trail", "use", "use_tool", "persist", "retrieve", "mutate", "purge", "remember"),
        *("recall", "let", "let_binding", "return", "break", "continue", "if", "conditional", "for", "for_in", "par"),
        *("parallel_block", "stream", "stream_block", "handle", "perform", "resume", "abort", "forward", "ingest"),
        *("focus", "associate", "aggregate", "explore", "grad", "compute_apply", "lambda_data_apply", "ots_apply"),
        *("shield_apply", "declassify", "emit", "publish", "discover", "mint", "rotate", "run", "hibernate", "quant"),
        *("yield", "warden"),
    }
)
"""The statements that we know to reach nothing but the model, the tools and the stores."""
_BLOCKS: Final = ("steps", "body", "then", "otherwise", "then_body", "else_body", "branches", "pix_ops")


class _Foreign(BaseModel):
    """A compiler says much more than we read, and newer ones will say more still."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    name: str


class Typed(_Foreign):
    type_name: str
    generic_param: str = ""


class Flow(_Foreign):
    parameters: list[Typed] = []
    steps: list[Json] = []


class Record(_Foreign):
    fields: list[Typed] = []
    range_min: float | None = None
    range_max: float | None = None


class Tool(_Foreign):
    provider: str = "http"
    runtime: str | None = None


class Column(_Foreign):
    col_type: str
    primary_key: bool = False
    unique: bool = False
    not_null: bool = False
    auto_increment: bool = False
    identity: bool = False
    default_value: Json = None


class Schema(_Foreign):
    name: str = ""
    columns: list[Column] = []


class Store(_Foreign):
    connection: str | None = None
    confidence_floor: float | None = None
    column_schema: Schema | None = None


class Outline(_Foreign):
    name: str = ""
    flows: list[Flow]
    types: list[Record] = []
    tools: list[Tool] = []
    axonstore_specs: list[Store] = []


def compiled(data: Json) -> Outline | None:
    """None where a compiler's description has another shape than axon-lang's."""
    try:
        return Outline.model_validate(data)
    except ValidationError:
        return None


def confirm(outline: Outline) -> None:
    """Refuse a rewritten program in which the runtime's own compiler still finds a way out."""
    hint = "Check a copy without it."
    for tool in outline.tools:
        if tool.provider not in ("http", "mcp") or ":" in (tool.runtime or ""):
            raise Refusal(f"As the runtime reads it, `tool {tool.name}` does not lead to our spy.", hint)
    for store in outline.axonstore_specs:
        if store.connection not in (None, "", OURS):
            raise Refusal(f"As the runtime reads it, `axonstore {store.name}` does not lead to our database.", hint)
    for flow in outline.flows:
        if unknown := sorted(set(_nodes(flow.steps)) - NODES):
            cause = f"`flow {flow.name}` has a `{unknown[0]}`, which we do not know, so it might reach a real service."
            raise Refusal(cause, hint)


def _nodes(block: Json) -> Iterator[str]:
    for item in block if isinstance(block, list) else ():
        if isinstance(item, dict):
            if "node_type" in item:
                yield str(item["node_type"])
            for key in _BLOCKS:
                yield from _nodes(item.get(key))
        else:
            yield from _nodes(item)


def parsed(source: str) -> Outline:
    """Our parser knows only a fragment of the language, so it is shown signatures and schemas alone."""
    draft = Draft(source)
    flows, types, tools, stores = [], [], [], []
    for declaration in declarations(draft):
        try:
            nodes = parse(_skeleton(draft, declaration)).declarations
        except ParseError as error:
            line = draft.line(declaration.span.start)
            raise Refusal(f"{declaration}: {error.message}.", "", line=line, blocker="not_compiled") from None
        match nodes:
            case [tree.Flow() as flow]:
                flows.append(Flow(name=flow.name, parameters=list(map(_typed, flow.parameters))))
            case [tree.Record() as record]:
                low, high = (float(end.text) for end in record.range) if record.range else (None, None)
                members = list(map(_typed, record.fields))
                types.append(Record(name=record.name, fields=members, range_min=low, range_max=high))
            case [tree.Store() as store]:
                floor = float(store.confidence_floor.text) if store.confidence_floor else None
                schema = Schema(columns=list(map(_column, store.schema)))
                stores.append(Store(name=store.name, confidence_floor=floor, column_schema=schema))
        if declaration.kind == "tool":
            tools.append(Tool(name=declaration.name))
    return Outline(flows=flows, types=types, tools=tools, axonstore_specs=stores)


def _skeleton(draft: Draft, declaration: Declaration) -> str:
    head = declaration.span.start + 2
    opening = draft.spelling(range(head - 2, draft.after(head) if draft.bare(head) == "(" else head))
    if declaration.kind == "flow":
        return f"{opening} {{ }}"
    if declaration.kind == "type":
        return f"{opening} {{ {draft.spelling(declaration.body)} }}"
    if declaration.kind == "axonstore":
        body = Body(draft, declaration, [])
        floor, schema = body.span("confidence_floor"), body.span("schema")
        kept = f"confidence_floor: {draft.spelling(floor)}" if floor else ""
        kept += f" schema {draft.spelling(schema)}" if schema and draft.bare(schema.start) == "{" else ""
        return f"{opening} {{ {kept} }}"
    return ""


def _typed(parameter: tree.Parameter) -> Typed:
    return Typed(name=parameter.name, type_name=parameter.type.name, generic_param=str(parameter.type.argument or ""))


def _column(column: tree.Column) -> Column:
    rules = dict.fromkeys(column.constraints, True)
    default = None if column.default is None else "given"
    return Column.model_validate({"name": column.name, "col_type": column.type, "default_value": default, **rules})

"""The declarations that the laws speak of, and those that frame a run. `syntax.py` explains the templates."""

from typing import Annotated

from conformance.language.constructs import particulars, shapes
from conformance.language.constructs.construct import Block, Declaration, Reach, construct
from conformance.language.values import (
    Atom,
    Column,
    Expression,
    Number,
    Parameter,
    Projection,
    Quota,
    Relation,
    Setting,
    Type,
)

_Name = Annotated[str, shapes.NAME]
_Settings = Annotated[tuple[Setting, ...], shapes.SETTINGS]


@construct("type <name> [<range>] [where <condition>] [identifier <identifier>] [compliance <compliance>] [<fields>]")
class Record(Declaration):
    name: _Name
    fields: Annotated[tuple[Parameter, ...], shapes.MEMBERS] = ()
    range: Annotated[tuple[Number, Number] | None, shapes.RANGE] = None
    condition: Annotated[Expression | None, shapes.EXPRESSION] = None
    identifier: Annotated[str | None, shapes.WORD] = None
    compliance: Annotated[tuple[str, ...], shapes.WORDS] = ()


@construct(
    "tool <name> "
    "{ provider runtime resource parameters output_type timeout effects cache shield max_results sandbox description }",
    reach=Reach.WIRED,
)
class Tool(Declaration):
    name: _Name
    provider: Annotated[str | None, shapes.WORD] = None
    runtime: Annotated[str | None, shapes.WORD] = None
    parameters: Annotated[tuple[Parameter, ...], shapes.PARAMETERS] = ()
    output_type: Annotated[Type | None, shapes.TYPE] = None
    resource: Annotated[str | None, shapes.MENTION] = None
    timeout: Annotated[str | None, shapes.WORD] = None
    effects: Annotated[tuple[str, ...], shapes.EFFECTS] = ()
    settings: _Settings = ()
    cache: Annotated[str | None, shapes.MENTION] = None
    shield: Annotated[str | None, shapes.MENTION] = None

    @property
    def streams(self) -> bool:
        return any(effect.startswith("stream") for effect in self.effects)


@construct(
    "axonstore <name> "
    "{ , backend connection resource confidence_floor capability schema class=secret_class on_breach isolation }",
    field_capabilities={"capability": "capability"},
    reach=Reach.WIRED,
)
class Store(Declaration):
    name: _Name
    backend: Annotated[str | None, shapes.WORD] = None
    connection: Annotated[str | None, shapes.TEXT] = None
    confidence_floor: Annotated[Number | None, shapes.NUMBER] = None
    capability: Annotated[str | None, shapes.TEXT] = None
    resource: Annotated[str | None, shapes.MENTION] = None
    schema: Annotated[tuple[Column, ...], particulars.COLUMNS] = ()
    settings: _Settings = ()
    secret_class: Annotated[str | None, shapes.WORD] = None


@construct("corpus <name> { , documents relations adaptive }")
class Corpus(Declaration):
    name: _Name
    documents: Annotated[tuple[str, ...], shapes.MENTIONS] = ()
    relations: Annotated[tuple[Relation, ...], particulars.RELATIONS] = ()
    adaptive: Annotated[bool | None, shapes.BOOLEAN] = None


@construct("corpus <name> from axonstore { , documents relations adaptive }")
class StoreCorpus(Declaration):
    """Its fields read `documents: S(id, title)` and `relations: E(from, to, type, weight)`."""

    name: _Name
    documents: Annotated[Projection | None, particulars.PROJECTION] = None
    relations: Annotated[Projection | None, particulars.PROJECTION] = None
    adaptive: Annotated[bool | None, shapes.BOOLEAN] = None


@construct("corpus <name> from mcp <source>", reach=Reach.OUTSIDE)
class McpCorpus(Declaration):
    name: _Name
    source: Annotated[tuple[Atom, ...], shapes.ATOMS] = ()


@construct(
    "persona <name> { domain tone confidence_threshold cite_sources refuse_if language description }", ambient=True
)
class Persona(Declaration):
    name: _Name
    settings: _Settings = ()


@construct(
    "anchor <name> { on_violation require reject enforce description confidence_floor unknown_response }", ambient=True
)
class Anchor(Declaration):
    name: _Name
    on_violation: Annotated[tuple[str, ...], particulars.ACTION] = ()
    settings: _Settings = ()


@construct("memory <name> { store backend retrieval decay }", reach=Reach.WIRED)
class Memory(Declaration):
    name: _Name
    settings: _Settings = ()


@construct("budget <name> { , rate=quotas max=quotas on_exhausted }", capability="budget", attaches_to="tool")
class Budget(Declaration):
    name: _Name
    quotas: Annotated[tuple[Quota, ...], shapes.QUOTAS] = ()
    on_exhausted: Annotated[str | None, shapes.WORD] = None


@construct(
    "resource <name> { , kind endpoint capacity lifetime certainty_floor }", capability="resource", reach=Reach.WIRED
)
class Resource(Declaration):
    name: _Name
    kind: Annotated[str | None, shapes.WORD] = None
    endpoint: Annotated[str | None, shapes.KEY] = None
    settings: _Settings = ()


@construct(
    "lease <name> { resource duration acquire on_expire }", capability="lease", attaches_to="resource", server_wide=True
)
class Lease(Declaration):
    name: _Name
    resource: Annotated[str | None, shapes.MENTION] = None
    duration: Annotated[str | None, shapes.WORD] = None
    acquire: Annotated[str | None, shapes.WORD] = None
    on_expire: Annotated[str | None, shapes.WORD] = None


@construct(
    "cache <name> { backend ttl key default apply_to_effects invalidate_on }",
    capability="cache",
    reach=Reach.WIRED,
    ambient=True,
)
class Cache(Declaration):
    name: _Name
    backend: Annotated[str | None, shapes.WORD] = None
    ttl: Annotated[str | None, shapes.WORD] = None
    key: Annotated[tuple[str, ...], shapes.WORDS] = ()
    default: Annotated[bool | None, shapes.BOOLEAN] = None
    apply_to_effects: Annotated[tuple[str, ...], shapes.WORDS] = ()
    invalidate_on: Annotated[tuple[str, ...], shapes.MENTIONS] = ()


@construct(
    "axonendpoint|axpoint <name> "
    "{ , method path execute body query output transport backend public requires shield compliance cors "
    "keepalive replay retries timeout }",
    attaches_to="flow",
    reach=Reach.SERVES,
)
class Endpoint(Declaration):
    """`transport` is as written: `json`, `sse`, `sse(openai)`."""

    name: _Name
    method: Annotated[str | None, shapes.WORD] = None
    path: Annotated[str | None, shapes.TEXT] = None
    execute: Annotated[str | None, shapes.MENTION] = None
    body: Annotated[Type | None, shapes.TYPE] = None
    query: Annotated[tuple[Parameter, ...], shapes.PARAMETERS] = ()
    output: Annotated[Type | None, shapes.TYPE] = None
    transport: Annotated[str | None, particulars.TRANSPORT] = None
    backend: Annotated[str | None, shapes.WORD] = None
    public: Annotated[bool | None, shapes.BOOLEAN] = None
    requires: Annotated[tuple[str, ...], shapes.KEYS] = ()
    settings: _Settings = ()
    shield: Annotated[str | None, shapes.MENTION] = None
    compliance: Annotated[tuple[str, ...], shapes.WORDS] = ()
    cors: Annotated[str | None, shapes.MENTION] = None


@construct(
    "cors <name> { , allow_origins allow_methods allow_headers expose_headers allow_credentials max_age }",
    capability="cors",
    reach=Reach.SERVES,
)
class Cors(Declaration):
    name: _Name
    allow_origins: Annotated[tuple[str, ...], shapes.TEXTS] = ()
    allow_methods: Annotated[tuple[str, ...], shapes.WORDS] = ()
    allow_headers: Annotated[tuple[str, ...], shapes.TEXTS] = ()
    expose_headers: Annotated[tuple[str, ...], shapes.TEXTS] = ()
    allow_credentials: Annotated[bool | None, shapes.BOOLEAN] = None
    max_age: Annotated[str | None, shapes.WORD] = None


@construct(
    "context <name> { memory language depth max_tokens temperature cite_sources now }",
    capability="context",
    field_capabilities={"now": "now"},
    ambient=True,
)
class Context(Declaration):
    name: _Name
    max_tokens: Annotated[int | None, shapes.INTEGER] = None
    temperature: Annotated[Number | None, shapes.NUMBER] = None
    now: Annotated[str | None, shapes.TEXT] = None
    settings: _Settings = ()


@construct(
    "run <flow> <arguments> any-order [as|with <persona>] [within <context>] [constrained_by <anchors>] [<settings>]",
    attaches_to="flow",
)
class Run(Declaration):
    flow: Annotated[str, shapes.MENTIONED_NAME]
    arguments: Annotated[tuple[Atom, ...], shapes.ATOMS] = ()
    persona: Annotated[str | None, shapes.MENTIONED_NAME] = None
    anchors: Annotated[tuple[str, ...], shapes.MENTIONED_NAMES] = ()
    settings: Annotated[tuple[Setting, ...], shapes.RUN_SETTINGS] = ()
    context: Annotated[str | None, shapes.MENTIONED_NAME] = None


@construct("flow <name> <parameters> [-> <returns>] <body>")
class Flow(Declaration):
    name: _Name
    parameters: Annotated[tuple[Parameter, ...], shapes.SIGNATURE] = ()
    returns: Annotated[Type | None, shapes.TYPE] = None
    body: Annotated[Block, shapes.BLOCK] = ()


@construct("know <declarations>", capability="know")
class Know(Declaration):
    """Declarations under one epistemic level. `Program.all` and `Program.find` see into it."""

    declarations: Annotated[tuple[Declaration, ...], shapes.DECLARATIONS] = ()


@construct("believe <declarations>", capability="know")
class Believe(Know):
    pass


@construct("speculate <declarations>", capability="know")
class Speculate(Know):
    pass


@construct("doubt <declarations>", capability="know")
class Doubt(Know):
    pass

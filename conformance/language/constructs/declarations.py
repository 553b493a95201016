"""The declarations that have a class in the tree. `syntax.py` explains the templates."""

from typing import Annotated

from conformance.language.constructs import shapes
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
    "tool <name> { provider runtime resource parameters output_type timeout effects max_results sandbox description }",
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


@construct(
    "axonstore <name> { , backend connection resource confidence_floor capability schema on_breach isolation }",
    reach=Reach.WIRED,
)
class Store(Declaration):
    name: _Name
    backend: Annotated[str | None, shapes.WORD] = None
    connection: Annotated[str | None, shapes.TEXT] = None
    confidence_floor: Annotated[Number | None, shapes.NUMBER] = None
    capability: Annotated[str | None, shapes.TEXT] = None
    resource: Annotated[str | None, shapes.MENTION] = None
    schema: Annotated[tuple[Column, ...], shapes.COLUMNS] = ()
    settings: _Settings = ()


@construct("corpus <name> { , documents relations adaptive }")
class Corpus(Declaration):
    name: _Name
    documents: Annotated[tuple[str, ...], shapes.MENTIONS] = ()
    relations: Annotated[tuple[Relation, ...], shapes.RELATIONS] = ()
    adaptive: Annotated[bool | None, shapes.BOOLEAN] = None


@construct("corpus <name> from axonstore { , documents relations adaptive }")
class StoreCorpus(Declaration):
    """Its fields read `documents: S(id, title)` and `relations: E(from, to, type, weight)`."""

    name: _Name
    documents: Annotated[Projection | None, shapes.PROJECTION] = None
    relations: Annotated[Projection | None, shapes.PROJECTION] = None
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
    on_violation: Annotated[tuple[str, ...], shapes.ACTION] = ()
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
    "axonendpoint|axpoint <name> "
    "{ , method path execute body query output transport backend public requires keepalive replay retries timeout }",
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
    transport: Annotated[str | None, shapes.TRANSPORT] = None
    backend: Annotated[str | None, shapes.WORD] = None
    public: Annotated[bool | None, shapes.BOOLEAN] = None
    requires: Annotated[tuple[str, ...], shapes.KEYS] = ()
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


@construct("know <declarations>")
class Know(Declaration):
    """Declarations under one epistemic level. `Program.all` and `Program.find` see into it."""

    declarations: Annotated[tuple[Declaration, ...], shapes.DECLARATIONS] = ()


@construct("believe <declarations>")
class Believe(Know):
    pass


@construct("speculate <declarations>")
class Speculate(Know):
    pass


@construct("doubt <declarations>")
class Doubt(Know):
    pass

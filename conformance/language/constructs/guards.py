"""The constructs that guard, stamp or transform a value, and those that handle credentials."""

from typing import Annotated

from conformance.language.constructs import particulars, shapes
from conformance.language.constructs.construct import (
    Block,
    Declaration,
    Effect,
    Reach,
    Runs,
    Statement,
    construct,
)
from conformance.language.constructs.statements import ALSO_IN_A_STEP
from conformance.language.values import (
    Atom,
    Reference,
    Setting,
    Type,
)

_Name = Annotated[str, shapes.NAME]
_Settings = Annotated[tuple[Setting, ...], shapes.SETTINGS]


@construct(
    "shield <name> { scan strategy on_breach severity sign quarantine max_retries confidence_threshold allow_tools "
    "deny_tools sandbox redact log deflect_message taint compliance declassifies suppress generalise }",
    capability="shield",
)
class Shield(Declaration):
    name: _Name
    scan: Annotated[tuple[str, ...], shapes.WORDS] = ()
    strategy: Annotated[str | None, shapes.WORD] = None
    on_breach: Annotated[str | None, shapes.WORD] = None
    allow_tools: Annotated[tuple[str, ...], shapes.MENTIONS] = ()
    deny_tools: Annotated[tuple[str, ...], shapes.MENTIONS] = ()
    settings: _Settings = ()


@construct(
    "shield <shield> [on <target>] [-> <output>]",
    places=ALSO_IN_A_STEP,
    capability="shield",
    compiled_as=("shield_apply",),
)
class ApplyShield(Statement):
    shield: Annotated[str, shapes.MENTION]
    target: Annotated[Atom | None, shapes.ATOM] = None
    output: Annotated[str | None, shapes.BINDING] = None


@construct("attest <name> { for=type basis residual by on }", capability="declassify", attaches_to="type")
class Attest(Declaration):
    name: _Name
    type: Annotated[str | None, shapes.MENTION] = None
    settings: _Settings = ()


@construct("declassify <category> from <source> -> <type> via <shield>", capability="declassify")
class Declassify(Statement):
    category: Annotated[str, shapes.WORD]
    source: Annotated[Reference, shapes.REFERENCE]
    type: Annotated[str, particulars.PLAIN_TYPE]
    shield: Annotated[str, shapes.MENTION]


@construct("lambda <name> { ontology certainty temporal_frame provenance derivation }", capability="lambda")
class Lambda(Declaration):
    name: _Name
    temporal_frame: Annotated[tuple[str, ...], particulars.PERIOD] = ()
    settings: _Settings = ()


@construct(
    "lambda <stamp> on <target> [-> <output>]",
    places=ALSO_IN_A_STEP,
    capability="lambda",
    compiled_as=("lambda_data_apply",),
)
class ApplyLambda(Statement):
    stamp: Annotated[str, shapes.MENTION]
    target: Annotated[Atom, shapes.ATOM]
    output: Annotated[str | None, shapes.BINDING] = None


@construct("ots <name> [<types>] { teleology homotopy_search loss_function }", capability="ots")
class Ots(Declaration):
    name: _Name
    types: Annotated[tuple[Type, ...], particulars.TYPE_ARGUMENTS] = ()
    settings: _Settings = ()


@construct(
    "ots <transform> [on <target>] [-> <output>]", places=ALSO_IN_A_STEP, capability="ots", compiled_as=("ots_apply",)
)
class ApplyOts(Statement):
    transform: Annotated[str, shapes.MENTION]
    target: Annotated[Atom | None, shapes.ATOM] = None
    output: Annotated[str | None, shapes.BINDING] = None


@construct("scope <name> { targets depth approver }", capability="warden", reach=Reach.WIRED, server_wide=True)
class Scope(Declaration):
    name: _Name
    targets: Annotated[tuple[str, ...], shapes.TEXTS] = ()
    depth: Annotated[str | None, shapes.WORD] = None
    approver: Annotated[str | None, particulars.APPROVER] = None


@construct(
    "warden ( <target> ) within <scope> <body>",
    runs=Runs.PERHAPS,
    binds="warden",
    provides=("warden",),
    capability="warden",
)
class Warden(Statement):
    target: Annotated[Atom, shapes.ATOM]
    scope: Annotated[str, shapes.MENTION]
    body: Annotated[Block, shapes.BLOCK] = ()


@construct("credential <name> { ttl grants }", capability="mint", server_wide=True)
class Credential(Declaration):
    name: _Name
    ttl: Annotated[str | None, shapes.WORD] = None
    grants: Annotated[tuple[str, ...], shapes.KEYS] = ()


@construct("mint <credential> as <output>", capability="mint")
class Mint(Statement):
    credential: Annotated[str, shapes.MENTION]
    output: Annotated[str, shapes.BINDING]


@construct("rotate <store> [where <where>] with <tool> as <output>", effect=Effect.TOOL, capability="rotate")
class Rotate(Statement):
    store: Annotated[str, shapes.MENTION]
    tool: Annotated[str, shapes.MENTION]
    output: Annotated[str, shapes.BINDING]
    where: Annotated[str | None, shapes.TEMPLATE] = None

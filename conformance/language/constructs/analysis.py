"""The constructs that compute a result with no model: dataspaces, document trees, formulas and simulations."""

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
    Aggregation,
    Atom,
    Expression,
    Parameter,
    Reference,
    Setting,
    Term,
    Type,
)

_Name = Annotated[str, shapes.NAME]
_Settings = Annotated[tuple[Setting, ...], shapes.SETTINGS]


@construct("dataspace <name> { column=columns }", capability="dataspace", server_wide=True)
class Dataspace(Declaration):
    name: _Name
    columns: Annotated[tuple[Parameter, ...], particulars.DATASPACE_COLUMNS] = ()


@construct("ingest <source> into <dataspace> [{ , format limits }]", effect=Effect.WRITE, capability="dataspace")
class Ingest(Statement):
    source: Annotated[Atom, shapes.ATOM]
    dataspace: Annotated[str, particulars.FILLED_DATASPACE]
    format: Annotated[str | None, shapes.WORD] = None
    limits: Annotated[tuple[Setting, ...], particulars.LIMITS] = ()


@construct("focus <dataspace> [{ , where select as=output }]", effect=Effect.READ, capability="dataspace")
class Focus(Statement):
    dataspace: Annotated[str, shapes.MENTION]
    where: Annotated[str | None, shapes.TEMPLATE] = None
    select: Annotated[tuple[str, ...], shapes.WORDS] = ()
    output: Annotated[str | None, shapes.BINDING] = None


@construct("associate <left> <right> [using <key>] [{ , as=output }]", effect=Effect.READ, capability="dataspace")
class Associate(Statement):
    left: Annotated[str, shapes.MENTION]
    right: Annotated[str, shapes.MENTION]
    key: Annotated[str | None, shapes.WORD] = None
    output: Annotated[str | None, shapes.BINDING] = None


@construct(
    "aggregate <dataspace> [{ , where group_by compute as=output alias=output }]",
    effect=Effect.READ,
    capability="dataspace",
)
class Aggregate(Statement):
    dataspace: Annotated[str, shapes.MENTION]
    where: Annotated[str | None, shapes.TEMPLATE] = None
    group_by: Annotated[tuple[str, ...], shapes.WORDS] = ()
    compute: Annotated[tuple[Aggregation, ...], particulars.AGGREGATIONS] = ()
    output: Annotated[str | None, shapes.BINDING] = None


@construct("explore <dataspace> [<limit>] [{ , as=output }]", effect=Effect.READ, capability="dataspace")
class Explore(Statement):
    dataspace: Annotated[str, shapes.MENTION]
    limit: Annotated[int | None, particulars.ROW_LIMIT] = None
    output: Annotated[str | None, shapes.BINDING] = None


@construct("pix <name> { source depth branching model }", capability="pix", reach=Reach.WIRED)
class Pix(Declaration):
    name: _Name
    source: Annotated[str | None, shapes.TEXT] = None
    settings: _Settings = ()


@construct(
    "drill <index> { , subtree query output as=output }",
    "drill <index> [into <subtree>] any-order [query : <query>] [as : <output>]",
    effect=Effect.READ,
    places=ALSO_IN_A_STEP,
    capability="pix",
)
class Drill(Statement):
    index: Annotated[str, shapes.MENTION]
    subtree: Annotated[str | None, shapes.TEXT] = None
    query: Annotated[str | None, shapes.TEMPLATE] = None
    output: Annotated[str | None, shapes.BINDING] = None


@construct("trail <walk>", places=ALSO_IN_A_STEP, capability="pix")
class Trail(Statement):
    walk: Annotated[str, particulars.WALK]


@construct("grad <target> wrt <variables> [as <output>]", capability="grad")
class Grad(Statement):
    target: Annotated[Reference, shapes.REFERENCE]
    variables: Annotated[tuple[Reference, ...], particulars.VARIABLES]
    output: Annotated[str | None, shapes.BINDING] = None


@construct(
    "compute <name> [<parameters>] [-> <returns>] <formula>",
    "compute <name> [<parameters>] [-> <returns>] { shield }",
    capability="compute",
)
class Compute(Declaration):
    name: _Name
    parameters: Annotated[tuple[Parameter, ...], shapes.SIGNATURE] = ()
    returns: Annotated[Type | None, shapes.TYPE] = None
    formula: Annotated[Expression | None, particulars.FORMULA] = None
    shield: Annotated[str | None, shapes.MENTION] = None


@construct("compute <compute> [on <arguments>] [-> <output>]", capability="compute", compiled_as=("compute_apply",))
class ApplyCompute(Statement):
    compute: Annotated[str, shapes.MENTION]
    arguments: Annotated[tuple[Atom, ...], shapes.ATOM_ROW] = ()
    output: Annotated[str | None, shapes.BINDING] = None


@construct("observable <name> { qubits term=terms }", capability="quant")
class Observable(Declaration):
    name: _Name
    qubits: Annotated[int | None, shapes.INTEGER] = None
    terms: Annotated[tuple[Term, ...], particulars.TERMS] = ()


@construct("quant [<settings>] <body>", runs=Runs.PERHAPS, binds="expectation", capability="quant")
class Quant(Statement):
    settings: Annotated[tuple[Setting, ...], particulars.QUANT_SETTINGS] = ()
    body: Annotated[Block, shapes.BLOCK] = ()


@construct("yield <value>", within="quant", binds="expectation", capability="quant")
class Yield(Statement):
    value: Annotated[Atom, shapes.ATOM]

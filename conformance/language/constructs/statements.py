"""The statements that the laws speak of, and calls of other flows. `syntax.py` explains the templates."""

from typing import Annotated

from conformance.language.constructs import particulars, shapes
from conformance.language.constructs.construct import Block, Effect, Jump, Place, Runs, Statement, construct
from conformance.language.values import (
    Argument,
    Assignment,
    Atom,
    Bool,
    Expression,
    Number,
    Reference,
    Scalar,
    Setting,
    Text,
    Type,
)

ALSO_IN_A_STEP = (Place.FLOW, Place.STEP)
STEP_FIELDS = "{ given apply ask output confidence_floor requires_context now navigate reason <forms> }"
STEP_CAPABILITIES = {
    "forms": "step_body",
    "now": "now",
    "requires_context": "requires_context",
    "navigate": "step_body",
    "reason": "reason",
}


@construct(
    f"step <name> [use <persona>] {STEP_FIELDS}",
    effect=Effect.MODEL,
    field_capabilities=STEP_CAPABILITIES,
)
class Step(Statement):
    """`forms` are the statements among its fields. Most run before its own call to the model."""

    name: Annotated[str, shapes.BOUND_NAME]
    ask: Annotated[str | None, shapes.TEMPLATE] = None
    apply: Annotated[str | None, shapes.MENTION] = None
    given: Annotated[Atom | None, shapes.ATOM] = None
    output: Annotated[Type | None, shapes.TYPE] = None
    persona: Annotated[str | None, shapes.MENTION] = None
    confidence_floor: Annotated[Number | None, shapes.NUMBER] = None
    forms: Annotated[Block, shapes.FORMS] = ()
    requires_context: Annotated[int | None, shapes.INTEGER] = None
    now: Annotated[str | None, shapes.TEXT] = None
    navigate: Annotated[str | None, particulars.ROUTE] = None
    reason: Annotated[str | None, shapes.TEMPLATE] = None


@construct("use <tool> <arguments>", "use <tool> [on <on>]", effect=Effect.TOOL, compiled_as=("use_tool",))
class Use(Statement):
    """`use T(k = v)`, or the legacy `use T on x` when `on` is set."""

    tool: Annotated[str, shapes.CALLED_TOOL]
    arguments: Annotated[tuple[Argument, ...], shapes.ARGUMENTS] = ()
    on: Annotated[Scalar | None, shapes.SCALAR] = None


@construct("use_tool <tool> [with <arguments>]", effect=Effect.TOOL, places=(Place.STEP,), capability="use_tool")
class UseTool(Use):
    """How `use` is spelt among the fields of a step."""

    arguments: Annotated[tuple[Argument, ...], particulars.KEYED_ARGUMENTS] = ()


@construct(
    "run <flow> <arguments> any-order [as|with <persona>] [within <context>] [constrained_by <anchors>] [<settings>]",
    capability="subflow",
)
class RunFlow(Statement):
    """An argument that is given by its position has an empty name."""

    flow: Annotated[str, shapes.MENTIONED_NAME]
    arguments: Annotated[tuple[Argument, ...], particulars.FLOW_ARGUMENTS] = ()
    persona: Annotated[str | None, shapes.MENTIONED_NAME] = None
    context: Annotated[str | None, shapes.MENTIONED_NAME] = None
    anchors: Annotated[tuple[str, ...], shapes.MENTIONED_NAMES] = ()
    settings: Annotated[tuple[Setting, ...], shapes.RUN_SETTINGS] = ()


@construct(
    "navigate <corpus> { , query from=seed budget where output as=output trail depth }",
    "navigate <corpus> any-order [query : <query>] [from : <seed>] [budget : <budget>] [where : <where>] "
    "[as : <output>] [trail : <trail>] [depth : <depth>]",
    effect=Effect.READ,
    places=ALSO_IN_A_STEP,
)
class Navigate(Statement):
    corpus: Annotated[str, shapes.MENTION]
    query: Annotated[str, shapes.TEMPLATE] = ""
    seed: Annotated[str | None, shapes.WORD] = None
    budget: Annotated[int | None, shapes.INTEGER] = None
    where: Annotated[str | None, shapes.TEMPLATE] = None
    output: Annotated[str | None, shapes.BINDING] = None
    trail: Annotated[bool | None, shapes.BOOLEAN] = None
    depth: Annotated[int | None, shapes.INTEGER] = None


@construct("persist [into] <store> [{ , *=values }]", effect=Effect.WRITE)
class Persist(Statement):
    store: Annotated[str, shapes.MENTION]
    values: Annotated[tuple[Assignment, ...], shapes.ASSIGNMENTS] = ()


@construct(
    "retrieve from? <store> [where <where>] [as <alias>] [{ , where order_by limit aggregate group_by as=alias }]",
    effect=Effect.READ,
    places=ALSO_IN_A_STEP,
)
class Retrieve(Statement):
    store: Annotated[str, shapes.MENTION]
    where: Annotated[str | None, shapes.TEMPLATE] = None
    alias: Annotated[str | None, shapes.BINDING] = None
    order_by: Annotated[str | None, shapes.TEXT] = None
    limit: Annotated[Scalar | None, shapes.SCALAR] = None
    aggregate: Annotated[str | None, shapes.TEXT] = None
    group_by: Annotated[str | None, shapes.TEXT] = None


@construct("mutate <store> [{ , where *=values }]", effect=Effect.WRITE)
class Mutate(Statement):
    store: Annotated[str, shapes.MENTIONED_NAME]
    where: Annotated[str | None, shapes.TEMPLATE] = None
    values: Annotated[tuple[Assignment, ...], shapes.ASSIGNMENTS] = ()


@construct("purge <store> [{ , where }]", effect=Effect.WRITE)
class Purge(Statement):
    store: Annotated[str, shapes.MENTIONED_NAME]
    where: Annotated[str | None, shapes.TEMPLATE] = None


@construct("remember <value> [in <memory>]", in_par=False)
class Remember(Statement):
    value: Annotated[Text | Number | Bool | Reference, shapes.REMEMBERED]
    memory: Annotated[str | None, shapes.MENTION] = None


@construct("recall <name> [from <memory>]")
class Recall(Statement):
    name: Annotated[str, shapes.BINDING]
    memory: Annotated[str | None, shapes.MENTION] = None


@construct("let <name> [: <type>] = <value>", compiled_as=("let_binding",))
class Let(Statement):
    name: Annotated[str, shapes.BINDING]
    value: Annotated[Expression, shapes.EXPRESSION]
    type: Annotated[Type | None, shapes.TYPE] = None


@construct("if <condition> <then> [else <otherwise>]", runs=Runs.ONE_OF, compiled_as=("conditional",))
class If(Statement):
    condition: Annotated[Expression, shapes.EXPRESSION]
    then: Annotated[Block, shapes.ARM] = ()
    otherwise: Annotated[Block, shapes.ELSE_ARM] = ()


@construct("for <variable> in <source> <body>", runs=Runs.REPEATEDLY, compiled_as=("for_in",))
class For(Statement):
    variable: Annotated[str, shapes.LOCAL_NAME]
    source: Annotated[Reference, shapes.REFERENCE]
    body: Annotated[Block, shapes.BLOCK] = ()


@construct("break", jump=Jump.LOOP)
class Break(Statement):
    pass


@construct("continue", jump=Jump.LOOP)
class Continue(Statement):
    pass


@construct("return <value>", jump=Jump.FLOW, in_par=False)
class Return(Statement):
    value: Annotated[Atom, shapes.RETURNED]


@construct("par <branches>", runs=Runs.CONCURRENTLY, places=ALSO_IN_A_STEP, compiled_as=("parallel_block",))
class Par(Statement):
    branches: Annotated[Block, shapes.BLOCK] = ()


@construct("hibernate until? <event> [<timeout>]", jump=Jump.FLOW, in_par=False, capability="hibernate")
class Hibernate(Statement):
    event: Annotated[str, shapes.MENTION]
    timeout: Annotated[str | None, shapes.DURATION] = None


StoreVerb = Persist | Retrieve | Mutate | Purge

"""The cognitive constructs beside `step`. A runtime words their requests itself, and may make any number."""

from typing import Annotated

from conformance.language.constructs import particulars, shapes
from conformance.language.constructs.construct import (
    Block,
    Declaration,
    Effect,
    Place,
    Runs,
    Statement,
    construct,
)
from conformance.language.constructs.statements import ALSO_IN_A_STEP
from conformance.language.values import (
    Atom,
    Number,
    Parameter,
    Retry,
    Setting,
    Type,
)

_Name = Annotated[str, shapes.NAME]
_Settings = Annotated[tuple[Setting, ...], shapes.SETTINGS]


@construct("probe <target> [<aspects>]", effect=Effect.MODEL, places=ALSO_IN_A_STEP, capability="probe")
class Probe(Statement):
    target: Annotated[Atom, shapes.ATOM]
    aspects: Annotated[tuple[str, ...], particulars.ASPECTS] = ()


@construct(
    "reason [<topic>] [{ given ask depth strategy chain_of_thought target }]",
    effect=Effect.MODEL,
    places=ALSO_IN_A_STEP,
    binds="Reason",
    capability="reason",
)
class Reason(Statement):
    topic: Annotated[str | None, particulars.TOPIC] = None
    given: Annotated[Atom | None, shapes.ATOM] = None
    ask: Annotated[str | None, shapes.TEMPLATE] = None
    depth: Annotated[int | None, shapes.INTEGER] = None
    settings: _Settings = ()


@construct(
    "validate <target> [against : <schema>] [<retry>]",
    effect=Effect.MODEL,
    places=ALSO_IN_A_STEP,
    capability="validate",
)
class Validate(Statement):
    target: Annotated[Atom, shapes.ATOM]
    schema: Annotated[str | None, shapes.MENTION] = None
    retry: Annotated[Retry | None, particulars.RETRY] = None


@construct("refine <target>", effect=Effect.MODEL, capability="refine")
class Refine(Statement):
    target: Annotated[Atom, shapes.ATOM]


@construct(
    "weave { sources target format priority style include }",
    "weave <sources> [into <target>] { target format priority style include }",
    "weave <sources> [into <target>] any-order [format : <format>] [priority : <priority>] [style : <style>] "
    "[include : <include>]",
    effect=Effect.MODEL,
    places=ALSO_IN_A_STEP,
    capability="weave",
)
class Weave(Statement):
    sources: Annotated[tuple[Atom, ...], shapes.ATOM_LIST] = ()
    target: Annotated[str | None, shapes.BINDING] = None
    format: Annotated[str | None, shapes.WORD] = None
    priority: Annotated[tuple[str, ...], shapes.KEYS] = ()
    style: Annotated[str | None, shapes.WORD] = None
    include: Annotated[tuple[str, ...], shapes.WORDS] = ()


@construct(
    "forge <name> ( seed : <seed> ) -> <type> { , mode novelty depth branches constraints }",
    effect=Effect.MODEL,
    capability="forge",
)
class Forge(Statement):
    name: Annotated[str, shapes.BOUND_NAME]
    seed: Annotated[str, shapes.TEMPLATE]
    type: Annotated[Type, shapes.TYPE]
    mode: Annotated[str | None, shapes.WORD] = None
    novelty: Annotated[Number | None, shapes.NUMBER] = None
    depth: Annotated[int | None, shapes.INTEGER] = None
    branches: Annotated[int | None, shapes.INTEGER] = None
    constraints: Annotated[str | None, shapes.MENTION] = None


@construct(
    "agent <name> [<parameters>] [-> <signature_type>] "
    "{ goal tools memory strategy on_stuck shield max_iterations max_tokens max_time max_cost return=returns <steps> }",
    runs=Runs.ON_DEMAND,
    provides=("input",),
    capability="agent",
)
class Agent(Declaration):
    """`steps` are those of the strategy `custom`."""

    name: _Name
    goal: Annotated[str | None, shapes.TEXT] = None
    tools: Annotated[tuple[str, ...], shapes.MENTIONS] = ()
    strategy: Annotated[str | None, shapes.WORD] = None
    max_iterations: Annotated[int | None, shapes.INTEGER] = None
    on_stuck: Annotated[str | None, shapes.WORD] = None
    memory: Annotated[str | None, shapes.MENTION] = None
    shield: Annotated[str | None, shapes.MENTION] = None
    max_tokens: Annotated[int | None, shapes.INTEGER] = None
    max_time: Annotated[str | None, shapes.WORD] = None
    max_cost: Annotated[Number | None, shapes.NUMBER] = None
    returns: Annotated[Type | None, shapes.TYPE] = None
    steps: Annotated[Block, shapes.STATEMENTS_AMONG_FIELDS] = ()
    parameters: Annotated[tuple[Parameter, ...], shapes.SIGNATURE] = ()
    signature_type: Annotated[Type | None, shapes.TYPE] = None


@construct(
    "<agent> <arguments>",
    called="agent",
    effect=Effect.MODEL,
    places=(Place.STEP,),
    capability="agent",
    compiled_as=("agent_call",),
)
class CallAgent(Statement):
    agent: Annotated[str, particulars.CALLED_AGENT]
    arguments: Annotated[tuple[Atom, ...], shapes.ATOMS] = ()


@construct("mandate <name> { constraint max_steps on_violation kp ki kd tolerance }", capability="mandate")
class Mandate(Declaration):
    name: _Name
    constraint: Annotated[str | None, shapes.TEXT] = None
    max_steps: Annotated[int | None, shapes.INTEGER] = None
    on_violation: Annotated[str | None, shapes.WORD] = None
    settings: _Settings = ()


@construct(
    "mandate <mandate> [on <target>] [-> <output>]",
    effect=Effect.MODEL,
    places=ALSO_IN_A_STEP,
    capability="mandate",
    compiled_as=("mandate_apply",),
)
class ApplyMandate(Statement):
    mandate: Annotated[str, shapes.MENTION]
    target: Annotated[Atom | None, shapes.ATOM] = None
    output: Annotated[str | None, shapes.BINDING] = None

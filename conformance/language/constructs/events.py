"""What runs when something happens: effects and their handlers, streams, channels and daemons."""

from typing import Annotated

from conformance.language.constructs import particulars, shapes
from conformance.language.constructs.construct import (
    Block,
    Declaration,
    Effect,
    Jump,
    Place,
    Reach,
    Runs,
    Statement,
    construct,
)
from conformance.language.constructs.statements import ALSO_IN_A_STEP, STEP_CAPABILITIES, STEP_FIELDS, Step
from conformance.language.values import (
    STREAM_EVENTS,
    Atom,
    Operation,
    Parameter,
    Reference,
    Scalar,
    Setting,
    Type,
)

_Name = Annotated[str, shapes.NAME]
_Settings = Annotated[tuple[Setting, ...], shapes.SETTINGS]


# A `perform` names the operation alone, so nothing need mention the effect.
@construct("effect <name> <operations>", capability="effect", ambient=True)
class EffectSignature(Declaration):
    name: _Name
    operations: Annotated[tuple[Operation, ...], particulars.OPERATIONS] = ()


@construct("handle <effects> <handlers> in <body>", runs=Runs.PERHAPS, capability="effect")
class Handle(Statement):
    effects: Annotated[tuple[str, ...], shapes.MENTION_ROW]
    handlers: Annotated[Block, shapes.HANDLERS] = ()
    body: Annotated[Block, shapes.BLOCK] = ()


@construct(
    "<operation> <parameters> -> <body>",
    called="handler",
    places=(Place.HANDLE,),
    runs=Runs.ON_DEMAND,
    capability="effect",
)
class Handler(Statement):
    """One clause of a `handle`."""

    operation: Annotated[str, particulars.HANDLED_OPERATION]
    parameters: Annotated[tuple[str, ...], shapes.LOCAL_NAMES] = ()
    body: Annotated[Block, shapes.BLOCK] = ()


@construct("perform [<effect> .] <operation> <arguments>", places=ALSO_IN_A_STEP, after_reply=True, capability="effect")
class Perform(Statement):
    operation: Annotated[str, shapes.WORD]
    arguments: Annotated[tuple[Atom, ...], shapes.ATOMS] = ()
    effect: Annotated[str | None, particulars.QUALIFYING_EFFECT] = None


@construct("resume ( [<value>] )", jump=Jump.HANDLER, capability="effect")
class Resume(Statement):
    value: Annotated[Atom | None, particulars.OPTIONAL_ATOM] = None


@construct("abort ( [<value>] )", jump=Jump.HANDLER, capability="effect")
class Abort(Statement):
    value: Annotated[Atom | None, particulars.OPTIONAL_ATOM] = None


@construct("forward [<effect> .] <operation> <arguments>", jump=Jump.HANDLER, capability="effect")
class Forward(Statement):
    operation: Annotated[str, shapes.WORD]
    arguments: Annotated[tuple[Atom, ...], shapes.ATOMS] = ()
    effect: Annotated[str | None, particulars.QUALIFYING_EFFECT] = None


@construct(
    "stream <body>",
    runs=Runs.PERHAPS,
    places=ALSO_IN_A_STEP,
    after_reply=True,
    capability="stream",
    compiled_as=("stream_block",),
)
class Stream(Statement):
    body: Annotated[Block, shapes.BLOCK] = ()


@construct(
    "stream [<chunk_type>] <arms>",
    runs=Runs.PERHAPS,
    places=ALSO_IN_A_STEP,
    after_reply=True,
    provides=tuple(STREAM_EVENTS.values()),
    capability="stream_arms",
)
class StreamWithArms(Statement):
    """Its source is the reply of the step that holds it, or the streaming tool that the step applies."""

    arms: Annotated[Block, shapes.STREAM_ARMS] = ()
    chunk_type: Annotated[Type | None, particulars.CHUNK_TYPE] = None


@construct(
    f"<name> : {STEP_FIELDS}",
    called="arm",
    places=(Place.STREAM,),
    effect=Effect.MODEL,
    runs=Runs.ON_DEMAND,
    capability="stream_arms",
    field_capabilities=STEP_CAPABILITIES,
)
class StreamArm(Step):
    """A step whose name is `on_chunk`, `on_complete` or `on_error`."""

    name: Annotated[str, particulars.STREAM_EVENT]


@construct("channel <name> { message qos lifetime persistence shield }", capability="channel", server_wide=True)
class Channel(Declaration):
    name: _Name
    message: Annotated[Type | None, shapes.TYPE] = None
    qos: Annotated[str | None, shapes.WORD] = None
    lifetime: Annotated[str | None, shapes.WORD] = None
    persistence: Annotated[str | None, shapes.WORD] = None
    shield: Annotated[str | None, shapes.MENTION] = None


@construct("emit <channel> ( <value> )", effect=Effect.WRITE, capability="channel")
class Emit(Statement):
    channel: Annotated[str, shapes.MENTION]
    value: Annotated[Reference, shapes.REFERENCE]


@construct("publish <channel> within <shield>", effect=Effect.WRITE, capability="publish", attaches_to="channel")
class Publish(Statement):
    channel: Annotated[str, shapes.MENTION]
    shield: Annotated[str, shapes.MENTION]


@construct("discover <channel> as <alias>", effect=Effect.READ, capability="publish")
class Discover(Statement):
    channel: Annotated[str, shapes.MENTION]
    alias: Annotated[str, shapes.BINDING]


@construct(
    "listen <source> [as <alias>] [<body>]",
    effect=Effect.READ,
    runs=Runs.PERHAPS,
    provides=("event",),
    capability="listen",
    reach=Reach.SERVES,
)
class Listen(Statement):
    """The source is a channel as a `Word`, or a topic as a `Text`."""

    source: Annotated[Scalar, particulars.EVENT_SOURCE]
    alias: Annotated[str | None, shapes.LOCAL_NAME] = None
    body: Annotated[Block, shapes.BLOCK] = ()


@construct(
    "daemon <name> [<parameters>] [-> <returns>] "
    "{ goal tools memory shield window requires strategy on_stuck max_tokens max_time max_cost <listeners> }",
    runs=Runs.ON_DEMAND,
    capability="daemon",
    reach=Reach.SERVES,
    ambient=True,
    acts_alone=True,
)
class Daemon(Declaration):
    name: _Name
    listeners: Annotated[Block, shapes.STATEMENTS_AMONG_FIELDS] = ()
    tools: Annotated[tuple[str, ...], shapes.MENTIONS] = ()
    memory: Annotated[str | None, shapes.MENTION] = None
    shield: Annotated[str | None, shapes.MENTION] = None
    window: Annotated[str | None, shapes.MENTION] = None
    requires: Annotated[tuple[str, ...], shapes.KEYS] = ()
    settings: _Settings = ()
    parameters: Annotated[tuple[Parameter, ...], shapes.SIGNATURE] = ()
    returns: Annotated[Type | None, shapes.TYPE] = None


@construct("daemon <daemon>", capability="daemon", reach=Reach.OUTSIDE)
class StartDaemon(Statement):
    daemon: Annotated[str, particulars.STARTED_DAEMON]

"""What can be declared of a construct, and the decorator that declares one.

    @construct("hibernate until? <event> [<timeout>]", jump=Jump.FLOW, capability="hibernate")
    class Hibernate(Statement):
        event: Annotated[str, WORD]
        timeout: Annotated[str | None, DURATION] = None

That makes a frozen dataclass, which is then parsed, printed, walked and scoped with no further code.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields, replace
from enum import Enum, auto
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Final, TypedDict, TypeVar, Unpack, dataclass_transform

from conformance.language.constructs.places import Place as Place
from conformance.language.constructs.shapes import Shape
from conformance.language.constructs.syntax import NO_KEYWORD, Syntax, compile_template, keywords_of
from conformance.language.errors import ParseError
from conformance.language.lexer import tokens


class Effect(Enum):
    """What a statement does itself, apart from the statements that it holds."""

    NONE = auto()
    MODEL = auto()
    """It is cognitive."""
    TOOL = auto()
    READ = auto()
    """It reads the store, corpus, dataspace or channel that it mentions."""
    WRITE = auto()
    """It writes to the store, dataspace or channel that it mentions."""
    UNKNOWN = auto()


class Runs(Enum):
    """How a statement runs its blocks."""

    ONCE = auto()
    ONE_OF = auto()
    PERHAPS = auto()
    """Once, as its page has it. No law says so, and a `handle` may leave its block early."""
    ON_DEMAND = auto()
    """Any number of times, from wherever something calls for it."""
    REPEATEDLY = auto()
    CONCURRENTLY = auto()
    """Each statement of the block is a branch, and keeps its bindings to itself."""
    UNKNOWN = auto()


class Jump(Enum):
    """What a statement leaves, so that the statements after it do not run."""

    NONE = auto()
    LOOP = auto()
    HANDLER = auto()
    FLOW = auto()


class Reach(Enum):
    """What a construct can reach outside the runtime, which decides what `check` does with it."""

    OURS = auto()
    """At most the model, the tools and the stores. It is kept."""
    WIRED = auto()
    """Its fields may name a service. They are pointed at ours."""
    SERVES = auto()
    """It serves, listens or supervises. It is left out."""
    OUTSIDE = auto()
    """Something for which we have no stand-in, or we do not know what. It is refused."""


@dataclass(frozen=True)
class Construct:
    keyword: str
    """The word that it begins with. One that begins with a name of the author's has the word that we call it by."""
    places: tuple[Place, ...] = ()
    node: type[Node] | None = None
    """None for a construct that is known by its keyword alone. It is read as an `Opaque` node."""
    syntaxes: tuple[Syntax, ...] = ()
    """Each way to write it. The first that fits is the one that is read or printed."""
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    effect: Effect = Effect.NONE
    runs: Runs = Runs.ONCE
    jump: Jump = Jump.NONE
    in_par: bool = True
    """Whether it means the same in a branch of `par` on every runtime."""
    within: str = ""
    """The keyword of the statement inside which it has to stand."""
    after_reply: bool = False
    """Whether, among the fields of a step, it runs after the step's own request."""
    binds: str = ""
    """The name that it binds where the program gives none."""
    provides: tuple[str, ...] = ()
    """The names that the statements inside it can read, though the program does not give them."""
    capability: str = ""
    """What a runner has to declare before it is held to this construct."""
    field_capabilities: Mapping[str, str] = field(default_factory=dict)
    """By attribute, what a runner has to declare as well where that attribute is set."""
    attaches_to: str = ""
    """The keyword of the declarations that it bears on by mentioning them, as a `budget` does on a `tool`."""
    ambient: bool = False
    """Whether it may bear on a flow that never mentions it."""
    acts_alone: bool = False
    """Whether it may make requests, or bring in what does, with no statement of the flow asking for it."""
    reach: Reach = Reach.OURS
    danger: str = ""
    """What it does that reaches outside, in words that follow its name."""
    server_wide: bool = False
    """Whether a running server shares its state between all programs."""
    compiled_as: tuple[str, ...] = ()
    """What compilers call a statement in their output, beside its keyword."""

    @cached_property
    def block_shapes(self) -> dict[str, Shape]:
        """The attributes that hold statements."""
        return {name: shape for name, shape in self.shapes.items() if shape.holds not in (None, Place.PROGRAM)}


class Traits(TypedDict, total=False):
    """The attributes of `Construct` that a declaration states itself."""

    places: tuple[Place, ...]
    effect: Effect
    runs: Runs
    jump: Jump
    in_par: bool
    within: str
    after_reply: bool
    binds: str
    provides: tuple[str, ...]
    capability: str
    field_capabilities: Mapping[str, str]
    attaches_to: str
    ambient: bool
    acts_alone: bool
    reach: Reach
    danger: str
    server_wide: bool
    compiled_as: tuple[str, ...]


CONSTRUCTS: Final[dict[Place, dict[str, list[Construct]]]] = {place: {} for place in Place}
"""For each place and keyword, the constructs that begin so."""


N = TypeVar("N", bound="Node")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def _node_class(node: type[N]) -> type[N]:
    """A dataclass that leaves its methods to `Node`. To generate them for each would slow every command's start."""
    node = dataclass(init=False, eq=False, repr=False)(node)
    node._POSITIONAL = tuple(each.name for each in fields(node) if not each.kw_only)
    node._DEFAULTS = {each.name: each.default for each in fields(node) if each.default is not MISSING}
    node._ATTRIBUTES = frozenset(each.name for each in fields(node))
    node._COMPARED = attrgetter(*(each.name for each in fields(node) if each.compare))
    return node


@_node_class
class Node:
    """A frozen value, which is equal to another wherever the two stand in the source."""

    CONSTRUCT: ClassVar[Construct]
    _POSITIONAL: ClassVar[tuple[str, ...]]
    _DEFAULTS: ClassVar[dict[str, object]]
    _ATTRIBUTES: ClassVar[frozenset[str]]
    _COMPARED: ClassVar[Callable[[Node], object]]

    line: int = field(default=0, compare=False, repr=False, kw_only=True)
    unknown: tuple[Opaque, ...] = field(default=(), repr=False, kw_only=True)
    """The fields that the parser could not read."""
    written_order: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    """The attribute of each field, as they stood. Kept only beside unknown text, whose meaning may depend on it."""

    if not TYPE_CHECKING:
        # A type checker is to see each construct's own signature.

        def __init__(self, *values: object, **named: object) -> None:
            given = dict(zip(self._POSITIONAL, values, strict=False), **named)
            vars(self).update(self._DEFAULTS, **given)
            if len(given) < len(values) + len(named) or vars(self).keys() != self._ATTRIBUTES:
                raise TypeError(f"{type(self).__name__} takes {', '.join(self._POSITIONAL)}, each once")

        def __setattr__(self, name: str, value: object) -> None:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")

    @cached_property
    def construct(self) -> Construct:
        return self.CONSTRUCT

    def __eq__(self, other: object) -> bool:
        compared = type(self)._COMPARED
        return type(other) is type(self) and compared(self) == compared(other)

    def __hash__(self) -> int:
        return hash(type(self)._COMPARED(self))

    def __repr__(self) -> str:
        shown = [f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr]
        return f"{type(self).__name__}({', '.join(shown)})"


class Statement(Node):
    """What stands in a flow, or among the fields of a step."""


class Declaration(Node):
    """What stands at the top level of a program."""


Block = tuple[Statement, ...]


@_node_class
class Opaque(Statement, Declaration):
    """A declaration, statement, step-body form or field that the parser does not know. It prints back as it stood."""

    CONSTRUCT = Construct("", effect=Effect.UNKNOWN, runs=Runs.UNKNOWN, ambient=True, reach=Reach.OUTSIDE)

    keyword: str
    """Its first word."""
    place: Place
    pieces: tuple[str, ...]
    """Its text without comments: before, between and after the blocks."""
    inner: tuple[Block, ...] = ()
    """The braces in it that hold statements."""
    name: str = ""
    """The word after the keyword, which for a declaration is its name."""
    error: ParseError | None = field(default=None, compare=False, repr=False)
    """What the parser would have said, had it not been tolerant."""

    @cached_property
    def construct(self) -> Construct:
        """What its keyword tells. How it runs is unknown even where the keyword is one that we read."""
        known = CONSTRUCTS[self.place].get(self.keyword)
        if not known:
            return replace(self.CONSTRUCT, keyword=self.keyword)
        return replace(known[0], shapes={}, effect=Effect.UNKNOWN, runs=Runs.UNKNOWN, jump=Jump.NONE)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Every word and string in its own text, which is all that it can refer to."""
        found = tokens(" ".join(self.pieces))
        return tuple(token.text for token in found if token.kind in ("name", "keyword", "string"))


@dataclass_transform(frozen_default=True)
def construct(*templates: str, called: str = "", **traits: Unpack[Traits]) -> Callable[[type[N]], type[N]]:
    """Declare a statement or a declaration. Give several templates where it has several spellings.

    One that begins with no keyword has to say what it is `called`.
    """

    def declare(node: type[N]) -> type[N]:
        # Without one, `dataclass` would take its time to make up a docstring.
        node.__doc__ = node.__doc__ or templates[0]
        node = _node_class(node)
        shapes = _shapes_of(node)
        traits.setdefault("places", (Place.FLOW,) if issubclass(node, Statement) else (Place.PROGRAM,))
        syntaxes = tuple(compile_template(template, shapes) for template in templates)
        keywords = keywords_of(templates[0])
        if (keywords[0] == NO_KEYWORD) != bool(called):
            raise ValueError(f"{node.__name__} needs either a keyword or `called`.")
        node.CONSTRUCT = Construct(called or keywords[0], node=node, syntaxes=syntaxes, shapes=shapes, **traits)
        for keyword in keywords:
            _register(keyword, node.CONSTRUCT)
        return node

    return declare


def keywords(words: str, **traits: Unpack[Traits]) -> None:
    """Declare constructs of which we know the keyword and the traits, but not the syntax."""
    for keyword in words.split():
        _register(keyword, Construct(keyword, **traits))


def _register(keyword: str, declared: Construct) -> None:
    for place in declared.places:
        alike = CONSTRUCTS[place].setdefault(keyword, [])
        if alike and not (alike[0].node and declared.node):
            raise ValueError(f"`{keyword}` is declared twice. Remove it from unread.py.")
        alike.append(declared)


def _shapes_of(node: type[Any]) -> dict[str, Shape]:
    shapes = {}
    for attribute in fields(node):
        for annotation in getattr(attribute.type, "__metadata__", ()):
            shapes[attribute.name] = annotation
    return shapes

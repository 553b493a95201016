"""The shapes of value that a construct can hold: how each is read and written, and what it says about names.

A construct gives each attribute a shape, as in `store: Annotated[str, MENTION]`. From the shapes alone follow the
expressions that a node evaluates, the name that it binds and the declarations that it mentions.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any, Final

from conformance.language import values
from conformance.language.constructs.places import Place
from conformance.language.cursor import Cursor
from conformance.language.lexer import is_word, quote
from conformance.language.spelling import render_expression, render_list, render_word


class Reader(Cursor, ABC):
    """A cursor that can also read the nodes that one construct holds. The parser is the only one."""

    @abstractmethod
    def block(self) -> tuple[Any, ...]:
        """Statements in braces."""

    @abstractmethod
    def arm(self) -> tuple[Any, ...]:
        """A block, or `->` and one statement."""

    @abstractmethod
    def nodes(self, place: Place) -> tuple[Any, ...]:
        """The constructs of another place, in braces."""


def _nothing(value: Any) -> tuple[()]:
    return ()


def _itself(value: Any) -> tuple[Any]:
    return (value,)


@dataclass(frozen=True)
class Shape:
    read: Callable[[Reader], Any]
    write: Callable[[Any], str] = str
    expressions: Callable[[Any], Iterable[values.Expression]] = _nothing
    """What is evaluated when the node runs."""
    mentions: Callable[[Any], Iterable[str]] = _nothing
    binds: Callable[[Any], str] | None = None
    """The name that the statements after the node can read."""
    provides: Callable[[Any], Iterable[str]] = _nothing
    """The names that only the statements inside the node can read."""
    holds: Place | None = None
    """The place of the nodes inside it, which the printer lays out."""
    among_fields: bool = False
    """Whether those nodes stand among the fields, as the forms of a step do."""
    begins: Callable[[Cursor], bool] | None = None
    """Whether one stands here. Needed where the value is optional and no keyword announces it."""
    entry: bool = False
    """Whether this is a whole `key: value`, of which a node collects any number in a tuple."""
    glued: bool = False
    """Whether it is written with no space before it."""
    colon: bool = True
    """Whether a colon parts it from its key."""


def at_any(*texts: str) -> Callable[[Cursor], bool]:
    return methodcaller("at", *texts)


def list_of(item: Shape, brackets: str = "[]", *, commas: bool = True) -> Shape:
    def read(reader: Reader) -> tuple[Any, ...]:
        return reader.listed(brackets, lambda: item.read(reader), commas=commas)

    def write(items: tuple[Any, ...]) -> str:
        if brackets == "{}":
            return "{ " + ", ".join(map(item.write, items)) + " }"
        return render_list(map(item.write, items), brackets)

    def expressions(items: tuple[Any, ...]) -> Iterator[values.Expression]:
        for each in items:
            yield from item.expressions(each)

    def mentions(items: tuple[Any, ...]) -> Iterator[str]:
        for each in items:
            yield from item.mentions(each)

    def provides(items: tuple[Any, ...]) -> Iterator[str]:
        for each in items:
            yield from item.provides(each)

    begins = at_any(brackets[0])
    return Shape(read, write, expressions, mentions, provides=provides, begins=begins, glued=brackets == "()")


def row_of(item: Shape) -> Shape:
    """One or more, with commas between them and no brackets."""

    def read(reader: Reader) -> tuple[Any, ...]:
        items = [item.read(reader)]
        while reader.accept(","):
            items.append(item.read(reader))
        return tuple(items)

    return replace(list_of(item), read=read, write=lambda items: ", ".join(map(item.write, items)), begins=None)


# Words and names.

WORD: Final = Shape(Cursor.word, render_word)
WORDS: Final = list_of(WORD)
NAME: Final = Shape(Cursor.name)
TEXT: Final = Shape(Cursor.word, quote)
TEXTS: Final = list_of(TEXT)
MENTION: Final = replace(WORD, mentions=_itself)
MENTIONS: Final = list_of(MENTION)
MENTION_ROW: Final = row_of(MENTION)
MENTIONED_NAME: Final = replace(NAME, mentions=_itself)
"""A mention that cannot be a reserved word or a string."""
MENTIONED_NAMES: Final = list_of(MENTIONED_NAME)
CALLED_TOOL: Final = replace(MENTION, binds=lambda tool: f"{tool}_result")
BINDING: Final = replace(WORD, binds=str)
BOUND_NAME: Final = replace(NAME, binds=str)
LOCAL_NAME: Final = replace(NAME, provides=_itself)
LOCAL_NAMES: Final = list_of(LOCAL_NAME, "()")


def _joined(separators: str, printed: str) -> Shape:
    """Words with separators between them, such as `db.main`."""

    def write(text: str) -> str:
        plain = all(map(is_word, re.split(f"[{printed}]", text)))
        return text if plain else quote(text)

    return Shape(methodcaller("dotted", separators), write)


KEY: Final = _joined(".-", printed=".")
KEYS: Final = list_of(KEY)
EFFECTS: Final = list_of(_joined(":.", printed=":."), "<>")

# Literals and expressions.


def _scalar_as_expression(value: values.Scalar) -> tuple[values.Expression]:
    if isinstance(value, values.Word):
        return (values.Text(value.value),)
    return (value,)


def _read_returned(cursor: Cursor) -> values.Atom:
    value = cursor.atom()
    if cursor.at(*values.PRECEDENCE, "[", "."):
        raise cursor.unsupported("an expression after `return` (bind it with `let` first)")
    return value


def _read_remembered(cursor: Cursor) -> values.Atom:
    return cursor.literal() or values.Reference(cursor.word())


INTEGER: Final = Shape(Cursor.integer)
NUMBER: Final = Shape(Cursor.number, render_expression)
BOOLEAN: Final = Shape(Cursor.boolean, lambda value: str(value).lower())
DURATION: Final = replace(WORD, begins=lambda cursor: cursor.peek().kind == "duration")
TEMPLATE: Final = replace(TEXT, expressions=lambda text: (values.Text(text),) if text else ())
"""Text in which `${name}` is filled in."""
SCALAR: Final = Shape(Cursor.scalar, render_expression, _scalar_as_expression)
EXPRESSION: Final = Shape(Cursor.expression, render_expression, _itself)
ATOM: Final = replace(EXPRESSION, read=Cursor.atom)
ATOMS: Final = list_of(ATOM, "()")
ATOM_LIST: Final = list_of(ATOM)
ATOM_ROW: Final = row_of(ATOM)
REFERENCE: Final = replace(EXPRESSION, read=Cursor.reference)
RETURNED: Final = replace(EXPRESSION, read=_read_returned)
REMEMBERED: Final = replace(EXPRESSION, read=_read_remembered)


def _read_argument(cursor: Cursor) -> values.Argument:
    name = cursor.word()
    cursor.expect("=")
    return values.Argument(name, cursor.atom())


def _write_argument(argument: values.Argument) -> str:
    return f"{render_word(argument.name)} = {render_expression(argument.value)}"


ARGUMENT: Final = Shape(_read_argument, _write_argument, lambda argument: (argument.value,))
ARGUMENTS: Final = list_of(ARGUMENT, "()")

# Types.


def _type_names(kind: values.Type | None) -> Iterator[str]:
    while kind:
        yield kind.name
        kind = kind.argument


def _parameter(name: Shape) -> Shape:
    return Shape(
        read=lambda reader: reader.parameter(lambda: name.read(reader)),
        write=lambda parameter: f"{render_word(parameter.name)}: {parameter.type}",
        mentions=lambda parameter: _type_names(parameter.type),
    )


def _read_range(cursor: Cursor) -> tuple[values.Number, values.Number]:
    cursor.expect("(")
    low = cursor.number()
    cursor.expect("..")
    high = cursor.number()
    cursor.expect(")")
    return low, high


TYPE: Final = Shape(Cursor.type, mentions=_type_names)
RANGE: Final = Shape(_read_range, lambda ends: f"({ends[0].text}..{ends[1].text})", begins=at_any("("), glued=True)
SIGNATURE: Final = list_of(_parameter(NAME), "()")
MEMBERS: Final = list_of(_parameter(NAME), "{}", commas=False)
PARAMETERS: Final = list_of(_parameter(WORD), "{}")

# Nodes inside a node.


def _read_else(reader: Reader) -> tuple[Any, ...]:
    # A runtime reads this as an empty `else` and then an `if` that stands alone.
    if reader.at("if"):
        raise reader.unsupported("`else if` (write `else { if ... }`)")
    return reader.arm()


def _nodes_of(place: Place) -> Shape:
    return Shape(methodcaller("nodes", place), holds=place)


BLOCK: Final = Shape(methodcaller("block"), holds=Place.FLOW, begins=at_any("{"))
ARM: Final = Shape(methodcaller("arm"), holds=Place.FLOW)
ELSE_ARM: Final = Shape(_read_else, holds=Place.FLOW)
FORMS: Final = replace(_nodes_of(Place.STEP), among_fields=True)
STATEMENTS_AMONG_FIELDS: Final = replace(BLOCK, among_fields=True)
HANDLERS: Final = _nodes_of(Place.HANDLE)
STREAM_ARMS: Final = _nodes_of(Place.STREAM)
DECLARATIONS: Final = _nodes_of(Place.PROGRAM)

# Whole fields.


def read_key(cursor: Cursor) -> str:
    key = cursor.word()
    cursor.expect(":")
    return key


def _read_setting(cursor: Cursor) -> values.Setting:
    name = read_key(cursor)
    if cursor.at("["):
        return values.Setting(name, cursor.listed("[]", cursor.scalar))
    return values.Setting(name, cursor.scalar())


def _write_setting(setting: values.Setting) -> str:
    if isinstance(setting.value, tuple):
        return f"{setting.name}: {render_list(map(render_expression, setting.value))}"
    return f"{setting.name}: {render_expression(setting.value)}"


def _read_run_setting(cursor: Cursor) -> values.Setting:
    setting = values.Setting(read_key(cursor), cursor.scalar())
    if cursor.at("(") or setting.value == values.Word("raise"):
        raise cursor.unsupported(f"`{setting.name}` with arguments")
    return setting


def _read_quota(cursor: Cursor) -> values.Quota:
    kind = read_key(cursor)
    limit = cursor.integer()
    cursor.expect("per")
    period = cursor.expect("second", "minute", "hour", "day")
    for text in ("on", "Tool", "("):
        cursor.expect(text)
    tool = cursor.word()
    cursor.expect(")")
    return values.Quota(kind, limit, period, tool)


def _write_quota(quota: values.Quota) -> str:
    return f"{quota.kind}: {quota.limit} per {quota.period} on Tool({render_word(quota.tool)})"


SETTING: Final = Shape(_read_setting, _write_setting)
SETTINGS: Final = replace(SETTING, entry=True)
RUN_SETTINGS: Final = replace(SETTINGS, read=_read_run_setting, begins=at_any("effort", "output_to", "on_failure"))
QUOTAS: Final = Shape(_read_quota, _write_quota, mentions=lambda quota: (quota.tool,), entry=True)
ASSIGNMENTS: Final = Shape(
    read=lambda cursor: values.Assignment(read_key(cursor), cursor.scalar()),
    write=lambda assignment: f"{render_word(assignment.column)}: {render_expression(assignment.value)}",
    expressions=lambda assignment: _scalar_as_expression(assignment.value),
    entry=True,
)

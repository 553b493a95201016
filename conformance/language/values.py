"""Literals, expressions, types and the small pairs that statements and declarations hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

ACCESSORS: Final = ("as_int", "as_float", "as_string", "as_bool")
"""The members that read a part of a `Json` document as one type."""
OF_A_COLLECTION: Final = ("length", "count", "is_empty", "contains")
"""The members that ask about a list or an object as a whole."""
SECONDS_IN: Final = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
"""The units of a duration."""


@dataclass(frozen=True)
class Text:
    """A quoted string. `"123"` is text, not a number."""

    value: str


@dataclass(frozen=True)
class Number:
    """A number as it was written, so that `5` and `5.0` stay apart."""

    text: str


@dataclass(frozen=True)
class Bool:
    value: bool


@dataclass(frozen=True)
class Word:
    """Unquoted text that is never looked up: a bare store value or setting, or a duration."""

    value: str


@dataclass(frozen=True)
class Reference:
    """`x`, `Step.output`, `row.id`; also `xs.length`, since only a run can tell a builtin from a field."""

    name: str
    fields: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((self.name, *self.fields))


@dataclass(frozen=True)
class ListOf:
    items: tuple[Atom, ...] = ()


@dataclass(frozen=True)
class Unary:
    operator: str
    operand: Expression


@dataclass(frozen=True)
class Binary:
    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Member:
    """`.name` on anything but a bare reference, or with `arguments` a call such as `.contains(x)`."""

    base: Expression
    name: str
    arguments: tuple[Expression, ...] | None = None


@dataclass(frozen=True)
class Index:
    base: Expression
    index: Expression


Scalar = Text | Number | Bool | Word
Atom = Text | Number | Bool | Reference | ListOf
Expression = Atom | Unary | Binary | Member | Index

PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("or", "and", "== != < <= > >=", "+ -", "* / %"), 1)
    for operator in operators.split()
}


@dataclass(frozen=True)
class Type:
    """`Name<argument>?`. `[T]` is read as `List<T>`."""

    name: str
    argument: Type | None = None
    optional: bool = False

    def __str__(self) -> str:
        return self.name + (f"<{self.argument}>" if self.argument else "") + "?" * self.optional


@dataclass(frozen=True)
class Parameter:
    """A typed name: of a flow, a tool, a record or a query string."""

    name: str
    type: Type


@dataclass(frozen=True)
class Argument:
    name: str
    value: Atom


@dataclass(frozen=True)
class Assignment:
    column: str
    value: Scalar


@dataclass(frozen=True)
class Setting:
    """A field that does not steer execution, such as a persona's `tone`."""

    name: str
    value: Scalar | tuple[Scalar, ...]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    constraints: tuple[str, ...] = ()
    default: Scalar | None = None


@dataclass(frozen=True)
class Relation:
    kind: str
    source: str
    target: str
    weight: Number


@dataclass(frozen=True)
class Projection:
    store: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Quota:
    """`rate: 1 per hour on Tool(T)`; `kind` is `rate` or `max`."""

    kind: str
    limit: int
    period: str
    tool: str


@dataclass(frozen=True)
class Retry:
    """`if confidence < 0.9 -> refine(max_attempts: 2)`"""

    floor: Number
    attempts: int


@dataclass(frozen=True)
class Operation:
    """What an `effect` lets a flow perform."""

    name: str
    parameters: tuple[Parameter, ...] = ()
    returns: Type | None = None


@dataclass(frozen=True)
class Aggregation:
    """`count`, or `sum(legs)`."""

    function: str
    column: str = ""


@dataclass(frozen=True)
class Term:
    """`1.0 * "Z"` in an `observable`."""

    coefficient: Number
    paulis: str


STREAM_EVENTS = {"on_chunk": "chunk", "on_complete": "complete", "on_error": "error"}
"""The arms of a `stream`, each with the name that is bound inside it."""


def operands(expression: Expression) -> tuple[Expression, ...]:
    """The expressions directly inside an expression."""
    match expression:
        case ListOf():
            return expression.items
        case Unary():
            return (expression.operand,)
        case Binary():
            return (expression.left, expression.right)
        case Member():
            return (expression.base, *(expression.arguments or ()))
        case Index():
            return (expression.base, expression.index)
    return ()


def subexpressions(expression: Expression) -> Iterator[Expression]:
    """The expression and all that it holds at any depth, in source order."""
    yield expression
    for operand in operands(expression):
        yield from subexpressions(operand)

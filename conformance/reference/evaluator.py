"""References, interpolation and expressions."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from conformance.language import tree
from conformance.reference.context import Context, Scope
from conformance.reference.values import INT_RANGE, Part, as_text, decimal_text, dump, elements, number, structure

Value = str | int | float
"""A computed number keeps its type until it is bound, so that `5.0 / 2` is not `5 / 2`."""

PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}|\$([A-Za-z_][A-Za-z0-9_]*)")
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ACCESSED_TYPES: dict[str, tuple[type, ...]] = {
    "as_int": (int,),
    "as_float": (int, float),
    "as_bool": (bool,),
    "as_string": (str,),
}


class Undefined(Exception):
    """Overflow, a zero divisor or a non-number. The whole expression fails closed."""


class Evaluator:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.steps = {node.name for node in tree.walk(context.flow.body) if isinstance(node, tree.Step)}
        self.documents = {parameter.name for parameter in context.flow.parameters if parameter.type.name == "Json"}

    def lookup(self, reference: tree.Reference, scope: Scope) -> str | None:
        """The value that a reference names, or None if there is none."""
        name, fields = reference.name, reference.fields
        value = scope.get(name)
        if name in self.documents and (document := structure(value or "")) is not None:
            value = Part(document)
        if fields[:1] == ("output",) and (value is None or name in self.steps):
            value, fields = scope.get(name, scope.get(f"{name}_result")), fields[1:]
        for field in fields:
            value = self.beyond_a_miss(field) if value is None else self.member(value, field)
        return value

    def beyond_a_miss(self, field: str) -> str | None:
        """A miss is null, and so is whatever is read from it."""
        return "true" if field == "is_null" else None

    def resolve(self, reference: tree.Reference, scope: Scope) -> str:
        return _or_nothing(self.lookup(reference, scope))

    def placeholder(self, match: re.Match[str], scope: Scope) -> str | None:
        name, *fields = (match[2] or match[1]).split(".")
        return self.lookup(tree.Reference(name, tuple(fields)), scope)

    def interpolate(self, template: str, scope: Scope) -> str:
        """One pass: what is put in is not read again, and an unknown name stays as written."""

        def replace(match: re.Match[str]) -> str:
            value = self.placeholder(match, scope)
            return match[0] if value is None else value

        return PLACEHOLDER.sub(replace, template)

    def atom(self, atom: tree.Atom | tree.Word, scope: Scope) -> str:
        """The value of an argument, a store field or a `return`."""
        match atom:
            case tree.Text():
                return self.interpolate(atom.value, scope)
            case tree.Word():
                return atom.value
            case tree.Number():
                return atom.text
            case tree.Bool():
                return dump(atom.value)
            case tree.Reference():
                return self.resolve(atom, scope)
            case tree.ListOf():
                return dump([self.item(item, scope) for item in atom.items])

    def item(self, atom: tree.Atom, scope: Scope) -> Any:
        match atom:
            case tree.ListOf():
                return [self.item(item, scope) for item in atom.items]
            case tree.Bool():
                return atom.value
            case tree.Number() if (value := number(atom.text)) is not None:
                return value
        return self.atom(atom, scope)

    def items(self, text: str) -> list[str]:
        """What `for` goes through."""
        if (found := elements(text)) is not None:
            return [as_text(item) for item in found]
        return [item.strip() for item in text.split(",") if item.strip()]

    def value(self, expression: tree.Expression, scope: Scope) -> str:
        """What `let` binds."""
        try:
            return self.text_of(expression, scope)
        except Undefined:
            return ""

    def holds(self, condition: tree.Expression, scope: Scope) -> bool:
        return self.truth(self.value(condition, scope))

    def truth(self, value: Value) -> bool:
        return _text(value) not in ("", "false", "0", "-0", "[]", "{}")

    def evaluate(self, expression: tree.Expression, scope: Scope) -> Value:
        match expression:
            case tree.Text():
                return expression.value
            case tree.Number():
                value = number(expression.text)
                return expression.text if value is None else value
            case tree.Unary("not", operand):
                return dump(not self.truth(self.evaluate(operand, scope)))
            case tree.Unary(_, operand):
                return self.arithmetic("-", 0, self.evaluate(operand, scope))
            case tree.Binary():
                return self.binary(expression, scope)
            case tree.Member(base, name, None):
                return _or_nothing(self.member(self.text_of(base, scope), name))
            case tree.Member(base, name, arguments):
                texts = [self.text_of(argument, scope) for argument in arguments or ()]
                return self.method(self.text_of(base, scope), name, texts)
            case tree.Index(base, index):
                return self.index(self.text_of(base, scope), self.evaluate(index, scope))
            case _:
                return self.atom(expression, scope)

    def text_of(self, expression: tree.Expression, scope: Scope) -> str:
        """Raises `Undefined`, so that a part that fails takes the whole expression with it."""
        return _text(self.evaluate(expression, scope))

    def binary(self, node: tree.Binary, scope: Scope) -> Value:
        left = self.evaluate(node.left, scope)
        if node.operator in ("and", "or"):
            decided = self.truth(left) == (node.operator == "or")
            return dump(self.truth(left if decided else self.evaluate(node.right, scope)))
        right = self.evaluate(node.right, scope)
        if node.operator in ("==", "!=") and tree.Text in (type(node.left), type(node.right)):
            return dump(COMPARISONS[node.operator](_text(left), _text(right)))
        if node.operator in COMPARISONS:
            return dump(self.compare(node.operator, left, right))
        return self.arithmetic(node.operator, left, right)

    def compare(self, sign: str, left: Value, right: Value) -> bool:
        a, b = _number(left), _number(right)
        if a is None or b is None:
            return COMPARISONS[sign](_text(left), _text(right))
        return COMPARISONS[sign](a, b)

    def arithmetic(self, sign: str, left: Value, right: Value) -> Value:
        a, b = _number(left), _number(right)
        if a is None or b is None or (sign in "/%" and b == 0):
            raise Undefined
        result: int | float
        if sign in "+-*":
            result = {"+": a + b, "-": a - b, "*": a * b}[sign]
        elif isinstance(a, int) and isinstance(b, int):
            # Whole numbers divide toward zero, where Python's `//` would round down.
            quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
            result = quotient if sign == "/" else a - quotient * b
        else:
            result = a / b if sign == "/" else math.fmod(a, b)
        if not (result in INT_RANGE if isinstance(result, int) else math.isfinite(result)):
            raise Undefined
        return result

    def member(self, text: str, name: str) -> str | None:
        """A record's own field comes before a builtin of the same name."""
        record = text.json if isinstance(text, Part) else structure(text)
        if isinstance(record, dict) and name in record:
            return Part(record[name]) if isinstance(text, Part) else as_text(record[name])
        return self.builtin(text, name)

    def builtin(self, text: str, name: str) -> str | None:
        match name:
            case "length" | "count":
                return str(len(_contents(text)))
            case "is_empty":
                return dump(not _contents(text))
            case "is_null" if isinstance(text, Part):
                return dump(text.json is None)
            case _ if isinstance(text, Part) and name in _ACCESSED_TYPES:
                return text if type(text.json) in _ACCESSED_TYPES[name] else Part(None)
            case "is_null":
                return dump(text.strip() in ("", "null"))
            case "as_int":
                return text if isinstance(number(text), int) else ""
            case "as_float":
                return text if number(text) is not None else ""
            case "as_bool":
                return text if text in ("true", "false") else ""
            case "as_string":
                return text if number(text) is None and text not in ("true", "false") else ""
        return None

    def method(self, text: str, name: str, arguments: list[str]) -> str:
        match name, arguments:
            case "contains", [part]:
                contents = _contents(text)
                return dump(part in (map(as_text, contents) if isinstance(contents, list) else contents))
            case "starts_with", [part]:
                return dump(text.startswith(part))
            case "ends_with", [part]:
                return dump(text.endswith(part))
            case _, [] if (value := self.builtin(text, name)) is not None:
                return value
        raise Undefined

    def index(self, text: str, index: Value) -> str:
        contents, position = _contents(text), _number(index)
        if isinstance(text, Part):
            return text.at(_text(index) if isinstance(contents, dict) else position)
        if isinstance(contents, dict):
            return as_text(contents.get(_text(index)))
        if not isinstance(position, int):
            raise Undefined
        return as_text(contents[position]) if 0 <= position < len(contents) else ""


def _contents(text: str) -> list[Any] | dict[str, Any] | str:
    """The items of a list or of a `retrieve`, else the fields of a record, else the characters."""
    if isinstance(text, Part):
        return text.json if isinstance(text.json, list | dict) else text
    for contents in (elements(text), structure(text)):
        if contents is not None:
            return contents
    return text


def _or_nothing(value: str | None) -> str:
    """`value or ""` would forget that an empty text is a `Part`."""
    return "" if value is None else value


def _text(value: Value) -> str:
    if isinstance(value, str):
        return value
    return decimal_text(value) if isinstance(value, float) else str(value)


def _number(value: Value) -> int | float | None:
    return number(value) if isinstance(value, str) else value

"""How words and expressions are written, such that they read back the same."""

import re
from collections.abc import Iterable
from typing import Final

from conformance.language import values
from conformance.language.lexer import is_word, quote

_PREFIX: Final = 6
_POSTFIX: Final = 7
_DURATION: Final = re.compile(r"[0-9]+(\.[0-9]+)?(ms|s|m|h|d)")


def render_word(text: str) -> str:
    """Bare where that reads as one token, and in quotes otherwise."""
    if is_word(text) or _DURATION.fullmatch(text):
        return text
    return quote(text)


def render_list(items: Iterable[str], brackets: str = "[]") -> str:
    return brackets[0] + ", ".join(items) + brackets[1]


def render_expression(value: values.Expression | values.Word, least: int = 0) -> str:
    """`value`, in parentheses if it binds less tightly than `least`."""
    match value:
        case values.Text():
            return quote(value.value)
        case values.Number():
            return f"({value.text})" if least == _POSTFIX else value.text
        case values.Bool():
            return str(value.value).lower()
        case values.Word():
            return render_word(value.value)
        case values.Reference():
            return str(value)
        case values.ListOf():
            return render_list(map(render_expression, value.items))
        case values.Index():
            return f"{render_expression(value.base, _POSTFIX)}[{render_expression(value.index)}]"
        case values.Member():
            return _member(value)
        case values.Unary():
            level = _PREFIX
            # The space keeps a minus from joining a number.
            text = f"{value.operator} {render_expression(value.operand, _PREFIX)}"
        case values.Binary():
            level = values.PRECEDENCE[value.operator]
            left = render_expression(value.left, level)
            right = render_expression(value.right, level + 1)
            text = f"{left} {value.operator} {right}"
    return f"({text})" if level < least else text


def _member(member: values.Member) -> str:
    base = render_expression(member.base, _POSTFIX)
    if member.arguments is not None:
        return f"{base}.{member.name}" + render_list(map(render_expression, member.arguments), "()")
    if isinstance(member.base, values.Reference):
        # Without the parentheses it would read as one longer reference.
        return f"({base}).{member.name}"
    return f"{base}.{member.name}"

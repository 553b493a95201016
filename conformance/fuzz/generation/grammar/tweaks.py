"""The smallest changes to a program: one number, duration or text, and no more.

The makers draw the values that people write. These are the values at the edges, and the texts that a runtime's own
small parsers do not expect: of filters, constraints, documents, tables and an agent's moves.
"""

from typing import Final

from conformance.fuzz.generation import values
from conformance.fuzz.generation.builder import Builder
from conformance.language.lexer import quote
from conformance.language.rewrite import Rewrite
from conformance.language.token_list import TokenList

_SMALL_NUMBERS: Final = (0, 0, 1, 2, 3, -1)
_WHOLE_NUMBERS: Final = (*_SMALL_NUMBERS, *values.INTEGERS, 2**32, 2**64)
_FRACTIONS: Final = ("0.0", "1.0", "-1.0", "0.000000000001", "0.999999999999", f"{10**20}.5", f"{10**400}.0")
_LONG_DURATIONS: Final = ("400d", "200000d", f"{10**12}d", f"{2**63 - 1}h", f"{2**64 - 1}m")
"""A short one would leave the run to the clock."""
_COUNTS_OF_WORK: Final = (
    *("depth", "branches", "branching", "qubits", "max_iterations", "max_steps", "max_attempts", "max_retries"),
)
"""With a large value in one of these fields, a correct runtime would run out of time or memory."""

# The last three change their length in bytes when they change their case.
_WIDE_CHARACTERS: Final = ("é", "語", "🙂", "\u0301", "\u00a0", "\u0130", "\u212a", "\u1e9e")
_MARKS: Final = "'\"\\%#,.:-{}[]()\n\t "
_LONGEST: Final = 1_000


def spoilt(text: str, dice: Builder) -> str:
    """The text with one slip in it."""
    place = dice.below(min(len(text), _LONGEST) + 1)
    if dice.one_in(2):
        # A parser looks hardest just after a space, a mark or the start of a line.
        place = dice.pick([0, *(index + 1 for index, mark in enumerate(text[:_LONGEST]) if mark in _MARKS)])
    before, after = text[:place], text[place:]
    wide = dice.pick(_WIDE_CHARACTERS)
    slips = (
        before + wide + after,
        before + wide + after[1:],
        before + wide * dice.pick((2, 30, 120)) + after,
        before + dice.pick(_MARKS) + after,
        before,
        after,
        before + after[:_LONGEST] + after,
        text.upper(),
    )
    return dice.pick(slips)


def tweaked(source: str, dice: Builder, *, texts: bool = True) -> str:
    """The source with one literal changed, if it has any. Pass `texts=False` where a text may be an address."""
    tokens = TokenList(source)
    kinds = ("number", "duration", "string") if texts else ("number", "duration")
    literals = [index for index in range(len(tokens)) if tokens.kind(index) in kinds]
    if not literals:
        return source
    index = dice.pick(literals)
    edit = Rewrite(tokens)
    edit.replace_token(index, _other_literal(tokens, index, dice))
    return edit.text()


def _other_literal(tokens: TokenList, index: int, dice: Builder) -> str:
    literal = tokens.value(index)
    if tokens.kind(index) == "string":
        return quote(spoilt(literal, dice))
    if tokens.kind(index) == "duration":
        return dice.pick(_LONG_DURATIONS)
    if "." in literal:
        return dice.pick(_FRACTIONS)
    counts_work = tokens.is_key(index - 2) and tokens.value(index - 2) in _COUNTS_OF_WORK
    return str(dice.pick(_SMALL_NUMBERS if counts_work else _WHOLE_NUMBERS))

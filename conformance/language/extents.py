"""Where text that the parser does not know ends.

AXON has no terminator, and a line break means nothing. So an unknown node runs on, over whole brackets, until a word
that begins the next one. A word does not begin anything if it joins two parts (`as`, `into`), or if the token before
it still wants an operand (`->`, `:`, `into`). A wrong guess cuts one node in two or joins two into one. Either way the
same tokens print in the same order, so the program keeps its meaning.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Final

from conformance.language.constructs.construct import CONSTRUCTS, Place
from conformance.language.token_list import CLOSERS, TokenList

_JOINING_WORDS: Final = frozenset(
    {
        *("about", "against", "and", "as", "compliance", "constrained_by", "else", "for", "from", "identifier", "in"),
        *("into", "not", "on", "or", "raise", "until", "using", "via", "where", "with", "within", "wrt"),
    }
)
_ENDING_SYMBOLS: Final = (*CLOSERS.values(), ">", "?")


def may_begin(tokens: TokenList, index: int) -> bool:
    """Whether a declaration or a statement could start with this token."""
    if tokens.kind(index) not in ("name", "keyword") or tokens.is_key(index):
        return False
    if tokens.bare(index) == "for":
        # Also the middle of `probe q for [name]`.
        return tokens.bare(index + 2) == "in"
    return tokens.bare(index) not in _JOINING_WORDS


def _is_operand(tokens: TokenList, start: int, index: int) -> bool:
    """Whether the token before this one cannot be the last of the node that starts at `start`."""
    before = index - 1
    if tokens.kind(before) == "symbol":
        return tokens.bare(before) not in _ENDING_SYMBOLS
    if before == start:
        return not tokens.starts_line(index)
    return tokens.bare(before) in _JOINING_WORDS


def declaration_end(tokens: TokenList, start: int, limit: int) -> int:
    """A declaration has one name, and ends with its first braces."""
    index = start + 1
    if tokens.is_word(index) and tokens.bare(start) in CONSTRUCTS[Place.PROGRAM]:
        index += 1
    while index < limit:
        if tokens.bare(index) == "{":
            return tokens.after(index)
        if may_begin(tokens, index) and not _is_operand(tokens, start, index):
            break
        index = tokens.after(index)
    return index


def statement_end(tokens: TokenList, start: int, limit: int, keys: Collection[str] = ()) -> int:
    """Among the fields of a step, give their `keys`."""
    index = start + 1
    while index < limit:
        if not _is_operand(tokens, start, index):
            if tokens.is_key(index) and tokens.value(index) in keys:
                break
            if may_begin(tokens, index) and _looks_like_a_statement(tokens, index):
                break
        index = tokens.after(index)
    return index


def _looks_like_a_statement(tokens: TokenList, index: int) -> bool:
    word = tokens.bare(index)
    if word in CONSTRUCTS[Place.FLOW] or word in CONSTRUCTS[Place.STEP]:
        return True
    # Any other word is most often the next operand, as in `associate Pets Homes`.
    return tokens.starts_line(index) or tokens.bare(index + 1) == "("


def holds_statements(tokens: TokenList, brace: int) -> bool:
    """Whether these braces look like a block, and not like fields or an expression."""
    first = brace + 1
    if tokens.bare(first) == "}":
        return True
    return tokens.bare(first) in CONSTRUCTS[Place.FLOW] and may_begin(tokens, first)


@dataclass(frozen=True)
class FieldExtent:
    key: str
    span: range
    value: range
    """Empty where the text is not `name: value`."""


def field_at(tokens: TokenList, start: int, limit: int) -> FieldExtent:
    key = tokens.value(start)
    if key == "schema" and tokens.bare(start + 1) == "{":
        first = start + 1
    elif tokens.is_key(start):
        first = start + 2
    else:
        first = limit
    if first >= limit or not (tokens.is_word(first) or tokens.bare(first) in ("<", *CLOSERS)):
        return FieldExtent(key, range(start, tokens.after(start)), range(0))
    stop = min(_value_end(tokens, first, limit), limit)
    return FieldExtent(key, range(start, stop), range(first, stop))


def fields_in(tokens: TokenList, body: range) -> Iterator[FieldExtent]:
    """Every field between two braces, in order and with its repeats, whatever the parser made of it."""
    index = body.start
    while index < body.stop:
        if tokens.bare(index) == ",":
            index += 1
            continue
        extent = field_at(tokens, index, body.stop)
        yield extent
        index = extent.span.stop


def field_end(tokens: TokenList, start: int, limit: int) -> int:
    """Where the next field begins. Words that follow the value, as in `10 per day`, are part of this one."""
    index = field_at(tokens, start, limit).span.stop
    while index < limit and tokens.bare(index) != "," and not field_at(tokens, index, limit).value:
        index = tokens.after(index)
    return index


def _value_end(tokens: TokenList, index: int, limit: int) -> int:
    if (tokens.bare(index), tokens.bare(index + 1)) == ("env", ":"):
        return index + 3
    if tokens.bare(index) == "requires" and tokens.kind(index + 1) == "string" and not tokens.is_key(index + 1):
        return index + 2
    open_angles = 0
    while True:
        word = tokens.bare(index)
        open_angles += {"<": 1, ">": -1}.get(word, 0)
        index = tokens.after(index)
        goes_on = open_angles > 0 or word in (".", "-") or tokens.bare(index) in (".", "-", "<", "(", "?")
        if index >= limit or not goes_on:
            return index

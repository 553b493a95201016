"""The words by which a spy tells that a persona or an anchor is in a system prompt."""

import re
from collections.abc import Iterator
from typing import Final

from conformance.language import tree
from conformance.language.parser import ParsedSource

_LONG_ENOUGH: Final = 8
"""A shorter word may stand in a prompt by chance."""


def markers(parsed: ParsedSource, keyword: str) -> dict[str, tuple[str, ...]]:
    """For each declaration of one kind: its planted `mark_` words if it has any, and else its long words."""
    found = {}
    for declaration in parsed.program.all(tree.Declaration):
        if declaration.construct.keyword == keyword:
            planted = re.findall(r"mark_\w+", " ".join(field_values(parsed, declaration)))
            found[tree.declared_name(declaration)] = tuple(dict.fromkeys(planted)) or long_words(parsed, declaration)
    return found


def long_words(parsed: ParsedSource, declaration: tree.Declaration) -> tuple[str, ...]:
    words = (tree.declared_name(declaration), *field_values(parsed, declaration))
    return tuple(dict.fromkeys(word for word in words if len(word) >= _LONG_ENOUGH and word.isascii()))


def field_values(parsed: ParsedSource, declaration: tree.Declaration) -> Iterator[str]:
    """The words of a declaration's values. They come in source order, in which snapshots list them."""
    for index in parsed.body(declaration) or ():
        if parsed.tokens.is_word(index) and not parsed.tokens.is_key(index):
            yield parsed.tokens.value(index)

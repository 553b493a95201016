"""Stretching: a short word of a case stands for a long text, so that a case about sizes stays small.

The bench stretches the word wherever it goes to the runtime, and shrinks it again in all that comes back. A run
that keeps the long text whole then looks exactly like the run with the word.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Final, TypeVar

from conformance.model.case import Case
from conformance.model.values import Json

LONGEST: Final = 4_000_000
"""The most characters that a word may stand for."""

T = TypeVar("T")


@lru_cache(maxsize=16)
def long_text(word: str, size: int) -> str:
    """Numbered copies of the word, at least `size` characters in all. The numbers show what is lost or moved."""
    copies = [f"{word}0"]
    length = len(copies[0])
    while length < size:
        copies.append(f"{word}{len(copies)}")
        length += 1 + len(copies[-1])
    return " ".join(copies)


def stretched(value: T, sizes: Mapping[str, int]) -> T:
    """A value of the model, or JSON, with the long text in the place of each word."""
    if not sizes:
        return value
    words = re.compile("|".join(map(re.escape, sorted(sizes, key=len, reverse=True))))
    return _with_texts(value, lambda text: words.sub(lambda found: long_text(found[0], sizes[found[0]]), text))


def stands_in(word: str, case: Case) -> bool:
    """Whether stretching the word changes anything that the runtime meets."""
    met = (case.source, case.args, case.tables, case.model, case.tools)
    return stretched(met, {word: 1}) != met


def shrunk(value: T, sizes: Mapping[str, int]) -> T:
    """The reverse. Where only a part of a long text is left, the word is followed by how much that is."""
    for word, size in sizes.items():
        # JSON inside a text may have the word escaped.
        for spelling in {word, json.dumps(word)[1:-1]}:
            value = _with_texts(value, _shrinker(spelling, long_text(word, size).replace(word, spelling)))
    return value


def is_partly_left(text: str) -> bool:
    """Whether a text that was shrunk held only a part of a long one."""
    return re.search(r"<\d+ of \d+ characters>", text) is not None


def _shrinker(word: str, whole: str) -> Callable[[str], str]:
    remains = re.compile(rf"{re.escape(word)}\d+(?: {re.escape(word)}\d+)*+")

    def measured(found: re.Match[str]) -> str:
        return f"{word}<{len(found[0])} of {len(whole)} characters>"

    def shrink(text: str) -> str:
        return word.join(remains.sub(measured, piece) for piece in text.split(whole))

    return shrink


def _with_texts(value: T, change: Callable[[str], str]) -> T:
    def changed(item: Json) -> Json:
        if isinstance(item, str):
            return change(item)
        if isinstance(item, dict):
            return {key: changed(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(map(changed, item))
        if is_dataclass(item) and not isinstance(item, type):
            return replace(item, **{each.name: changed(getattr(item, each.name)) for each in fields(item)})
        return item

    result: T = changed(value)
    return result

"""The `-k` option: words joined by `and`, `or`, `not` and brackets, as pytest has them.

`not` binds tightest and `or` loosest. pytest's own reader is private, so this is a small recursive one.
"""

import re
from collections.abc import Callable
from typing import Final, NoReturn

from conformance.model.errors import InputError

MAX_DEPTH: Final = 50

_WORD: Final = re.compile(r"[\w:+\-.\[\]\\/]+")
_TOKEN: Final = re.compile(rf"{_WORD.pattern}|\S")

Test = Callable[[str], bool]


def matcher(expression: str) -> Test:
    """A test of whether a text has what the expression asks for, in any letter case. An empty one matches none."""
    if not expression.strip():
        return lambda _: False
    test = _Reader(expression).whole()
    return lambda text: test(text.casefold())


class _Reader:
    def __init__(self, expression: str) -> None:
        self._tokens = _TOKEN.finditer(expression)
        self._length = len(expression)
        self._advance()

    def whole(self) -> Test:
        test = self._alternatives(0)
        if self._token:
            self._refuse("expected and, or, or the end")
        return test

    def _alternatives(self, depth: int) -> Test:
        tests = [self._conjunction(depth)]
        while self._take("or"):
            tests.append(self._conjunction(depth))
        return lambda text: any(test(text) for test in tests)

    def _conjunction(self, depth: int) -> Test:
        tests = [self._operand(depth)]
        while self._take("and"):
            tests.append(self._operand(depth))
        return lambda text: all(test(text) for test in tests)

    def _operand(self, depth: int) -> Test:
        if depth > MAX_DEPTH:
            self._refuse(f"it is nested more than {MAX_DEPTH} deep")
        if self._take("not"):
            negated = self._operand(depth + 1)
            return lambda text: not negated(text)
        if self._take("("):
            inner = self._alternatives(depth + 1)
            if not self._take(")"):
                self._refuse("expected )")
            return inner
        if self._token in ("and", "or") or not _WORD.fullmatch(self._token):
            self._refuse("expected a word, not, or (")
        word = self._token.casefold()
        self._advance()
        return lambda text: word in text

    def _take(self, token: str) -> bool:
        if self._token != token:
            return False
        self._advance()
        return True

    def _advance(self) -> None:
        found = next(self._tokens, None)
        self._token = found[0] if found else ""
        self._column = 1 + (found.start() if found else self._length)

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError(f"-k: column {self._column}: {cause}.", "Join words with and, or, not.")

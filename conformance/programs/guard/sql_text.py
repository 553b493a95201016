"""Cutting SQL into statements and words, as `psql` would."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Final, NamedTuple

from conformance.programs.refusal import Refusal

_PIECE: Final = re.compile(
    r"""(?P<gap>\s++|--[^\n]*+|/\*(?:(?!/\*).)*?\*/)
    |(?P<text>[eE]'(?:[^'\\]|\\.|'')*+'|'[^']*+')
    |(?P<dollar>\$(?P<tag>(?:[^\W\d]\w*+)?)\$.*?\$(?P=tag)\$)
    |(?P<quoted>"[^"]*+")
    |(?P<word>\w++)
    |(?P<command>\\[^\n]*+)
    |(?P<unclosed>['"]|/\*|\$(?:[^\W\d]\w*+)?\$)
    |(?P<symbol>.)""",
    re.DOTALL | re.VERBOSE,
)


class Piece(NamedTuple):
    kind: str
    """A group of `_PIECE`."""
    spelling: str
    spaced: bool
    """Whether white space or a comment stands before it."""

    @property
    def word(self) -> str:
        """In lower case and without quotes. Every text literal is `''`."""
        if self.kind in ("text", "dollar"):
            return "''"
        return self.spelling.strip('"').lower().replace(" ", "_")


@dataclass(frozen=True)
class SqlText:
    """One statement without its `;`, or one line for `psql` itself."""

    line: int
    pieces: tuple[Piece, ...]

    @cached_property
    def words(self) -> list[str]:
        return [piece.word for piece in self.pieces]

    def spelt(self, start: int = 0, stop: int | None = None) -> str:
        """Without comments, so that no database can find in one what we did not."""
        return "".join(" " * piece.spaced + piece.spelling for piece in self.pieces[start:stop]).strip()


def split(sql: str) -> Iterator[SqlText]:
    """One at a time, so that a `COPY` is refused before its rows are taken for SQL. Raises `Refusal`."""
    pieces: list[Piece] = []
    line = first_line = 1
    spaced = False
    nesting = _Nesting()
    for found in _PIECE.finditer(sql):
        kind, spelling = found.lastgroup or "", found[0]
        if kind == "unclosed":
            cause = "The SQL has a nested comment, or a quote or a comment that is never closed."
            raise Refusal(cause, "Correct it.", line=line)
        if kind == "command" and not pieces:
            yield SqlText(line, (Piece(kind, spelling.split()[0], False),))
        elif spelling == ";" and not nesting.is_open:
            if pieces:
                yield SqlText(first_line, tuple(pieces))
            pieces = []
        elif kind != "gap":
            if not pieces:
                first_line = line
            pieces.append(Piece(kind, spelling, spaced))
            nesting.follow(pieces)
        spaced = kind == "gap"
        line += spelling.count("\n")
    if pieces:
        yield SqlText(first_line, tuple(pieces))


class _Nesting:
    """Inside brackets, and in a function's `BEGIN ATOMIC ... END`, a `;` does not end the statement."""

    def __init__(self) -> None:
        self._brackets = 0
        self._in_body = False

    @property
    def is_open(self) -> bool:
        return self._brackets > 0 or self._in_body

    def follow(self, pieces: list[Piece]) -> None:
        last_two = [piece.spelling.lower() for piece in pieces[-2:]]
        if last_two[-1] == "(":
            self._brackets += 1
        elif last_two[-1] == ")":
            self._brackets = max(self._brackets - 1, 0)
        elif last_two == ["begin", "atomic"]:
            self._in_body = True
        elif last_two in ([";", "end"], ["atomic", "end"]):
            self._in_body = False

"""Editing a program's text in place, with every line left where it was.

The printer lays a program out anew. This is for when a runtime's line numbers have to fit the user's file.
"""

import re

from conformance.language.token_list import TokenList


class Rewrite:
    """Edits are given by token index, and show only in `text`. The tokens stay as they were read."""

    def __init__(self, tokens: TokenList) -> None:
        self.tokens = tokens
        self._edits: dict[int, str] = {}
        """What stands in place of a token. Empty if it is deleted."""

    def replace(self, span: range, text: str) -> None:
        self.delete(span)
        self._edits[span.start] = text

    def replace_token(self, index: int, text: str) -> None:
        self._edits[index] = text

    def delete(self, span: range) -> None:
        self._edits.update(dict.fromkeys(span, ""))

    def append(self, index: int, text: str) -> None:
        """Put text after a token."""
        self._edits[index] = f"{self._edits.get(index, self._as_written(index))} {text}"

    def text(self) -> str:
        """The program without its comments, so that no lexer can find in one what ours did not."""
        parts = []
        for index in range(len(self.tokens)):
            gap = self._gap(index)
            written = self._as_written(index)
            edit = self._edits.get(index)
            if edit is None:
                parts += [gap, written]
            elif edit:
                parts += [gap, edit, _line_breaks(written)]
            elif breaks := _line_breaks(gap + written):
                parts.append(breaks)
            elif self._edits.get(index - 1) != "":
                # The neighbours of what is deleted must not join.
                parts.append(gap or " ")
        parts.append(self._gap(len(self.tokens)))
        return "".join(parts)

    def _as_written(self, index: int) -> str:
        characters = self.tokens.characters(index)
        return self.tokens.source[characters.start : characters.stop]

    def _gap(self, index: int) -> str:
        gap = self.tokens.gap(index)
        # Another lexer might cut `5mtool` after the `m`.
        if not gap and self.tokens.kind(index - 1) == "number" and self.tokens.kind(index) in ("name", "keyword"):
            return " "
        if not gap.strip():
            return gap
        last_line = gap.rpartition("\n")[2]
        return _line_breaks(gap) + re.sub(r"\S.*", " ", last_line)


def _line_breaks(text: str) -> str:
    return "\n" * text.count("\n")

"""A program as tokens that can be replaced, with every line left where it was."""

import re
from itertools import accumulate
from typing import Final

from conformance.language import ParseError, Token, tokens
from conformance.programs.refusal import Refusal

CLOSERS: Final = {"{": "}", "(": ")", "[": "]"}
_STRING: Final = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class Draft:
    """Edits show only in `text`; `tokens` stay as they were read."""

    def __init__(self, source: str) -> None:
        try:
            self.tokens: list[Token] = tokens(source)[:-1]
        except ParseError as error:
            raise Refusal(f"{error.message}.", "Correct it.", line=error.line, blocker="not_compiled") from None
        lines = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self._gaps: list[str] = []
        self._spelt: list[str] = []
        self._edits: dict[int, str] = {}
        end = 0
        for index, token in enumerate(self.tokens):
            start = lines[token.line - 1] + token.column - 1
            string = _STRING.match(source, start)
            # Another lexer might cut `5mtool` after the `m`.
            glued = start == end and self.kind(index - 1) == "number" and token.kind in ("name", "keyword")
            self._gaps.append(" " if glued else _blank(source[end:start]))
            end = string.end() if string else start + len(token.text)
            self._spelt.append(source[start:end])
        self._tail = _blank(source[end:])

    def __len__(self) -> int:
        return len(self.tokens)

    def kind(self, index: int) -> str:
        return self.tokens[index].kind if 0 <= index < len(self) else "end"

    def value(self, index: int) -> str:
        """What a token says. A runtime takes a string wherever it takes a word."""
        return self.tokens[index].text if 0 <= index < len(self) else ""

    def bare(self, index: int) -> str:
        """A word or a symbol as it is spelt; nothing for a string."""
        return "" if self.kind(index) == "string" else self.value(index)

    def is_word(self, index: int) -> bool:
        return self.kind(index) not in ("symbol", "end")

    def line(self, index: int) -> int:
        return self.tokens[min(index, len(self) - 1)].line

    def after(self, index: int) -> int:
        """Where the token ends, or the whole bracket that it opens."""
        expected: list[str] = []
        for here in range(index, len(self)):
            text = self.bare(here)
            if text in CLOSERS:
                expected.append(CLOSERS[text])
            elif text in CLOSERS.values() and (not expected or expected.pop() != text):
                raise Refusal(
                    f'This "{text}" closes nothing.', "Correct it.", line=self.line(here), blocker="not_compiled"
                )
            if not expected:
                return here + 1
        raise Refusal("A bracket is never closed.", "Close it.", line=self.line(index), blocker="not_compiled")

    def spelling(self, span: range) -> str:
        return " ".join(self._spelt[span.start : span.stop])

    def replace(self, span: range, text: str = "") -> None:
        self._edits |= dict.fromkeys(span, "") | {span.start: text}

    def append(self, index: int, text: str) -> None:
        self._edits[index] = f"{self._edits.get(index, self._spelt[index])} {text}"

    def text(self) -> str:
        """The program without its comments, so that no lexer can find in one what ours did not."""
        parts: list[str] = []
        for index, (gap, spelt) in enumerate(zip(self._gaps, self._spelt, strict=True)):
            edit = self._edits.get(index)
            if edit == "":
                parts.append("\n" * (gap + spelt).count("\n") or (gap if self._edits.get(index - 1) != "" else ""))
                parts.append("" if gap or self._edits.get(index - 1) == "" else " ")
            else:
                parts += [gap, spelt if edit is None else edit + "\n" * spelt.count("\n")]
        return "".join([*parts, self._tail])


def _blank(gap: str) -> str:
    if not gap.strip():
        return gap
    return "\n" * gap.count("\n") + re.sub(r"\S.*", " ", gap.rpartition("\n")[2])

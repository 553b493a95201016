"""The tokens of a program by index, with their brackets paired."""

from collections.abc import Iterator
from typing import Final

from conformance.language.errors import ParseError
from conformance.language.lexer import Token, quote, scan

MAX_DEPTH: Final = 80
"""How deep blocks may nest; and, apart from them, how deep a type, a list or an expression may."""

CLOSERS: Final = {"{": "}", "(": ")", "[": "]"}

# The deepest value in the deepest block, and the braces of a few fields between them.
_MAX_BRACKETS: Final = 2 * MAX_DEPTH + 4


class TokenList:
    """An index outside the list gives the token of kind `end`, so looking ahead or behind is always safe."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.unpaired: ParseError | None = None
        """The first bracket that has no partner. Such a bracket counts as a token like any other."""
        self._tokens: list[Token] = []
        self._characters: list[range] = []
        self._closer_of: dict[int, int] = {}
        open_brackets: list[int] = []
        for token, characters in scan(source):
            self._tokens.append(token)
            self._characters.append(characters)
            if token.kind == "symbol":
                self._pair(token, open_brackets)
        if open_brackets and not self.unpaired:
            opener = self._tokens[open_brackets[-1]]
            self.unpaired = ParseError(opener.line, opener.column, f'This "{opener.text}" is never closed')

    def _pair(self, token: Token, open_brackets: list[int]) -> None:
        index = len(self._tokens) - 1
        if token.text in CLOSERS:
            open_brackets.append(index)
            # Checked while scanning, so that the rest of such a program is not even read.
            if len(open_brackets) > _MAX_BRACKETS:
                message = f"Blocks or values nest more than {MAX_DEPTH} deep; flatten the program"
                raise ParseError(token.line, token.column, message)
        elif open_brackets and token.text == CLOSERS[self._tokens[open_brackets[-1]].text]:
            self._closer_of[open_brackets.pop()] = index
        elif token.text in CLOSERS.values() and not self.unpaired:
            self.unpaired = ParseError(token.line, token.column, f'This "{token.text}" closes nothing')

    def __len__(self) -> int:
        """The number of tokens, without the one of kind `end`."""
        return len(self._tokens) - 1

    def token(self, index: int) -> Token:
        return self._tokens[index if 0 <= index < len(self._tokens) else -1]

    def indices(self, kind: str, among: range) -> Iterator[int]:
        """Where the tokens of one kind stand."""
        numbered = enumerate(self._tokens[among.start : among.stop], among.start)
        return (index for index, token in numbered if token.kind == kind)

    def kind(self, index: int) -> str:
        return self.token(index).kind

    def line(self, index: int) -> int:
        return self.token(index).line

    def value(self, index: int) -> str:
        """What a token says. A runtime takes a string wherever it takes a word."""
        return self.token(index).text

    def bare(self, index: int) -> str:
        """A word or a symbol as it is spelt; nothing for a string."""
        token = self.token(index)
        return "" if token.kind == "string" else token.text

    def is_word(self, index: int) -> bool:
        """Whether this is any one word, string or number."""
        return self.kind(index) not in ("symbol", "end")

    def is_key(self, index: int) -> bool:
        """Whether this is the `name` of `name: value`."""
        return self.is_word(index) and self.bare(index + 1) == ":"

    def after(self, index: int) -> int:
        """Where the token ends, or the whole bracket that it opens."""
        return self._closer_of.get(index, index) + 1

    def characters(self, index: int) -> range:
        """Where the token is spelt in the source."""
        return self._characters[index]

    def gap(self, index: int) -> str:
        """The white space and comments before a token."""
        start = self._characters[index - 1].stop if index else 0
        return self.source[start : self._characters[index].start]

    def starts_line(self, index: int) -> bool:
        return "\n" in self.gap(index)

    def spelling(self, index: int) -> str:
        """The token on one line, as the printer would write it."""
        token = self.token(index)
        return quote(token.text) if token.kind == "string" else token.text

"""From what ran back to where the user wrote it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from conformance.files import line_of
from conformance.programs.refusal import Refusal


class Place(NamedTuple):
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Part:
    """The stretch of a linked program that comes from one file."""

    path: str
    start: int = 1
    """The line of the linked program on which it begins."""
    first_line: int = 1
    """The line of its file on which it begins, which is after any front matter."""


@dataclass(frozen=True)
class SourceMap:
    parts: tuple[Part, ...]
    """The modules, and last the file that imports them."""

    @property
    def path(self) -> str:
        return self.parts[-1].path

    def place(self, line: int) -> Place:
        part = next((part for part in reversed(self.parts) if part.start <= line), self.parts[0])
        return Place(part.path, line - part.start + part.first_line)

    def is_own(self, line: int) -> bool:
        return line >= self.parts[-1].start

    def line_in_words(self, line: int) -> str:
        place = self.place(line)
        return f"line {place.line}" if self.is_own(line) else f"line {place.line} of {place.path}"

    def translated(self, text: str) -> str:
        """A note or a compiler's message, with each "line 7" as the user would count it."""
        return re.sub(r"\bline (\d{1,7})\b", lambda found: self.line_in_words(int(found[1])), text)

    @contextmanager
    def placing_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            if refusal.path:
                raise
            raise self.placed(refusal) from None

    def placed(self, refusal: Refusal) -> Refusal:
        place = self.place(refusal.line) if refusal.line else Place(self.path, 0)
        words = self.translated(str(refusal))
        return Refusal(words, "", path=place.path, line=place.line, blocker=refusal.blocker)


@dataclass(frozen=True)
class Settings:
    """The TOML in which a case's arguments, scripts and tables are written: a scenario, or front matter."""

    path: str
    text: str
    keys: tuple[str | int, ...] = ()
    """Those that lead to the case's own table."""
    first_line: int = 1

    def place(self, *keys: str | int) -> Place:
        return Place(self.path, self.first_line - 1 + line_of(self.text, (*self.keys, *keys)))

    def slip(self, keys: tuple[str | int, ...], cause: str, hint: str) -> Refusal:
        return Refusal(cause, hint, path=self.path, line=self.place(*keys).line, blocker="slip")

    def placed(self, refusal: Refusal, *keys: str | int) -> Refusal:
        """A refusal of the text that stands at these keys, such as the SQL, at the line of its key."""
        return Refusal(str(refusal), "", path=self.path, line=self.place(*keys).line, blocker=refusal.blocker)


@dataclass(frozen=True)
class Origin:
    """Where one case comes from."""

    program: SourceMap
    settings: Settings | None = None
    """None for a flow whose arguments and tables were made up."""
    scenario: str = ""
    """Its name, if it is one."""

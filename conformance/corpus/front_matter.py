"""Finding the front matter of a case file: TOML in a comment at the top, between `/*---` and `---*/`.

People and formatters also type `/* ---`, `/**---`, more dashes, or the dashes on the next line. All are read, for a
case that passed as a plain program would have its expectations ignored. The same spellings are common around a banner
of prose, so they count as front matter only if the comment reads like TOML.
"""

import re
from dataclasses import dataclass
from typing import Final

from conformance.corpus.schema import FrontMatter
from conformance.model.errors import InputError

OPEN: Final = "/*---"
CLOSE: Final = "---*/"

# Editors turn two or three hyphens into a dash.
_DASHES: Final = r"(?:(?:--|-?[\u2013\u2014])[-\u2013\u2014]*+|\+{3,}+)"
_OPENING: Final = re.compile(rf"^[^\S\n]*+(?P<fence>/\*[*!]?\s*+{_DASHES}(?:[ \t]*+(?i:toml)\b)?)", re.MULTILINE)
_CLOSING: Final = re.compile(rf"^[^\S\n]*+{_DASHES}\s*+\*++/[^\S\n]*+\n?", re.MULTILINE)
_KEY: Final = "|".join(FrontMatter.model_fields)
_FIRST_LINE_OF_TOML: Final = re.compile(r"""(?:\s|#[^\n]*+)*+[\w.-]++[ \t]*+=[ \t]*+["'\[{]""")
_LINE_OF_FRONT_MATTER: Final = re.compile(
    rf"^[ \t*]*+(?:(?:{_KEY})\b[\w.]*+[ \t]*+=|\[\[?(?:{_KEY})[.\]]|clause[ \t]*+:)", re.MULTILINE | re.IGNORECASE
)
_LEADING_COMMENTS: Final = re.compile(r"(?:\s|//[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_NAMES_A_CLAUSE: Final = re.compile(r"""^[ \t/*]*+clause[ \t]*+=[ \t]*+["']""", re.MULTILINE)


@dataclass(frozen=True)
class CaseText:
    toml: str
    toml_line: int
    """The line of the file on which the TOML begins."""
    source: str
    source_line: int


def has_front_matter(text: str) -> bool:
    """Also if it is not at the top or has no fence, which `split_case` then says."""
    return _opening(text) is not None or _unfenced(text) is not None


def _opening(text: str) -> re.Match[str] | None:
    first_character = len(text) - len(text.lstrip())
    end = 0
    for opening in _OPENING.finditer(text):
        if opening.start() < end:
            continue
        end = text.find("*/", opening.end())
        end = len(text) if end < 0 else end
        comment = text[opening.end() : end]
        if _FIRST_LINE_OF_TOML.match(comment) or _LINE_OF_FRONT_MATTER.search(comment):
            return opening
        # The usual spelling needs no such proof.
        if opening["fence"] == OPEN and (opening.start("fence") == first_character or comment.startswith("\n")):
            return opening
    return None


def _unfenced(text: str) -> re.Match[str] | None:
    comments = _LEADING_COMMENTS.match(text)
    return _NAMES_A_CLAUSE.search(comments[0]) if comments else None


def split_case(text: str, place: str) -> CaseText:
    """A file with no front matter is all program. `place` is what errors call it."""
    opening = _opening(text)
    if opening is None:
        if unfenced := _unfenced(text):
            cause = f"{place}:{_line_at(text, unfenced.start())}: this looks like front matter, but has no fence."
            raise InputError(cause, f"Put it between a line {OPEN} and a line {CLOSE}")
        return CaseText("", 1, text, 1)
    line = _line_at(text, opening.start("fence"))
    if text[: opening.start("fence")].strip():
        raise InputError(f"{place}:{line}: the front matter is not at the top.", "Move it above all other text.")
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        raise InputError(f"{place}:{line}: the front matter is never closed.", f"End it with a line {CLOSE}")
    toml = text[opening.end() : closing.start()]
    return CaseText(toml, _line_at(text, opening.end()), text[closing.end() :], _line_at(text, closing.end()))


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1

"""Keeping foreign text inert in Markdown, as GitHub renders it and as a CI log shows it.

`text`, `prose`, `code` and `block` take anyone's text. `table` takes cells that are Markdown already.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Final

from conformance.report.text import inert, inert_lines

LIMIT: Final = 65_536
"""The characters that GitHub takes in a comment or an issue."""

# An underscore inside a word, and a dot or a dash that starts no list or address, mean nothing.
_PUNCTUATION = re.compile(r"[\\`*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?<=\d)[.)](?= |$)|(?i:(?<=www))\.|:(?=/)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;"})
# GitHub finds mentions, references and emoji after rendering, so no escape stops them. A break does.
_TRIGGER = re.compile(r"(?<=@)(?=\w)|(?<=(?<!&)#)(?=\d)|(?<=:)(?=[\w+-]+:)")


def text(words: str) -> str:
    """One line of prose that renders as itself."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", inert(words).strip()).translate(_ENTITIES)
    return _TRIGGER.sub("&#8203;", escaped)


def _fence(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def code(words: str) -> str:
    """One line as a code span."""
    content = inert(words) or " "
    fence = _fence(content, 1)
    pad = " " if "`" in content or (content.strip() and content != content.strip()) else ""
    return f"{fence}{pad}{content}{pad}{fence}"


def prose(words: str) -> str:
    """One line in which backticks are meant as Markdown, and nothing else is."""
    parts = " ".join(words.split()).split("`")
    if len(parts) % 2 == 0 or "``" in words:
        return text(words)
    pieces = []
    for place, part in enumerate(parts):
        # Between two letters, a piece keeps its outer spaces and is not taken for the start of a line.
        pieces.append(code(part) if place % 2 else text(f"x{part}x")[1:-1])
    return "".join(pieces)


def block(lines: str, language: str = "text") -> str:
    """Any number of lines as a fenced block, which has to start a line."""
    content = "\n".join(inert_lines(lines))
    fence = _fence(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    # A pipe ends a cell even inside a code span.
    cells = [[cell.replace("|", "\\|") for cell in row] for row in (heading, ["---"] * len(heading), *rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)

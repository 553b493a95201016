"""Keeping foreign text inert in Markdown, as GitHub renders it and as a CI log shows it.

`text`, `code` and `block` take anyone's text. `table` takes cells that are Markdown already.
"""

import re
from collections.abc import Iterable, Sequence

from conformance.report.text import inert, inert_lines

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


def block(lines: str, language: str = "text") -> str:
    """Any number of lines as a fenced block, which has to start a line."""
    content = "\n".join(inert_lines(lines))
    fence = _fence(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    # A pipe ends a cell even inside a code span.
    cells = [[cell.replace("|", "\\|") for cell in row] for row in (heading, ["---"] * len(heading), *rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)

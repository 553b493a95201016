"""The user's SQL, which may make and fill tables and do nothing else."""

import re
from itertools import pairwise
from typing import Final

from conformance.programs.refusal import Refusal

_PIECE: Final = re.compile(
    r"""(?P<comment>--[^\n]*|/\*(?:(?!/\*).)*?\*/)|(?P<text>'[^'\\]*')|"(?P<quoted>[^"]*)"|(?P<word>\w+)"""
    r"""|(?P<odd>['"$\\`]|/\*)|(?P<other>.)""",
    re.DOTALL,
)
_ALLOWED: Final = re.compile(r"(?:create (?:table|(?:unique )?index)|alter table|insert into|update) ")
_CREATED: Final = re.compile(r"create table (?:if not exists )?(?:public \. )?(\S+)")
# Functions that read files, dial out, or run text as SQL.
_REACHING: Final = re.compile(r"pg_(?!catalog$)\w+|lo_\w+|dblink\w*|\w+_to_xml\w*|ts_\w+|set_config|load_extension")


def _statements(sql: str) -> list[tuple[int, list[str]]]:
    statements: list[tuple[int, list[str]]] = []
    line, ended = 1, True
    for piece in _PIECE.finditer(sql):
        if piece["odd"] or (piece[0] == "&" and sql[piece.end() : piece.end() + 1] in ("'", '"')):
            cause = "The SQL has a backslash, a dollar quote, a nested comment or an unclosed quote."
            raise Refusal(cause, "Write it with plain quotes and comments.", line=line)
        if piece[0] == ";":
            ended = True
        elif not piece["comment"] and piece[0].strip():
            if ended:
                statements.append((line, []))
            statements[-1][1].append("''" if piece["text"] else (piece["quoted"] or piece[0]).lower())
            ended = False
        line += piece[0].count("\n")
    return statements


def tables_made(sql: str) -> set[str]:
    """The names of the tables that it creates, in lower case. Raises `Refusal` if it does more than it may."""
    made = set()
    for line, words in _statements(sql):
        calls = (word for word, after in pairwise(words) if after == "(")
        if not _ALLOWED.match(text := " ".join(words)):
            hint = "Keep to CREATE TABLE, CREATE INDEX, ALTER TABLE, INSERT and UPDATE."
            raise Refusal(f"The SQL's `{' '.join(words[:2])}` might reach beyond our database.", hint, line=line)
        if function := next(filter(_REACHING.fullmatch, calls), None):
            raise Refusal(f"The SQL's `{function}` might reach beyond our database.", "Leave it out.", line=line)
        made |= set(_CREATED.findall(text))
    return made

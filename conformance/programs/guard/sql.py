"""The user's SQL, which may make and fill tables and do nothing else."""

import re
from dataclasses import dataclass, field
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


@dataclass
class _Statement:
    line: int
    words: list[str] = field(default_factory=list)
    """In lower case and without quotes. Every text literal is `''`."""


def _statements(sql: str) -> list[_Statement]:
    statements: list[_Statement] = []
    line = 1
    ended = True
    for piece in _PIECE.finditer(sql):
        unicode_escape = piece[0] == "&" and sql[piece.end() : piece.end() + 1] in ("'", '"')
        if piece["odd"] or unicode_escape:
            cause = "The SQL has a backslash, a dollar quote, a nested comment or an unclosed quote."
            raise Refusal(cause, "Write it with plain quotes and comments.", line=line)
        if piece[0] == ";":
            ended = True
        elif not piece["comment"] and piece[0].strip():
            if ended:
                statements.append(_Statement(line))
            word = "''" if piece["text"] else piece["quoted"] or piece[0]
            statements[-1].words.append(word.lower())
            ended = False
        line += piece[0].count("\n")
    return statements


def tables_made(sql: str) -> set[str]:
    """The names of the tables that it creates, in lower case. Raises `Refusal` if it does more than it may."""
    made = set()
    for statement in _statements(sql):
        text = " ".join(statement.words)
        if not _ALLOWED.match(text):
            hint = "Keep to CREATE TABLE, CREATE INDEX, ALTER TABLE, INSERT and UPDATE."
            raise _reaching(" ".join(statement.words[:2]), hint, statement)
        for word, after in pairwise(statement.words):
            if after == "(" and _REACHING.fullmatch(word):
                raise _reaching(word, "Leave it out.", statement)
        made.update(_CREATED.findall(text))
    return made


def _reaching(words: str, hint: str, statement: _Statement) -> Refusal:
    return Refusal(f"The SQL's `{words}` might reach beyond our database.", hint, line=statement.line)

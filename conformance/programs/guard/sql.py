"""The user's SQL, which may make and fill tables and do nothing else.

It is often what `pg_dump` wrote. So each statement is one of three: it shapes or fills a table, and is kept; it is
something else that a dump holds, such as an owner, a grant or a function, and is never run; or it is refused.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Final, Literal

from conformance.programs.guard.sql_text import SqlText, split
from conformance.programs.refusal import Refusal

Role = Literal["creates", "changes", "code", "hook"]
"""`code` is a function or an extension, and a `hook` a trigger, rule or policy on a table. Neither is run."""

_NAME: Final = r"(?P<name>(?:(?P<schema>\S+) \. )?(?P<subject>\S+))"
_IF: Final = "(?:if (?:not )?exists )?"
_CREATE: Final = "create (?:or replace )?"

_PASSED_OVER: Final = re.compile(
    r"""\\(?:restrict|unrestrict|connect|c|encoding)$
    |(?:set|reset|grant|revoke|begin|commit|end|start\ transaction|comment\ on|security\ label|analyze)\b
    |select\ (?:pg_catalog\ \.\ )?set_config\ \(
    |create\ (?:schema\ (?:if\ not\ exists\ )?public$|index|database|statistics|(?:default\ )?conversion|cast)
    |(?:create|alter|drop|refresh)\ (?:materialized\ view|publication|subscription|event\ trigger|text\ search
        |operator|aggregate|foreign|server|user\ mapping|access\ method|(?:trusted\ )?(?:procedural\ )?language)\b
    |alter\ (?:index|default\ privileges|database|schema|function|procedure|statistics|extension|collation)\b
    |alter\ .*\ (?:owner\ to|owned\ by|replica\ identity|cluster\ on|row\ level\ security)\b
    |alter\ table\ .*\ (?:enable|disable)\ (?:always\ |replica\ )?(?:trigger|rule)\b
    |drop\ (?:index|sequence|type|domain|view|schema|extension|function|procedure|trigger|rule|policy|statistics
        |collation|cast)\b""",
    re.VERBOSE,
)
"""What bears on no row that a flow reads or writes. Every run starts from nothing, so there is nothing to drop."""

_ROLES: Final[dict[str, Role]] = {
    rf"create (?:unlogged )?(?P<kind>table|sequence) {_IF}{_NAME}": "creates",
    rf"{_CREATE}(?P<kind>view|domain|collation) {_IF}{_NAME}": "creates",
    rf"create (?P<kind>type) {_NAME} as ": "creates",
    rf"create (?P<kind>schema) {_IF}{_NAME}(?: authorization \S+)?$": "creates",
    rf"create (?P<kind>extension) {_IF}{_NAME}": "creates",
    rf"(?:alter|drop) (?:table|sequence|domain|type|view) {_IF}(?:only )?{_NAME}": "changes",
    rf"create unique index (?:\S+ )*?on (?:only )?{_NAME}": "changes",
    rf"(?:insert into|update) (?:only )?{_NAME}": "changes",
    rf"{_CREATE}(?P<kind>function|procedure) {_NAME}": "code",
    rf"{_CREATE}(?:constraint )?(?P<kind>trigger|policy) (?:\S+ )+?on {_NAME}": "hook",
    rf"{_CREATE}(?P<kind>rule) (?:\S+ )+?to {_NAME}": "hook",
}
_SETVAL: Final = re.compile(r"select (?:pg_catalog \. )?setval \( '' , \d+ (?:, \w+ )?\)$")
_HARMLESS_EXTENSIONS: Final = frozenset(
    {"uuid-ossp", "pgcrypto", "citext", "hstore", "ltree", "pg_trgm", "btree_gin", "btree_gist", "unaccent", "vector"}
)
# Functions that read files, dial out, or run text as SQL.
_REACHING: Final = re.compile(r"pg_(?!catalog$)\w+|lo_\w+|dblink\w*|\w+_to_xml\w*|ts_\w+|set_config|load_extension")


@dataclass(frozen=True)
class SqlStatement:
    path: str
    text: SqlText
    role: Role
    subject: str
    """The table, type or the like that it is about: in lower case, and without its schema."""
    kind: str = ""
    """What it creates, such as `table`."""
    name: str = ""
    """The subject as it is spelt, with its schema."""
    schema: str = ""

    def refusal(self, cause: str, hint: str, blocker: str = "not_redirectable") -> Refusal:
        return Refusal(cause, hint, path=self.path, line=self.text.line, blocker=blocker)


def read_statements(sql: str, path: str) -> list[SqlStatement]:
    """Those that may matter to a table. Raises `Refusal` for one that no schema holds."""
    statements = []
    try:
        for text in split(sql):
            if not _PASSED_OVER.match(" ".join(text.words)):
                statements.append(_classified(text, path))
    except Refusal as refusal:
        refusal.path = path
        raise
    return statements


def _classified(text: SqlText, path: str) -> SqlStatement:
    words = " ".join(text.words)
    if _SETVAL.match(words):
        return SqlStatement(path, text, "changes", names_in_texts(text)[-1])
    for pattern, role in _ROLES.items():
        if found := re.match(pattern, words):
            kind = found.groupdict().get("kind", "")
            if kind == "extension" and found["subject"] not in _HARMLESS_EXTENSIONS:
                role = "code"
            start = words.count(" ", 0, found.start("name"))
            name = text.spelt(start, start + len(found["name"].split(" ")))
            return SqlStatement(path, text, role, found["subject"], kind, name, found["schema"] or "")
    if text.words[0] == "copy":
        hint = "Dump with --schema-only, or with --inserts to keep the rows."
    else:
        hint = "Keep to what `pg_dump --schema-only` writes, INSERT and UPDATE."
    raise Refusal(f"The SQL's `{' '.join(text.words[:2])}` might reach beyond our database.", hint, line=text.line)


def names_in_texts(text: SqlText) -> list[str]:
    """A sequence is named inside a text, as in `nextval('public.notes_id_seq')`."""
    names = []
    for place, piece in enumerate(text.pieces):
        if piece.kind == "text" and text.words[place - 2 : place] in (["nextval", "("], ["setval", "("]):
            names.append(piece.spelling.rpartition(".")[2].strip("'\"").lower())
    return names or [""]


def screen(statement: SqlStatement) -> None:
    """Raises `Refusal` unless a statement that is about to run can touch nothing but its tables."""
    text = statement.text
    for piece, following in pairwise((*text.pieces, text.pieces[0])):
        # Where such a text ends depends on the database and its settings.
        unclear = piece.kind == "text" and "\\'" in piece.spelling
        unicode_escape = piece.spelling == "&" and following.kind in ("text", "quoted")
        if unclear or unicode_escape or piece.kind in ("dollar", "command") or piece.spelling in ("$", "`", ";"):
            cause = "The SQL has an escaped quote, a dollar quote or an unclosed bracket."
            raise statement.refusal(cause, "Write it with plain quotes.")
    for function in functions_called(statement):
        if _REACHING.fullmatch(function):
            raise statement.refusal(f"The SQL's `{function}` might reach beyond our database.", "Leave it out.")


def functions_called(statement: SqlStatement) -> list[str]:
    words = statement.text.words
    # The name of the statement's own table is followed by a bracket too.
    own_name = words.index(statement.subject) if statement.subject in words else -1
    return [word for place, word in enumerate(words[:-1]) if words[place + 1] == "(" and place != own_name]

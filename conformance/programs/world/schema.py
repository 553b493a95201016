"""The part of the user's SQL that a program's stores need.

A dump describes a whole database, and the SQL runs before each mode. So only these are kept: the stores' tables,
whatever those name (a sequence, a type, a table that they refer to), whatever that names, and so on.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from conformance.model.errors import suggest
from conformance.model.values import Json
from conformance.programs.guard.sql import SqlStatement, functions_called, names_in_texts, read_statements, screen
from conformance.programs.guard.sql_text import split

_ONLY_POSTGRESQL: Final = re.compile(
    r"\bpublic \. |: :|^alter table only |^create (?:sequence|type|domain|schema|extension|collation) "
)


@dataclass(frozen=True)
class Schema:
    statements: tuple[SqlStatement, ...] = ()

    @classmethod
    def read(cls, sql: str, path: str) -> "Schema":
        """Raises `Refusal`."""
        return cls(tuple(_without_cleaning(read_statements(sql, path))))

    def __add__(self, other: "Schema") -> "Schema":
        return Schema(self.statements + other.statements)

    def __bool__(self) -> bool:
        return bool(self.statements)

    @property
    def tables(self) -> dict[str, SqlStatement]:
        """By its name in lower case, the statement that makes each table or view. That of `public` wins."""
        found: dict[str, SqlStatement] = {}
        for statement in self.statements:
            is_first = statement.subject not in found or statement.schema == "public"
            if statement.kind in ("table", "view") and is_first:
                found[statement.subject] = statement
        return found

    def columns(self, table: str) -> dict[str, str]:
        """Each word that may be a column of the table, with its spelling in SQL."""
        found: dict[str, str] = {}
        for statement in self.statements:
            if statement.subject == table.lower():
                for before, piece in zip(statement.text.words, statement.text.pieces[1:], strict=False):
                    if before not in ("(", ",", "add", "column", "exists", "to"):
                        continue
                    if piece.kind == "quoted":
                        found[piece.spelling.strip('"')] = piece.spelling
                    elif piece.kind == "word":
                        found |= dict.fromkeys((piece.word, piece.spelling), piece.spelling)
        return found

    def for_stores(self, stores: Collection[str]) -> "Schema":
        """The part that these stores need. Raises `Refusal` if any of it is not safe to run."""
        needed = self._subjects_needed_by(stores)
        code = {statement.subject for statement in self.statements if statement.role == "code"}
        kept = tuple(each for each in self.statements if each.subject in needed and each.role != "code")
        for statement in kept:
            if statement.role != "hook":
                screen(statement)
                _refuse_own_functions(statement, code)
        return Schema(kept)

    def _subjects_needed_by(self, stores: Collection[str]) -> set[str]:
        by_subject = defaultdict(list)
        for statement in self.statements:
            if statement.role in ("creates", "changes"):
                by_subject[statement.subject].append(statement)
        needed = set()
        pending = [store.lower() for store in stores if store.lower() in by_subject]
        if pending:
            # What an extension brings has names that the SQL does not declare.
            pending += [each.subject for each in self.statements if (each.role, each.kind) == ("creates", "extension")]
        while pending:
            subject = pending.pop()
            if subject in by_subject and subject not in needed:
                needed.add(subject)
                for statement in by_subject[subject]:
                    pending += _mentions(statement)
        return needed

    def refuse_rows_without_a_table(self, stores: Collection[str]) -> None:
        """A misspelt table would otherwise be passed over, as one that no store needs."""
        known = {*self.tables, *(store.lower() for store in stores)}
        for statement in self.statements:
            if statement.text.words[0] in ("insert", "update") and statement.subject not in known:
                cause = f'There is no table "{statement.subject}".'
                raise statement.refusal(cause, suggest(statement.subject, known), "bad_input")

    @property
    def notes(self) -> list[str]:
        hooks = [statement for statement in self.statements if statement.role == "hook"]
        return list(dict.fromkeys(f"the table `{hook.subject}` ran without its {hook.kind}" for hook in hooks))

    def script(self, stores: Collection[str]) -> str:
        """SQL that can run again and again, so long as the tables of the schema `public` are dropped in between."""
        lines = list(self._clearing())
        for statement in self.statements:
            if statement.role == "hook":
                continue
            if statement.kind == "extension":
                lines.append(f"create extension if not exists {statement.name}")
            elif statement.kind == "schema":
                lines.append(f"create schema {statement.name}")
            elif statement.text.words[-3:] != ["set", "schema", "public"]:
                lines.append(statement.text.spelt())
        for store in stores:
            # That is where a runtime looks for it, and where we read its rows.
            made = self.tables.get(store.lower())
            if made and made.schema not in ("", "public"):
                lines.append(f"alter table {made.name} set schema public")
        return "".join(f"{line};\n" for line in lines)

    def _clearing(self) -> Iterator[str]:
        for statement in self.statements:
            if statement.kind == "view":
                yield f"drop view if exists {statement.name}"
            elif statement.kind in ("schema", "sequence", "type", "domain", "collation"):
                yield f"drop {statement.kind} if exists {statement.name} cascade"

    def filled(self, table: str, rows: Iterable[dict[str, Json]]) -> "Schema":
        """With these rows added to one of its tables. Each of their columns is one of `columns`."""
        made, spellings = self.tables[table.lower()], self.columns(table)
        overriding = "overriding system value " if self._has_identity(made.subject) else ""
        inserts = []
        for row in rows:
            if not row:
                inserts.append(f"insert into {made.name} default values;")
                continue
            columns = ", ".join(spellings[column] for column in row)
            values = ", ".join(map(_literal, row.values()))
            inserts.append(f"insert into {made.name} ({columns}) {overriding}values ({values});")
        return self + Schema.read("\n".join(inserts), made.path)

    def _has_identity(self, table: str) -> bool:
        about = (" ".join(each.text.words) for each in self.statements if each.subject == table)
        return any("always as identity" in words for words in about)


def _without_cleaning(statements: Sequence[SqlStatement]) -> Iterator[SqlStatement]:
    """`pg_dump --clean` first takes apart what it is going to make."""
    unmade = {statement.subject for statement in statements if statement.role == "creates"}
    for statement in statements:
        if statement.role == "creates":
            unmade.discard(statement.subject)
        if statement.subject not in unmade or "drop" not in statement.text.words:
            yield statement


def _mentions(statement: SqlStatement) -> Iterator[str]:
    words = statement.text.words
    for place in range(1, len(words)):
        # There a column is named, which may be called as some table is.
        is_column = words[place - 1] in ("(", ",") and words[place + 1 : place + 2] != ["."]
        if not is_column:
            yield words[place]
    yield from names_in_texts(statement.text)


def _refuse_own_functions(statement: SqlStatement, code: Collection[str]) -> None:
    for function in functions_called(statement):
        if function in code:
            cause = f"`{statement.subject}` needs the function `{function}`, and the SQL's functions are never run."
            raise statement.refusal(cause, "Give a copy without that default or check.")


def _literal(value: Json) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value)


def needs_postgresql(sql: str) -> bool:
    """Whether a `script` says what SQLite cannot read."""
    return any(_ONLY_POSTGRESQL.search(" ".join(text.words)) for text in split(sql))

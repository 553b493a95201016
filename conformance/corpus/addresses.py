"""Taking a case's own addresses out of it, as it is read: they are never called, and their passwords never shown.

A tool is pointed at our spy, a store at our database, and anything else at nothing. A case that has no such address is
left exactly as it is. This works on tokens, so it also holds for a program that does not compile.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Final

from conformance.language import ParseError, tree
from conformance.language.extents import FieldExtent, fields_in
from conformance.language.lexer import quote
from conformance.language.parser import parse_source
from conformance.language.rewrite import Rewrite
from conformance.model.case import Case

OUR_DATABASE: Final = "env:DSN"
NO_DATABASE: Final = "env:AXON_CONFORMANCE_UNSET"
OUR_RESOURCE: Final = "db.main"
NO_RESOURCE: Final = "axon_conformance.unset"

PROSE: Final = ("flow", "run", "type", "corpus", "persona", "anchor", "intent", "document", "lambda")
"""The declarations in which an address is only text."""

_NO_URL: Final = "http://axon-conformance.invalid/"
_URL: Final = re.compile(r"\s*[A-Za-z][\w+.-]*://")
_VARIABLE: Final = re.compile(r"env:\w+")
# A slug is joined to our spy's address. With a scheme, a port or a host of its own it might not be.
_NOT_A_SLUG: Final = re.compile(r":|\A\s*[/\\]{2}")
_PASSWORD: Final = re.compile(
    r"""(?P<user>//[^\s:/"]*+:)[^\s"]{1,1000}(?=@)|(?P<key>\bpassword\s*+=\s*+)(?:'[^']*'|[^\s&"]+)""", re.IGNORECASE
)


def is_address(text: str) -> bool:
    return bool(_URL.match(text)) or text.lstrip().startswith("env:")


def without_passwords(text: str) -> str:
    return _PASSWORD.sub(lambda found: f"{found['user'] or found['key']}hidden", text)


def redirections(cases: Iterable[Case]) -> Iterator[str]:
    """What a job has to tell the user before it runs these cases, one line each."""
    for case in cases:
        for note in case.facts.redirected:
            yield f"{case.id}: {note}."


@dataclass(frozen=True)
class RedirectedCase:
    case: Case
    notes: tuple[str, ...]


def redirected(case: Case) -> RedirectedCase:
    """The case with its program, its twin and its scripts rewritten. Its facts are for the caller to work out."""
    own = _Redirection(case, case.source)
    notes = list(own.notes)
    twin = case.twin
    if twin and twin.replace:
        try:
            other = _Redirection(case, case.source.replace(*twin.replace))
        except ParseError:
            # No runtime will run a twin that does not even lex.
            edited = without_passwords(case.source.replace(*twin.replace))
        else:
            edited = other.source
            notes += other.notes
        if notes or edited != case.source.replace(*twin.replace):
            twin = replace(twin, replace=(own.source, edited))
    scripts = tuple(replace(script, tool=own.slugs.get(script.tool, script.tool)) for script in case.tools)
    return RedirectedCase(replace(case, source=own.source, twin=twin, tools=scripts), tuple(dict.fromkeys(notes)))


def _stand_in(case: Case, keyword: str, name: str, key: str, value: str) -> str | None:
    """What a field has to say instead, if it holds an address."""
    if (keyword, key) == ("axonstore", "connection") and value and not _VARIABLE.fullmatch(value):
        # A store with no table is one that the case expects to be out of reach.
        return OUR_DATABASE if name in case.tables or case.sql else NO_DATABASE
    if (keyword, key) not in (("tool", "runtime"), ("resource", "endpoint")) or not _NOT_A_SLUG.search(value):
        return None
    if case.compile:
        # It may be about what a compiler says to an absolute address, so it keeps one.
        return _NO_URL
    if keyword == "tool":
        return name
    return OUR_RESOURCE if case.uses_database else NO_RESOURCE


class _Redirection:
    """One program of a case, rewritten."""

    def __init__(self, case: Case, source: str) -> None:
        self.notes: list[str] = []
        self.slugs: dict[str, str] = {}
        """By the address that a tool had, the slug that it has now."""
        self._case = case
        self._parsed = parse_source(source)
        self._tokens = self._parsed.tokens
        self._rewrite = Rewrite(self._tokens)
        self._replaced: set[int] = set()
        self._wired_fields()
        for declaration in self._parsed.program.all(tree.Declaration):
            if not isinstance(declaration, tree.Know):
                self._other_strings(declaration)
        self._comments()
        self.source = self._rewrite.text() if self.notes else source

    def _wired_fields(self) -> None:
        tokens = self._tokens
        for index in tokens.indices("keyword", range(len(tokens))):
            keyword = tokens.bare(index)
            if keyword in ("tool", "axonstore", "resource") and tokens.bare(index + 2) == "{":
                for field in fields_in(tokens, range(index + 3, tokens.after(index + 2) - 1)):
                    self._field(keyword, tokens.value(index + 1), field)

    def _field(self, keyword: str, name: str, field: FieldExtent) -> None:
        value = "".join(map(self._tokens.value, field.value))
        target = _stand_in(self._case, keyword, name, field.key, value)
        if target is None or target == value:
            return
        if target in (OUR_DATABASE, OUR_RESOURCE):
            where = "our database"
        elif target == name:
            where = f'our spy as "{name}"'
            self.slugs[value.strip("/")] = name
        else:
            where = "nothing"
        self._put(field.value, target, f"`{keyword} {name}` has an address of its own, and was pointed at {where}")

    def _put(self, span: range, value: str, note: str) -> None:
        self._rewrite.replace(span, quote(value))
        self._replaced.update(span)
        self.notes.append(note)

    def _other_strings(self, declaration: tree.Declaration) -> None:
        """Such as a proxy, an MCP server or the source of an `ingest`."""
        tokens, construct = self._tokens, declaration.construct
        prose = construct.keyword in (*PROSE, "cors") and construct.reach is not tree.Reach.OUTSIDE
        for index in tokens.indices("string", self._parsed.span(declaration)):
            text = tokens.value(index)
            if index in self._replaced or text == _NO_URL:
                continue
            place = f"line {tokens.line(index)} of the program"
            only_text = prose or tokens.value(index - 2) == "description"
            if _URL.match(text) and (not only_text or tokens.bare(index - 1) == "ingest"):
                self._put(range(index, index + 1), NO_RESOURCE, f"the address on {place} was pointed at nothing")
            # In a flow it is a value that the case sends, and that its golden may hold.
            elif construct.keyword != "flow" and without_passwords(text) != text:
                self._put(range(index, index + 1), without_passwords(text), f"the password on {place} was hidden")

    def _comments(self) -> None:
        """A rewritten program has no comments, so a note is all that it takes to remove them."""
        if not _PASSWORD.search(self._tokens.source):
            return
        for index in range(len(self._tokens) + 1):
            gap = self._tokens.gap(index)
            if "/" in gap and without_passwords(gap) != gap:
                self.notes.append("a comment holds a password, so the comments were left out")
                return

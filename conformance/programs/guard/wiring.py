"""Pointing the declarations that name a service at ours. A field that is not listed here is dropped."""

import re
from typing import Final

from conformance.corpus.addresses import NO_DATABASE, NO_RESOURCE, OUR_DATABASE, OUR_RESOURCE
from conformance.language import tree
from conformance.language.extents import FieldExtent, fields_in
from conformance.language.lexer import quote
from conformance.programs.guard.policy import Policy
from conformance.programs.guard.screening import WITHOUT_IT, Screening
from conformance.programs.refusal import Refusal

# Shapes of values. A word is `w`, a string `s`, and a symbol is itself.
_ONE, _LIST, _TYPE = "[ws]", r"\[[ws,.]*\]", r"[w<>?\[\]]+"
_FIELDS: Final[dict[str, dict[str, str]]] = {
    "tool": {
        **dict.fromkeys(("provider", "runtime", "timeout", "max_results", "sandbox", "shield", "cache"), _ONE),
        "parameters": r"\{(?:[ws]:[w<>?\[\]]+,?)*\}",
        "output_type": _TYPE,
        "effects": r"<[w:,.]*>",
    },
    "axonstore": {
        **dict.fromkeys(("backend", "connection", "resource", "confidence_floor", "isolation", "on_breach"), _ONE),
        "capability": _ONE,
        "schema": r"\{(?:[ws]:w[w<>]*(?:(?<=w)s(?!:)w*)?,?)*\}",
    },
    "resource": {
        **dict.fromkeys(("kind", "capacity", "lifetime", "certainty_floor", "shield"), _ONE),
        "endpoint": r"[ws](?:[.-]w)*",
    },
    "memory": dict.fromkeys(("store", "retrieval", "decay"), _ONE),
    "cache": {"ttl": _ONE, "default": _ONE} | dict.fromkeys(("key", "apply_to_effects", "invalidate_on"), _LIST),
    "pix": dict.fromkeys(("source", "depth", "branching", "model"), _ONE),
    "scope": {"targets": _LIST, "depth": _ONE, "approver": "w?[ws]"},
}
_RELATIVE: Final = re.compile(r"\w[\w\- ]*(?:[./]\w[\w\- ]*)*")
_SLUG: Final = re.compile(r"/?\w[\w-]*(?:[./]\w[\w-]*)*/?")


class FieldEditor:
    """A declaration's fields, each of which is kept, replaced or dropped with all its repeats."""

    def __init__(self, screening: Screening, declaration: tree.Declaration) -> None:
        """Refuses a body that is anything but fields."""
        self.keyword = declaration.construct.keyword
        self.name = tree.declared_name(declaration)
        self._screening = screening
        self._declaration = declaration
        self._tokens = screening.tokens
        self._body = screening.parsed.body(declaration) or range(0)
        self._opening_brace = screening.parsed.span(declaration).start + 2
        self._fields: dict[str, list[FieldExtent]] = {}
        for field in fields_in(self._tokens, self._body):
            if not field.value:
                cause = "has something that is not `name: value`, so we cannot tell what it reaches."
                line = self._tokens.line(field.span.start)
                raise Refusal(f"{screening.title(declaration)} {cause}", "Correct it.", line=line)
            self._fields.setdefault(field.key, []).append(field)

    def values(self, key: str) -> list[str]:
        return ["".join(map(self._tokens.value, field.value)) for field in self._fields.get(key, ())]

    def spelt_like(self, key: str, value: str) -> str:
        """In quotes if the field has them now, since releases differ in which form they take."""
        if key in self._fields and self._tokens.kind(self._fields[key][-1].value.start) == "string":
            return quote(value)
        return value

    def drop(self, key: str) -> None:
        for field in self._fields.pop(key, ()):
            self._screening.rewrite.delete(field.span)

    def put(self, key: str, value: str) -> None:
        if self.values(key) == [value.strip('"')]:
            return
        repeats = self._fields.get(key)
        self.drop(key)
        if repeats:
            self._screening.rewrite.replace(repeats[0].span, f"{key}: {value}")
        else:
            self._screening.rewrite.append(self._opening_brace, f"{key}: {value} ")

    def note(self, text: str) -> None:
        self._screening.notes.append(f"{self._screening.title(self._declaration)} {text}")

    def refusal(self, cause: str, hint: str = WITHOUT_IT) -> Refusal:
        return self._screening.refusal(self._declaration, cause, hint)

    def keep_listed(self) -> None:
        """Leave only the listed fields, where they have the listed shape."""
        allowed = _FIELDS.get(self.keyword, {})
        for key, repeats in list(self._fields.items()):
            if key not in allowed or not all(re.fullmatch(allowed[key], self._shape(field)) for field in repeats):
                self.drop(key)
                # A key may be any string, even an address.
                self.note(f"ran without its `{key if key.isidentifier() else '...'}`")

    def _shape(self, field: FieldExtent) -> str:
        letters = []
        for index in field.value:
            kind = self._tokens.kind(index)
            if kind == "symbol":
                letters.append(self._tokens.value(index))
            else:
                letters.append("s" if kind == "string" else "w")
        return "".join(letters)


def redirect(fields: FieldEditor, policy: Policy) -> None:
    match fields.keyword:
        case "tool":
            _tool(fields, policy)
        case "axonstore":
            _store(fields, policy)
        case "resource":
            _resource(fields, policy)
        case "pix":
            _pix(fields, policy)
        case "scope" if set(fields.values("depth")) != {"static_artifact"}:
            raise fields.refusal("lets a warden read live systems")
        case _:
            fields.keep_listed()


def _tool(fields: FieldEditor, policy: Policy) -> None:
    if not policy.tools_run:
        return
    if policy.case and fields.values("target"):
        raise fields.refusal("runs commands on the peer in its `target`")
    fields.keep_listed()
    providers = set(fields.values("provider"))
    harmless = [{"http"}, {"mcp"}]
    if policy.case:
        harmless += [{"stub"}, {"stub_stream"}, set()]
    if providers not in harmless:
        fields.put("provider", "http")
        fields.note("ran as an `http` tool of our spy")
    slugs = fields.values("runtime")
    # Tools that share a slug could not be told apart, but a case's scripts are keyed on its slugs.
    if slugs and not (policy.case and all(map(_SLUG.fullmatch, slugs))):
        fields.put("runtime", quote(fields.name))


def _store(fields: FieldEditor, policy: Policy) -> None:
    fields.keep_listed()
    backends = set(fields.values("backend"))
    if "secrets" in backends:
        raise fields.refusal("holds secrets, for which we have no stand-in")
    if not backends <= {"postgresql", "in_memory"}:
        raise fields.refusal("has a backend other than postgresql and in_memory, for which we have no stand-in")
    if len(backends) > 1:
        raise fields.refusal("has two backends", "Keep one.")
    if not policy.case and fields.values("capability"):
        fields.drop("capability")
        fields.note("ran without its `capability`, as for a caller who has it")
    if fields.values("resource") and policy.shared:
        if policy.case:
            raise fields.refusal("names a resource, which on a running server may be real", "Run it without --url.")
        fields.drop("resource")
        fields.note("ran without its `resource`")
    connections = fields.values("connection")
    if not connections and (fields.values("resource") or "postgresql" not in backends):
        return
    if policy.case and connections and all(_harmless(connection, policy) for connection in connections):
        return
    has_table = policy.tables is None or fields.name in policy.tables
    fields.put("connection", quote(OUR_DATABASE if has_table else NO_DATABASE))


def _harmless(connection: str, policy: Policy) -> bool:
    if connection in (OUR_DATABASE, NO_DATABASE):
        return True
    variable = re.fullmatch(r"env:([A-Za-z_]\w*)", connection)
    return variable is not None and policy.variables is not None and variable[1] not in policy.variables


def _resource(fields: FieldEditor, policy: Policy) -> None:
    fields.keep_listed()
    ours = set(fields.values("kind")) == {"postgres"} and not policy.shared
    fields.put("endpoint", fields.spelt_like("endpoint", OUR_RESOURCE if ours else NO_RESOURCE))


def _pix(fields: FieldEditor, policy: Policy) -> None:
    fields.keep_listed()
    # A runtime that we start has an empty folder, so a relative name finds no file there.
    if policy.shared or not all(map(_RELATIVE.fullmatch, fields.values("source"))):
        raise fields.refusal("reads a file or an address")

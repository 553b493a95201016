"""Pointing the declarations that name a service at ours. A field that is not listed here is dropped."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Final

from conformance.programs.declarations import Declaration, Field, fields
from conformance.programs.draft import Draft, quote
from conformance.programs.refusal import Refusal

OURS: Final = "env:DSN"
NOWHERE: Final = "env:AXON_CONFORMANCE_UNSET"
OUR_RESOURCE: Final = "db.main"
NO_RESOURCE: Final = "axon_conformance.unset"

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


@dataclass(frozen=True)
class Policy:
    """How far a program may be left as it is."""

    case: bool = False
    """A case keeps whatever reaches nothing, since that may be what it is about."""
    tables: Collection[str] | None = None
    """The stores that have a table of ours. None for all."""
    tools_run: bool = True
    """False where a tool cannot do harm: the case is only compiled, or is one of ours."""
    shared: bool = False
    """The runtime is the user's running server, whose variables, resources and flows may be real."""
    variables: Collection[str] | None = ()
    """The variables that the runtime's environment holds beside ours. None where we cannot tell."""


class Body:
    """A declaration's fields, each of which is kept, replaced or dropped with all its repeats."""

    def __init__(self, draft: Draft, declaration: Declaration, notes: list[str]) -> None:
        self._draft, self.declaration, self._notes = draft, declaration, notes
        self._fields: dict[str, list[Field]] = {}
        for field in fields(draft, declaration):
            self._fields.setdefault(field.key, []).append(field)

    def values(self, key: str) -> list[str]:
        return ["".join(map(self._draft.value, field.value)) for field in self._fields.get(key, ())]

    def span(self, key: str) -> range | None:
        return self._fields[key][-1].value if key in self._fields else None

    def spelt_like(self, key: str, value: str) -> str:
        """In quotes if the field has them now, since releases differ in which form they take."""
        span = self.span(key)
        return quote(value) if span and self._draft.kind(span.start) == "string" else value

    def drop(self, key: str) -> None:
        for field in self._fields.pop(key, ()):
            self._draft.replace(field.span)

    def put(self, key: str, value: str) -> None:
        if self.values(key) == [value.strip('"')]:
            return
        first = self._fields[key][0].span if key in self._fields else None
        self.drop(key)
        if first:
            self._draft.replace(first, f"{key}: {value}")
        else:
            self._draft.append(self.declaration.body.start - 1, f"{key}: {value} ")

    def note(self, text: str) -> None:
        self._notes.append(f"{self.declaration} {text}")

    def refusal(self, cause: str, hint: str = "Check a copy without it.") -> Refusal:
        return Refusal(f"{self.declaration} {cause}.", hint, line=self._draft.line(self.declaration.span.start))

    def sift(self) -> None:
        """Leave only the listed fields, where they have the listed shape."""
        draft, shapes = self._draft, _FIELDS[self.declaration.kind]
        for key, repeats in list(self._fields.items()):
            spelt = (
                "".join({"symbol": draft.value(i), "string": "s"}.get(draft.kind(i), "w") for i in field.value)
                for field in repeats
            )
            if key not in shapes or not all(re.fullmatch(shapes[key], shape) for shape in spelt):
                self.drop(key)
                self.note(f"ran without its `{key if key.isidentifier() else '...'}`")


def redirect(body: Body, policy: Policy) -> None:
    kind = body.declaration.kind
    if kind == "tool" and not policy.tools_run:
        return
    if kind == "scope" and set(body.values("depth")) != {"static_artifact"}:
        raise body.refusal("lets a warden read live systems")
    if kind == "tool" and policy.case and body.values("target"):
        raise body.refusal("runs commands on the peer in its `target`")
    body.sift()
    if kind == "tool":
        _tool(body, policy)
    elif kind == "axonstore":
        _store(body, policy)
    elif kind == "resource":
        ours = set(body.values("kind")) == {"postgres"} and not policy.shared
        body.put("endpoint", body.spelt_like("endpoint", OUR_RESOURCE if ours else NO_RESOURCE))
    # A runtime that we start has an empty folder, so a relative name finds no file there.
    elif kind == "pix" and (policy.shared or not all(map(_RELATIVE.fullmatch, body.values("source")))):
        raise body.refusal("reads a file or an address")


def _tool(body: Body, policy: Policy) -> None:
    providers = body.values("provider")
    harmless = ("http", "mcp", "stub", "stub_stream") if policy.case else ("http", "mcp")
    if len(set(providers)) > 1 or not set(providers) <= set(harmless) or not (providers or policy.case):
        body.put("provider", "http")
        body.note("ran as an `http` tool of our spy")
    slugs = body.values("runtime")
    # Tools that share a slug could not be told apart, but a case's scripts are keyed on its slugs.
    if slugs and not (policy.case and all(map(_SLUG.fullmatch, slugs))):
        body.put("runtime", quote(body.declaration.name))


def _store(body: Body, policy: Policy) -> None:
    backends, name = set(body.values("backend")), body.declaration.name
    if not backends <= {"postgresql", "in_memory"}:
        kind = "holds secrets" if "secrets" in backends else "has a backend other than postgresql and in_memory"
        raise body.refusal(f"{kind}, for which we have no stand-in")
    if len(backends) > 1:
        raise body.refusal("has two backends", "Keep one.")
    if not policy.case and body.values("capability"):
        body.drop("capability")
        body.note("ran without its `capability`, as for a caller who has it")
    if body.values("resource") and policy.shared:
        if policy.case:
            raise body.refusal("names a resource, which on a running server may be real", "Run it without --url.")
        body.drop("resource")
        body.note("ran without its `resource`")
    connections = body.values("connection")
    if not connections and (body.values("resource") or "postgresql" not in backends):
        return
    if policy.case and connections and all(_harmless(connection, policy) for connection in connections):
        return
    body.put("connection", quote(OURS if policy.tables is None or name in policy.tables else NOWHERE))


def _harmless(connection: str, policy: Policy) -> bool:
    variable = re.fullmatch(r"env:([A-Za-z_]\w*)", connection)
    unset = variable is not None and policy.variables is not None and variable[1] not in policy.variables
    return connection in (OURS, NOWHERE) or unset

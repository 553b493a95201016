"""The declarations of a program in the whole language, and their fields. What is not listed is refused."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from conformance.programs.draft import CLOSERS, Draft
from conformance.programs.refusal import Refusal

INERT: Final = frozenset(
    {
        *("type", "flow", "run", "persona", "context", "anchor", "intent", "agent", "shield", "mandate", "compute"),
        *("lambda", "ots", "psyche", "dataspace", "corpus", "effect", "budget", "observable", "witness", "attest"),
        *("extension", "session", "document", "lease", "channel", "credential", "window"),
    }
)
"""These name no service."""

WIRED: Final = frozenset({"tool", "axonstore", "resource", "memory", "cache", "pix", "scope"})
"""These may name one, and are read field by field."""

REMOVED: Final = frozenset(
    {
        *("axonendpoint", "axpoint", "cors", "daemon", "fabric", "manifest", "observe", "reconcile", "ensemble"),
        *("immune", "reflex", "heal", "topology", "component", "view", "ledger"),
    }
)
"""These serve, listen or supervise. A flow's run does not pass through them."""

REFUSED: Final = {
    "import": "reads other files",
    "upstream": "dials a vendor",
    "voice": "dials speech vendors",
    "socket": "talks to a peer",
    "notify": "sends messages to people",
    "deliver": "writes to another system",
    "mcp": "calls an MCP server of its own",
    "synth": "writes and runs code",
    "savant": "works on by itself",
}

_KNOWN: Final = INERT | WIRED | REMOVED | set(REFUSED)
_SCOPES: Final = ("know", "believe", "speculate", "doubt")
_TYPE_CLAUSES: Final = ("compliance", "identifier", "where")
_RUN_CLAUSES: Final = ("as", "with", "within", "constrained_by", "on_failure", "output_to", "effort")


@dataclass(frozen=True)
class Declaration:
    kind: str
    name: str
    span: range
    body: range
    """What stands between its braces, if it has any."""

    def __str__(self) -> str:
        return f"`{self.kind} {self.name}`"


@dataclass(frozen=True)
class Field:
    key: str
    span: range
    value: range


def declarations(draft: Draft) -> list[Declaration]:
    """Every declaration, also those inside `know { }` and its like."""
    found = []
    index = 0
    closers: list[int] = []
    while index < len(draft):
        if closers and index == closers[-1]:
            index = closers.pop() + 1
        elif draft.bare(index) in _SCOPES and draft.bare(index + 1) == "{":
            closers.append(draft.after(index + 1) - 1)
            index += 2
        else:
            found.append(_declaration(draft, index))
            index = found[-1].span.stop
    return found


def refuse(draft: Draft, index: int) -> Refusal:
    """The refusal of a construct that we know of, or of one that we do not."""
    kind = draft.bare(index)
    name = f"`{kind} {draft.bare(index + 1)}`" if draft.kind(index + 1) == "name" else f"`{kind or 'a string'}`"
    if kind in REFUSED:
        cause = f"{name} {REFUSED[kind]}, and cannot be pointed at our spies."
    else:
        cause = f"{name} is not a construct that we know in this place, so it might reach a real service."
    hint = "Check a copy with the module's declarations pasted in." if kind == "import" else "Check a copy without it."
    return Refusal(cause, hint, line=draft.line(index))


def _declaration(draft: Draft, start: int) -> Declaration:
    kind = draft.bare(start)
    if kind in REFUSED or kind not in _KNOWN or not draft.is_word(start + 1) or not draft.bare(start + 1):
        raise refuse(draft, start)
    index = start + 2
    if kind == "type":
        index = _type_head(draft, index)
    elif kind == "run":
        index = _run_head(draft, index)
    elif kind == "corpus" and draft.bare(index) == "from":
        if draft.bare(index + 1) != "axonstore":
            raise refuse(draft, index + 1)
        index += 2
    elif kind not in WIRED:
        index = _head(draft, index)
    if kind == "run" or draft.bare(index) != "{":
        if kind in WIRED or kind == "flow":
            raise Refusal(f"`{kind}` has no body here.", "Correct it.", line=draft.line(start), blocker="not_compiled")
        return Declaration(kind, draft.value(start + 1), range(start, index), range(index, index))
    stop = draft.after(index)
    return Declaration(kind, draft.value(start + 1), range(start, stop), range(index + 1, stop - 1))


def _head(draft: Draft, index: int) -> int:
    while index < len(draft) and draft.bare(index) not in ("{", "}", *_KNOWN, *_SCOPES):
        index = draft.after(index)
    return index


def _type_head(draft: Draft, index: int) -> int:
    if draft.bare(index) == "(":
        index = draft.after(index)
    while draft.bare(index) in _TYPE_CLAUSES:
        index = _head(draft, index) if draft.bare(index) == "where" else draft.after(index + 1)
    return index


def _run_head(draft: Draft, index: int) -> int:
    while draft.bare(index) in ("(", *_RUN_CLAUSES):
        if draft.bare(index) != "(":
            index += 2 if draft.bare(index + 1) == ":" else 1
        # `on_failure: raise Name` is the one clause with two words.
        index = draft.after(index + (draft.bare(index) == "raise"))
    return index


def fields(draft: Draft, declaration: Declaration) -> Iterator[Field]:
    """Every field, in order and with its repeats. A body that is anything but fields is refused."""
    index, stop = declaration.body.start, declaration.body.stop
    while index < stop:
        if draft.bare(index) == ",":
            index += 1
            continue
        key = draft.value(index)
        start = index + (1 if (key, draft.bare(index + 1)) == ("schema", "{") else 2)
        opens = start < stop and (draft.is_word(start) or draft.bare(start) in ("<", *CLOSERS))
        if not (draft.is_word(index) and opens and (start == index + 1 or draft.bare(index + 1) == ":")):
            raise Refusal(
                f"{declaration} has something that is not `name: value`, so we cannot tell what it reaches.",
                "Correct it.",
                line=draft.line(index),
            )
        end = min(_value_end(draft, start, stop), stop)
        yield Field(key, range(index, end), range(start, end))
        index = end


def _value_end(draft: Draft, index: int, stop: int) -> int:
    if (draft.bare(index), draft.bare(index + 1)) == ("env", ":"):
        return index + 3
    if (draft.bare(index), draft.kind(index + 1)) == ("requires", "string") and draft.bare(index + 2) != ":":
        return index + 2
    depth = 0
    while True:
        depth += {"<": 1, ">": -1}.get(draft.bare(index), 0)
        dotted = draft.bare(index) in (".", "-")
        index = draft.after(index)
        if index >= stop or not (depth > 0 or dotted or draft.bare(index) in (".", "-", "<", "(", "?")):
            return index

"""Rewriting a program so that all it can reach is ours, or refusing it."""

import re
from dataclasses import dataclass
from typing import Final

from conformance.programs.declarations import REFUSED, REMOVED, WIRED, Declaration, declarations, refuse
from conformance.programs.draft import Draft, quote
from conformance.programs.refusal import Refusal, without_passwords
from conformance.programs.wiring import OUR_RESOURCE, OURS, Body, Policy, redirect

SHARED_PREFIX: Final = "Conformance_"
"""Put before a flow's name on a running server, where it would otherwise replace the real flow."""

_ADDRESS: Final = re.compile(r"\s*(?:[A-Za-z][\w+.-]*://|env:)")
_PROSE: Final = ("flow", "run", "type", "corpus", "persona", "anchor", "intent", "document", "lambda")
_SERVER_WIDE: Final = ("channel", "credential", "scope", "lease", "dataspace")
_BEFORE_TEXT: Final = ("on", "with", "remember", "recall")
_CALLS: Final = ("use", "use_tool", "run", "emit", "publish", "discover", "mint", "rotate", "navigate", "drill")
_HIDDEN: Final = frozenset({"tool", "axonstore", "resource", "daemon", "axonendpoint", "axpoint", "observe", *REFUSED})


@dataclass(frozen=True)
class Guarded:
    source: str
    notes: tuple[str, ...]
    """How it differs from what the user wrote, in more than its addresses."""


def guard(source: str, policy: Policy) -> Guarded:
    """Raises `Refusal`."""
    draft = Draft(source)
    found = declarations(draft)
    notes: list[str] = []
    for declaration in found:
        if declaration.kind in REMOVED:
            draft.replace(declaration.span)
            notes.append(f"{declaration} was left out")
            continue
        if policy.shared and declaration.kind in _SERVER_WIDE:
            raise Refusal(
                f"{declaration} shares its state with whatever else a running server holds.",
                "Run it without --url.",
                line=draft.line(declaration.span.start),
            )
        _no_hidden_declaration(draft, declaration)
        if declaration.kind in WIRED:
            redirect(Body(draft, declaration, notes), policy)
        else:
            _inert(draft, declaration, policy, notes)
    return Guarded(_apart_from_server(draft.text(), policy) if policy.shared else draft.text(), tuple(notes))


def as_written(source: str) -> str:
    """The program with only its addresses changed, for a compiler to judge. It is never run."""
    draft = Draft(source)
    for declaration in declarations(draft):
        key = {"tool": "runtime", "axonstore": "connection", "resource": "endpoint"}.get(declaration.kind)
        body = Body(draft, declaration, []) if key else None
        if key and body and any(key == "connection" or "://" in value for value in body.values(key)):
            body.put(key, quote({"runtime": declaration.name, "connection": OURS, "endpoint": OUR_RESOURCE}[key]))
    return draft.text()


def _no_hidden_declaration(draft: Draft, declaration: Declaration) -> None:
    """A runtime may see a declaration where we see a body: in `know { }`, or after a brace taken for a value."""
    for index in declaration.span[2:]:
        word, before, after = draft.bare(index), draft.bare(index - 1), draft.bare(index + 1)
        named = draft.is_word(index + 1)
        whole = named and word in _HIDDEN | WIRED | REMOVED and draft.bare(index + 2) in ("{", "(", "from")
        begun = word in _HIDDEN and (named or after in ("@", "(")) and before not in (":", ".", "=")
        if whole or begun:
            raise refuse(draft, index)


def _inert(draft: Draft, declaration: Declaration, policy: Policy, notes: list[str]) -> None:
    index = declaration.span.start + 2
    while index < declaration.span.stop:
        word, keyed, following = draft.value(index), draft.bare(index + 1) == ":", index + 1
        if draft.kind(index) == "string" and not keyed:
            if _ADDRESS.match(word) and (declaration.kind not in _PROSE or draft.bare(index - 1) == "ingest"):
                raise Refusal(f"{declaration} names an address.", "Check a copy without it.", line=draft.line(index))
            if not policy.case and (clean := without_passwords(word)) != word:
                draft.replace(range(index, following), quote(clean))
        elif keyed and (word, declaration.kind) in (
            ("output_to", "run"),
            ("output_to", "flow"),
            ("template", "document"),
        ):
            following = min(draft.after(index + 2), declaration.span.stop)
            while draft.bare(following) == ".":
                following += 2
            draft.replace(range(index, following))
            notes.append(f"{declaration} ran without the file in its `{word}`")
        elif declaration.kind == "flow" and not keyed and index in declaration.body:
            following = _statement(draft, index, notes)
        index = following


def _statement(draft: Draft, index: int, notes: list[str]) -> int:
    """Look at one word of a flow, and say where to go on."""
    word = draft.bare(index)
    if word == "listen" and draft.bare(index - 1) not in (":", ".", "=") and draft.is_word(index + 1):
        stop = index + (4 if draft.bare(index + 2) == "as" else 2)
        stop = draft.after(stop) if draft.bare(stop) == "{" else stop
        draft.replace(range(index, stop))
        notes.append(f"the `listen` on line {draft.line(index)} was left out")
        return stop
    if word == "quant" and draft.bare(index + 1) == "(":
        for here in range(index, draft.after(index + 1)):
            if (draft.value(here), draft.bare(here + 1)) == ("backend", ":") and draft.value(here + 2) != "quant_sim":
                draft.replace(range(here + 2, here + 3), "quant_sim")
                notes.append(f"the `quant` on line {draft.line(index)} ran on the simulator")
    # No verb that we know takes an address straight after it.
    addressed = draft.kind(index + 1) == "string" and _ADDRESS.match(draft.value(index + 1))
    if addressed and draft.kind(index) == "name" and word not in _BEFORE_TEXT:
        raise refuse(draft, index)
    return index + 1


def _apart_from_server(source: str, policy: Policy) -> str:
    draft = Draft(source)
    found = declarations(draft)
    flows = {declaration.name for declaration in found if declaration.kind == "flow"}
    declared = {declaration.name for declaration in found}
    for index in (index for one in found if one.kind in ("flow", "run") for index in one.span):
        word = draft.bare(index)
        named = index + (2 if word == "apply" and draft.bare(index + 1) == ":" else 1)
        name = draft.value(named)
        if not draft.is_word(named) or draft.bare(index - 1) in (":", ".", "="):
            continue
        calls = word in _CALLS or named == index + 2
        if calls and name not in declared and policy.tools_run:
            raise Refusal(
                f"`{word}` names something that the program does not declare, which on a running server may be real.",
                "Declare it, or run without --url.",
                line=draft.line(index),
            )
        renames = (calls or word == "flow") and name in flows and not name.startswith(SHARED_PREFIX)
        if renames and not policy.case:
            draft.replace(range(named, named + 1), SHARED_PREFIX + name)
    return draft.text()

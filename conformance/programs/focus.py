"""A program cut down to what one of its flows needs, and made to run the same way every time."""

from typing import Final

from conformance.programs.accesses import WRITES, Access, accesses
from conformance.programs.declarations import Declaration, declarations
from conformance.programs.draft import Draft
from conformance.programs.wiring import Body

_ON_DEMAND: Final = ("flow", "axonstore", "resource", "corpus", "lease", "budget")


def focused(source: str, flow: str) -> str:
    """Without the flows, stores, resources and budgets that nothing else names.

    A flow is then not judged by another's `hibernate`, and needs no table for another's store.
    """
    draft = Draft(source)
    found = declarations(draft)
    spare = [one for one in found if one.kind in _ON_DEMAND and (one.kind, one.name) != ("flow", flow)]
    reached = [one for one in found if one not in spare]
    named = {flow}
    while reached:
        # What follows `run` is another's name, and not its own.
        named |= {draft.value(index) for one in reached for index in one.span[1 if one.kind == "run" else 2 :]}
        reached = [one for one in spare if named & _names(draft, one)]
        spare = [one for one in spare if one not in reached]
    for declaration in spare:
        draft.replace(declaration.span)
    return draft.text()


def _names(draft: Draft, declaration: Declaration) -> set[str]:
    """The names whose mention keeps a declaration."""
    if declaration.kind == "lease":
        return {draft.value(index + 2) for index in declaration.body if draft.value(index) == "resource"}
    if declaration.kind == "budget":
        return {draft.value(index + 1) for index in declaration.body if draft.bare(index) == "("}
    # Where one flow listens, the compiler wants the flow that publishes.
    published = {draft.value(index + 1) for index in declaration.body if draft.bare(index) == "publish"}
    return {declaration.name, *published}


def in_database(draft: Draft, store: Declaration) -> bool:
    body = Body(draft, store, [])
    return bool("postgresql" in body.values("backend") or (body.values("resource") and not body.values("backend")))


def unraced(source: str, *, scripted: bool) -> tuple[str, list[str]]:
    """Run in turn the branches of a `par` whose outcome depends on which is first, and say which those are.

    A second run shows such noise only by chance. `scripted` tables may number their rows as they come.
    """
    draft = Draft(source)
    found = declarations(draft)
    stored = {one.name for one in found if one.kind == "axonstore" and in_database(draft, one)}
    uses = [use for use in accesses(draft, found) if use.store in stored]
    budgets = {draft.value(index) for one in found if one.kind == "budget" for index in one.body}
    notes = []
    for index in range(len(draft)):
        if (draft.bare(index), draft.bare(index + 1)) == ("par", "{"):
            span = range(index, draft.after(index + 1))
            rationed = [draft.value(i + 1) for i in span if draft.bare(i) == "use" and draft.value(i + 1) in budgets]
            prize = rationed[0] if len(rationed) > 1 else _contested(uses, span, scripted=scripted)
            if prize:
                draft.replace(range(index, index + 1), "if true")
                notes.append(f"the `par` on line {draft.line(index)} ran in turn: its branches race for `{prize}`")
    return draft.text(), notes


def _contested(uses: list[Access], span: range, *, scripted: bool) -> str:
    for store in dict.fromkeys(use.store for use in uses if use.index in span and use.verb in WRITES):
        # A corpus is declared elsewhere, so any branch may be walking it.
        inside = [use for use in uses if use.store == store and (use.index in span or use.verb == "navigate")]
        only_added = all(use.verb == "persist" for use in uses if use.store == store)
        if len(inside) > 1 and (scripted or not only_added):
            return store
    return ""

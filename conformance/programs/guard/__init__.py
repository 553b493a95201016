"""Rewriting a program so that all it can reach is ours, or refusing it.

It is an allow-list. Each construct declares its `reach`, and one that declares none is refused. The parser says where
each declaration stands, but what is inside one is judged token by token: a runtime may read unknown text otherwise
than we do.

    screening   what is refused or left out
    wiring      the fields of tools, stores and resources
    server      what more is ruled out on a server that is already running
    sql         the user's own SQL
"""

from dataclasses import dataclass

from conformance.corpus.addresses import OUR_DATABASE, OUR_RESOURCE
from conformance.language import tree
from conformance.language.lexer import quote
from conformance.programs.guard.policy import Policy
from conformance.programs.guard.screening import Screening
from conformance.programs.guard.server import SHARED_PREFIX, apart_from_server
from conformance.programs.guard.wiring import FieldEditor, redirect

__all__ = ["SHARED_PREFIX", "GuardedSource", "Policy", "as_written", "guard"]


@dataclass(frozen=True)
class GuardedSource:
    source: str
    notes: tuple[str, ...]
    """How it differs from what the user wrote, in more than its addresses."""


def guard(source: str, policy: Policy) -> GuardedSource:
    """Raises `Refusal`."""
    screening = Screening(source)
    for declaration in screening.declarations:
        if declaration.construct.reach is tree.Reach.SERVES:
            screening.leave_out(declaration)
            continue
        if policy.shared and declaration.construct.server_wide:
            cause = "shares its state with whatever else a running server holds"
            raise screening.refusal(declaration, cause, "Run it without --url.")
        screening.refuse_hidden_declarations(declaration)
        if declaration.construct.reach is tree.Reach.WIRED:
            redirect(FieldEditor(screening, declaration), policy)
        else:
            screening.screen_text(declaration, policy)
    guarded = screening.rewrite.text()
    if policy.shared:
        guarded = apart_from_server(guarded, policy)
    return GuardedSource(guarded, tuple(screening.notes))


def as_written(source: str) -> str:
    """The program with only its addresses changed, for a compiler to judge. It is never run."""
    screening = Screening(source)
    for declaration in screening.declarations:
        keyword = declaration.construct.keyword
        if keyword not in ("tool", "axonstore", "resource"):
            continue
        fields = FieldEditor(screening, declaration)
        if keyword == "axonstore" and fields.values("connection"):
            fields.put("connection", quote(OUR_DATABASE))
        elif keyword == "tool" and any("://" in value for value in fields.values("runtime")):
            fields.put("runtime", quote(fields.name))
        elif keyword == "resource" and any("://" in value for value in fields.values("endpoint")):
            fields.put("endpoint", quote(OUR_RESOURCE))
    return screening.rewrite.text()

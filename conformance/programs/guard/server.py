"""Keeping a program apart from the real flows and tools of a server that is already running."""

from typing import Final

from conformance.language import tree
from conformance.language.token_list import TokenList
from conformance.programs.guard.policy import Policy
from conformance.programs.guard.screening import Screening, follows_a_key
from conformance.programs.refusal import Refusal

SHARED_PREFIX: Final = "Conformance_"
"""Put before a flow's name on a running server, where it would otherwise replace the real flow."""

_CALLS: Final = ("use", "use_tool", "run", "emit", "publish", "discover", "mint", "rotate", "navigate", "drill")
"""The keywords after which a server looks a name up among all that it holds."""


def apart_from_server(source: str, policy: Policy) -> str:
    """Rename the flows, and refuse a call to anything that the program does not declare."""
    screening = Screening(source)
    tokens = screening.tokens
    declared = set(map(tree.declared_name, screening.declarations))
    flows = {tree.declared_name(found) for found in screening.declarations if found.construct.keyword == "flow"}
    for declaration in screening.declarations:
        if declaration.construct.keyword not in ("flow", "run"):
            continue
        for index in screening.parsed.span(declaration):
            position = _name_after(tokens, index)
            if position is None:
                continue
            word, name = tokens.bare(index), tokens.value(position)
            if word != "flow" and name not in declared and policy.tools_run:
                cause = "names something that the program does not declare, which on a running server may be real."
                raise Refusal(f"`{word}` {cause}", "Declare it, or run without --url.", line=tokens.line(index))
            if name in flows and not name.startswith(SHARED_PREFIX) and not policy.case:
                screening.rewrite.replace_token(position, SHARED_PREFIX + name)
    return screening.rewrite.text()


def _name_after(tokens: TokenList, index: int) -> int | None:
    """If this word calls something or declares a flow, where its name stands."""
    word = tokens.bare(index)
    if word == "apply" and tokens.is_key(index):
        position = index + 2
    elif word in (*_CALLS, "flow"):
        position = index + 1
    else:
        return None
    if not tokens.is_word(position) or follows_a_key(tokens, index):
        return None
    return position

"""`par` runs its branches at once, waits for them all and keeps them apart."""

import os.path
from collections import defaultdict
from itertools import combinations, permutations
from typing import Literal

from conformance.clauses.comparison import Seen, show
from conformance.clauses.declaration import (
    HELD,
    MODE_LAW,
    NOT_APPLICABLE,
    Outcome,
    blocked,
    clause,
    golden_clause,
    manual,
    violation,
)
from conformance.clauses.order import site_of
from conformance.model.facts import Site
from conformance.model.observation import Call, Token
from conformance.model.values import leaves, reread, same

PAR = MODE_LAW.corollary(2)


def cut_short(seen: Seen) -> bool:
    """Whether a branch may have aborted or returned. Nothing says how far its siblings get then."""
    return seen.facts.has("par") and (not seen.completed or seen.facts.has("par>return"))


def barriers(seen: Seen, name: str, kind: Literal["call", "token"], message: str) -> Outcome:
    """Whether every request that a spy held was released by the event that it waited for."""
    held = [call for call in seen.run.calls if call.barrier == kind]
    if held and all(call.released for call in held):
        return HELD
    if held and _awaited_were_made(seen):
        return violation(message, expected="the held request is released", actual="it waited in vain")
    # A node that never ran is another clause's finding, and says nothing of timing.
    return blocked("a request of the barrier was never made") if seen.case.clause == name else NOT_APPLICABLE


def _awaited_were_made(seen: Seen) -> bool:
    asked = [leaf for call in seen.run.calls for leaf in leaves(call.body)]
    said = [call.answer for call in seen.run.model_calls]
    return all(
        any(awaited in text for text in texts)
        for script in (*seen.case.model, *seen.case.tools)
        for awaited, texts in ((script.until_call, asked), (script.until_token, said))
        if awaited
    )


@clause("par.concurrent", "must", PAR)
def concurrent(seen: Seen) -> Outcome:
    """Branches overlap: a request that is held until its sibling's arrives is released."""
    return barriers(seen, "par.concurrent", "call", "the branches run one after another")


def _placed(seen: Seen) -> list[tuple[Call, Site]]:
    calls = (call for call in seen.run.calls if not call.late)
    return [(call, site) for call in calls if (site := site_of(call, seen.facts))]


@clause("par.join", "must", MODE_LAW.with_page("par.md"), pins=("outcome", "tools", "prompts", "rows"))
def join(seen: Seen) -> Outcome:
    """Each branch runs once, and all have ended before the next node starts."""
    if not seen.facts.has("par") or seen.facts.has("anchor:checked", "navigate:flat"):
        return NOT_APPLICABLE
    outcome = NOT_APPLICABLE
    sites = seen.facts.sites
    placed = sorted(_placed(seen), key=lambda pair: sites.index(pair[1]))
    for (inside, branch), (after, site) in permutations(placed, 2):
        if set(branch.lanes) <= set(site.lanes) or branch.concurrent(site):
            continue
        if set(site.loops) & set(branch.loops):
            # In a loop, what follows the join is told by time and not by its place in the text.
            follows = after.started > inside.started
        else:
            follows = sites.index(site) > sites.index(branch)
        if follows and after.started < inside.ended:
            return violation(
                "the next node starts before the branches have ended",
                expected=f"{site.name} after {branch.name} has ended",
                actual="before",
            )
        if follows:
            outcome = HELD
    return outcome


@clause("par.multiplexed", "must", PAR)
def multiplexed(seen: Seen) -> Outcome:
    """One branch's tokens reach the client while an earlier branch is still waiting."""
    if not (seen.streamed and seen.facts.has("par")):
        return NOT_APPLICABLE
    return barriers(seen, "par.multiplexed", "token", "a branch's tokens wait for an earlier branch")


def _origin(token: Token, said: list[tuple[Call, Site]], sites: tuple[Site, ...]) -> Site | None:
    named = [site for site in sites if site.kind == "model" and site.name == token.step]
    found = named or list({site for call, site in said if token.text.strip() and token.text in call.answer})
    return found[0] if len(found) == 1 else None


def _is_key(label: str, branches: dict[Site, list[Token]]) -> bool:
    """Whether a field is shared by the events of a branch and tells concurrent branches apart.

    A path such as `par[0].step[1]` counts, by the prefix that its branch's events share.
    """
    values: dict[Site, set[str]] = {}
    for site, tokens in branches.items():
        values[site] = {token.labels.get(label, "") for token in tokens}
        if "" in values[site]:
            return False
    path = not any(
        token.labels[label] == token.step or token.labels[label].isdigit()
        for tokens in branches.values()
        for token in tokens
    )
    for one, other in combinations(values, 2):
        if one.concurrent(other):
            for mine, theirs in ((values[one], values[other]), (values[other], values[one])):
                prefix = os.path.commonprefix(sorted(mine))  # noqa: RUF071 (these are not file paths)
                if len(mine) > 1 and (not path or any(value.startswith(prefix) for value in theirs)):
                    return False
                if mine & theirs:
                    return False
    return True


@clause("par.branch_key", "must", PAR)
def branch_key(seen: Seen) -> Outcome:
    """Every streamed event of a branch carries a key that says which branch it came from."""
    if not (seen.streamed and seen.facts.has("par>step")):
        return NOT_APPLICABLE
    said = [(call, site) for call, site in _placed(seen) if call.kind == "model"]
    branches: dict[Site, list[Token]] = defaultdict(list)
    for token in seen.reply.tokens:
        site = _origin(token, said, seen.facts.sites)
        # A key may change from one turn of a loop to the next.
        if site and site.lanes and not site.loops:
            branches[Site("model", "", lanes=site.lanes)].append(token)
    if not any(one.concurrent(other) for one, other in combinations(branches, 2)):
        return NOT_APPLICABLE
    labels = {label for tokens in branches.values() for token in tokens for label in token.labels}
    if any(_is_key(label, branches) for label in labels):
        return HELD
    return violation(
        "no field of the events says which branch they came from",
        expected="a field with one value for each branch",
        actual=f"fields {show(sorted(labels))}",
    )


@clause("par.attribution", "must", MODE_LAW, universal=False)
def attribution(seen: Seen) -> Outcome:
    """A reply that lists results by node files each branch's result under that branch.

    Only cases that force an order with barriers are judged, so that the verdict repeats.
    """
    placed = [(call, site) for call, site in _placed(seen) if site.lanes]
    names = {name for name, _ in seen.reply.nodes}
    # A reply may list steps and leave out tools, but not one step without its siblings.
    kinds = {site.kind for _, site in placed if site.name in names}
    due = [(call, site) for call, site in placed if site.kind in kinds]
    if not due:
        return NOT_APPLICABLE
    filed = [(name, reread(value)) for name, value in seen.reply.nodes]
    for call, site in due:
        if not any(name == site.name and same(value, reread(call.answer)) for name, value in filed):
            return violation(
                "a branch's result is lost or filed under another branch",
                expected="each result under the node that gave it",
                actual="misfiled",
            )
    return HELD


golden_clause(
    "par.results",
    "compat",
    manual("axon-lang 4.5.0"),
    "A binding that a branch makes is its own: no sibling sees it, and it is gone after the join.",
    pins=("tools",),
)

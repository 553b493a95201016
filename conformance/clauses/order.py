"""Effects as a partial order: which calls may overlap, and one canonical listing of them."""

from collections.abc import Callable, Sequence

from conformance.model.facts import Facts, Site
from conformance.model.observation import Call
from conformance.model.values import Json, canonical, leaves


def sites_of(call: Call, facts: Facts) -> list[Site]:
    """The places that a call may have come from. When in doubt, more of them."""
    alike = [site for site in facts.sites if site.kind == call.kind and site.slug == call.name]
    return alike if len(alike) < 2 else _fitting(call, alike) or alike


def _fitting(call: Call, sites: Sequence[Site]) -> list[Site]:
    text = "\n".join(leaves(call.body))
    return [site for site in sites if all(piece in text for piece in site.fragments)]


def stray(call: Call, facts: Facts) -> bool:
    """Whether a call is one to the model that no step of the program asks for."""
    return call.kind == "model" and not _fitting(call, sites_of(call, facts))


def site_of(call: Call, facts: Facts) -> Site | None:
    sites = sites_of(call, facts)
    return sites[0] if len(sites) == 1 and not stray(call, facts) else None


def _may_overlap(left: list[Site], right: list[Site]) -> bool:
    return not left or not right or any(a.concurrent(b) for a in left for b in right)


def listed(calls: Sequence[Call], facts: Facts, show: Callable[[Call], Json]) -> list[Json]:
    """List calls so that two runs get one listing exactly when they differ only in scheduling.

    This is the lexicographic normal form of a trace: again and again, take the least call that
    no earlier call has to precede.
    """
    if not facts.has("par"):
        return [show(call) for call in calls]
    waiting = [
        (canonical(shown := show(call)), shown, [] if stray(call, facts) else sites_of(call, facts)) for call in calls
    ]
    result = []
    while waiting:
        free = [
            index
            for index, (_, _, sites) in enumerate(waiting)
            if all(_may_overlap(sites, earlier[2]) for earlier in waiting[:index])
        ]
        result.append(waiting.pop(min(free, key=lambda index: waiting[index][0]))[1])
    return result

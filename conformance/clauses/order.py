"""Effects as a partial order: which calls may overlap, and one canonical listing of them."""

from collections.abc import Callable, Sequence

from conformance.model.facts import Facts, Site
from conformance.model.observation import Call
from conformance.model.values import Json, canonical, leaves


def sites_of(call: Call, facts: Facts) -> list[Site]:
    """The places that a call may have come from. When in doubt, more of them."""
    alike = [site for site in facts.sites if site.kind == call.kind and site.slug == call.name]
    if len(alike) < 2:
        return alike
    text = "\n".join(leaves(call.body))
    return [site for site in alike if all(piece in text for piece in site.fragments)] or alike


def site_of(call: Call, facts: Facts) -> Site | None:
    sites = sites_of(call, facts)
    return sites[0] if len(sites) == 1 else None


def _may_overlap(left: list[Site], right: list[Site]) -> bool:
    return not left or not right or any(a.concurrent(b) for a in left for b in right)


def listed(calls: Sequence[Call], facts: Facts, show: Callable[[Call], Json]) -> list[Json]:
    """List calls so that two runs get one listing exactly when they differ only in scheduling.

    This is the lexicographic normal form of a trace: again and again, take the least call that
    no earlier call has to precede.
    """
    if not facts.has("par"):
        return [show(call) for call in calls]
    waiting = [(canonical(shown := show(call)), shown, sites_of(call, facts)) for call in calls]
    result = []
    while waiting:
        free = [
            index
            for index, (_, _, sites) in enumerate(waiting)
            if all(_may_overlap(sites, earlier[2]) for earlier in waiting[:index])
        ]
        result.append(waiting.pop(min(free, key=lambda index: waiting[index][0]))[1])
    return result

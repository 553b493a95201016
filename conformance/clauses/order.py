"""Effects as a partial order: which calls may overlap, and one canonical listing of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from conformance.model.facts import Facts, Site
from conformance.model.observation import Call
from conformance.model.scripts import request_text
from conformance.model.values import Json, canonical


def sites_of(call: Call, facts: Facts) -> list[Site]:
    """The places that a call may have come from. When in doubt, more of them."""
    alike = [site for site in facts.sites if site.kind == call.kind and site.slug == call.name]
    if len(alike) < 2:
        return alike
    return _fitting(call, alike) or alike


def _fitting(call: Call, sites: Sequence[Site]) -> list[Site]:
    text = request_text(call)
    return [site for site in sites if all(piece in text for piece in site.fragments)]


def stray(call: Call, facts: Facts) -> bool:
    """Whether a call is one to the model that no step of the program asks for."""
    return call.kind == "model" and not _fitting(call, sites_of(call, facts))


def site_of(call: Call, facts: Facts) -> Site | None:
    sites = sites_of(call, facts)
    return sites[0] if len(sites) == 1 and not stray(call, facts) else None


@dataclass(frozen=True)
class _Waiting:
    shown: Json
    sort_key: str
    sites: list[Site]
    """Empty for a call that no place in the program accounts for."""

    def may_overlap(self, other: "_Waiting") -> bool:
        if not self.sites or not other.sites:
            return True
        return any(mine.concurrent(theirs) for mine in self.sites for theirs in other.sites)


def listed(calls: Sequence[Call], facts: Facts, show: Callable[[Call], Json]) -> list[Json]:
    """List calls so that two runs get one listing exactly when they differ only in scheduling.

    This is the lexicographic normal form of a trace: again and again, take the least call that
    no earlier call has to precede.
    """
    if not facts.has("par"):
        return [show(call) for call in calls]
    waiting = []
    for call in calls:
        shown = show(call)
        sites = [] if stray(call, facts) else sites_of(call, facts)
        waiting.append(_Waiting(shown, canonical(shown), sites))
    result = []
    while waiting:
        free = []
        for place, candidate in enumerate(waiting):
            if all(candidate.may_overlap(earlier) for earlier in waiting[:place]):
                free.append(place)
        least = min(free, key=lambda place: waiting[place].sort_key)
        result.append(waiting.pop(least).shown)
    return result

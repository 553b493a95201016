"""Effects as a partial order: which calls may overlap, and one canonical listing of them.

A `par` may have hundreds of branches, and every pair of calls is compared. So a set of sites is held as an integer with
one bit for each site, which makes a comparison one `&`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from conformance.model.facts import Facts, Site
from conformance.model.observation import Call
from conformance.model.scripts import request_text
from conformance.model.values import Json, canonical


@dataclass(frozen=True)
class _Origin:
    """Where a request may have come from."""

    numbers: tuple[int, ...]
    """Of the sites. Equal programs share a map, and a caller has to get its own sites back."""
    is_stray: bool
    own: int
    """Those sites as bits. None is set for a call that no place in the program accounts for."""
    beside: int
    """The sites that run at the same time as any of those."""

    def may_overlap(self, other: "_Origin") -> bool:
        return not self.own or not other.own or bool(self.beside & other.own)


class _SiteMap:
    def __init__(self, sites: tuple[Site, ...]) -> None:
        self._sites = sites
        self._beside = _concurrent_sites(sites)
        # Each mode makes the same requests, and several clauses ask about each.
        self._origin = lru_cache(maxsize=len(sites) + 256)(self._find_origin)

    def origin(self, call: Call) -> _Origin:
        return self._origin(call.kind, call.name, request_text(call))

    def _find_origin(self, kind: str, slug: str, text: str) -> _Origin:
        alike = []
        fitting = []
        for number, site in enumerate(self._sites):
            if site.kind == kind and site.slug == slug:
                alike.append(number)
                if all(map(text.__contains__, site.fragments)):
                    fitting.append(number)
        is_stray = kind == "model" and not fitting
        # Any text fits an ask with no words, also a turn that a runtime adds to another step's ask.
        is_unsure = any(self._sites[number].has_wordless_ask for number in fitting)
        numbers = alike if is_unsure else fitting or alike
        own = beside = 0
        if not is_stray:
            for number in numbers:
                own |= 1 << number
                beside |= self._beside[number]
        return _Origin(tuple(numbers), is_stray, own, beside)


def _concurrent_sites(sites: Sequence[Site]) -> list[int]:
    """For each site, those in another branch of a `par` around it. One that floats is beside all."""
    in_par: dict[int, int] = defaultdict(int)
    in_branch: dict[tuple[int, int], int] = defaultdict(int)
    floating = 0
    for number, site in enumerate(sites):
        if site.floats:
            floating |= 1 << number
        for par, branch in site.lanes:
            in_par[par] |= 1 << number
            in_branch[par, branch] |= 1 << number
    found = []
    for site in sites:
        beside = (1 << len(sites)) - 1 if site.floats else floating
        for par, branch in site.lanes:
            beside |= in_par[par] & ~in_branch[par, branch]
        found.append(beside)
    return found


_site_map = lru_cache(maxsize=4)(_SiteMap)


def sites_of(call: Call, facts: Facts) -> list[Site]:
    """The places that a call may have come from. When in doubt, more of them."""
    return [facts.sites[number] for number in _site_map(facts.sites).origin(call).numbers]


def stray(call: Call, facts: Facts) -> bool:
    """Whether a call is one to the model that no step of the program asks for."""
    return _site_map(facts.sites).origin(call).is_stray


def site_of(call: Call, facts: Facts) -> Site | None:
    origin = _site_map(facts.sites).origin(call)
    return facts.sites[origin.numbers[0]] if len(origin.numbers) == 1 and not origin.is_stray else None


class Schedule:
    """A run's calls, to be taken out in any order in which another run could have made them."""

    def __init__(self, calls: Sequence[Call], facts: Facts) -> None:
        self._followers: list[list[int]] = [[] for _ in calls]
        self._waits_for = [0] * len(calls)
        if facts.has("par"):
            self._order_by_sites(list(map(_site_map(facts.sites).origin, calls)))
        else:
            for later in range(1, len(calls)):
                self._order(later - 1, later)
        self.free = {place for place, count in enumerate(self._waits_for) if not count}
        """The places of the calls that are left, and that no call that is left has to precede."""

    def _order_by_sites(self, origins: list[_Origin]) -> None:
        for later, origin in enumerate(origins):
            for earlier in range(later):
                if not origin.may_overlap(origins[earlier]):
                    self._order(earlier, later)

    def _order(self, earlier: int, later: int) -> None:
        self._followers[earlier].append(later)
        self._waits_for[later] += 1

    def take(self, place: int) -> None:
        self.free.remove(place)
        for follower in self._followers[place]:
            self._waits_for[follower] -= 1
            if not self._waits_for[follower]:
                self.free.add(follower)


def listed(calls: Sequence[Call], facts: Facts, show: Callable[[Call], Json]) -> list[Json]:
    """List calls so that two runs get one listing exactly when they differ only in scheduling.

    This is the lexicographic normal form of a trace: again and again, take the least call that
    no earlier call has to precede.
    """
    shown = [show(call) for call in calls]
    if not facts.has("par"):
        return shown
    sort_keys = [(canonical(each), place) for place, each in enumerate(shown)]
    schedule = Schedule(calls, facts)
    result = []
    while schedule.free:
        least = min(schedule.free, key=sort_keys.__getitem__)
        schedule.take(least)
        result.append(shown[least])
    return result

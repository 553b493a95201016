"""Drawing one example: a campaign, a subset of the features, the node that the campaign is about, and a flow round it.

Each example has only some of the features, so that rare combinations come up (swarm testing).
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Final

from conformance.fuzz.example import Example
from conformance.fuzz.generation import barriers, faults, histories, mutations, nodes, walks, worlds
from conformance.fuzz.generation.builder import Builder, Choose
from conformance.fuzz.generation.campaigns import CAMPAIGNS, DATABASE, FEATURES, NEED_TABLES, Campaign
from conformance.fuzz.generation.grammar.outlines import Grammar, at_random, with_a_checked_call
from conformance.fuzz.generation.grammar.pairs import PairPlan, Turn
from conformance.fuzz.generation.grammar.pool import Pool, can_be_spliced
from conformance.fuzz.generation.grammar.splices import spliced
from conformance.fuzz.generation.graphs import Grower
from conformance.fuzz.generation.seeds import WORLDS, in_another_world
from conformance.language.capabilities import CAPABILITIES
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION
from conformance.model.errors import InputError, suggest
from conformance.prediction.relations import RELATIONS

_FITS_A_SEED: Final = {name: world.fits for name, world in WORLDS.items()} | {"splices": can_be_spliced}
"""The campaigns that take seeds, each with what it asks of one."""


@dataclass(frozen=True)
class _Aim:
    """What an example is to show, beside what its nodes do. The fields are those of `Example`."""

    focus: str = ""
    barrier: str = ""
    mutation: str = ""


class Generator:
    def __init__(
        self,
        campaigns: Iterable[str],
        without: Iterable[str],
        capabilities: Iterable[str],
        edition: int = FIRST_EDITION,
        *,
        seeds: Sequence[Case] = (),
        pool: Pool | None = None,
        turn: Turn | None = None,
    ) -> None:
        """Raises `InputError` for an unknown name, or if no campaign is left to run.

        With `seeds`, every example is made from one of them. A fuzzing job gives a `pool`, and only then are programs
        spliced and pairs gone through: both depend on what ran before, which Hypothesis could not replay.
        """
        chosen, banned = list(campaigns), set(without)
        _require_known("campaign", chosen, list(CAMPAIGNS))
        _require_known("feature", banned, [*FEATURES, DATABASE, *CAPABILITIES])
        if seeds:
            _require_take_seeds(chosen)
        if DATABASE in banned:
            banned |= NEED_TABLES
        self._banned, self._edition = frozenset(banned), edition
        self.grammar = Grammar(list(capabilities), banned)
        self.pairs = PairPlan(self.grammar, turn or Turn())
        self._pool, self._has_seeds = pool, bool(seeds)
        self._seeds = {name: list(filter(fits, seeds)) for name, fits in _FITS_A_SEED.items()}
        self._gated = sorted(self.grammar.allowed & set(faults.GATED))
        self._lottery = [name for name in chosen or CAMPAIGNS if self._can_run(name) for _ in range(self._weight(name))]
        if seeds and not self._lottery:
            raise InputError("None of these campaigns fits any of the seeds.", "Choose another campaign or edition.")
        if not self._lottery:
            raise InputError(
                "None of these campaigns can run.", "Leave out fewer features, or choose another campaign or edition."
            )

    def _can_run(self, name: str) -> bool:
        if CAMPAIGNS[name].edition > self._edition:
            return False
        if name in ("pairs", "splices") and self._pool is None:
            return False
        if self._has_seeds:
            return bool(self._seeds.get(name))
        if name == "gated":
            return bool(self._gated)
        return self._banned.isdisjoint(CAMPAIGNS[name].always[:1])

    def _weight(self, name: str) -> int:
        """Within the laws' own constructs a prediction sees more, so the rest count for what a runner has beyond."""
        campaign = CAMPAIGNS[name]
        if campaign.predicted or self._has_seeds:
            return campaign.weight
        # What there is to combine grows with the square of the kinds.
        return max(round(campaign.weight * self.grammar.breadth**2), 1)

    @property
    def unpredicted_share(self) -> float:
        return sum(not CAMPAIGNS[name].predicted for name in self._lottery) / len(self._lottery)

    def only_predicted(self) -> "Generator":
        """The same, without the campaigns that the laws alone judge, unless it has no others."""
        other = copy(self)
        other._lottery = [name for name in self._lottery if CAMPAIGNS[name].predicted] or self._lottery
        return other

    def draw(self, choose: Choose) -> Example:
        """Only a splice raises `Invalid`."""
        name = self._lottery[choose(len(self._lottery))]
        if name == "splices":
            assert self._pool is not None
            return spliced(self.grammar, self._pool, self._seeds[name], choose)
        if self._has_seeds:
            return in_another_world(name, self._seeds[name], choose)
        if name == "pairs":
            return self.pairs.example(choose)
        if name == "grammar":
            return at_random(self.grammar, choose)
        if name == "checks":
            return with_a_checked_call(self.grammar, choose)
        return self._predicted(name, choose)

    def _predicted(self, name: str, choose: Choose) -> Example:
        campaign = CAMPAIGNS[name]
        builder = Builder(choose, _features(choose, campaign) - self._banned, has_tables="stores" not in self._banned)
        focus = builder.pick(campaign.focus)
        size = 1 + builder.below(campaign.size)
        if focus == "navigate.deterministic":
            # That clause takes every walk of a case for the same one.
            size = 0
        grower = Grower(builder, size, (*campaign.always, *campaign.often))
        aim = self._plant(name, focus, grower)
        body = grower.flow()
        _draw_settings(builder)
        relation = builder.pick(list(RELATIONS)) if campaign.relations and builder.one_in(8) else ""
        example = builder.example(body, name)
        return replace(example, focus=aim.focus, barrier=aim.barrier, mutation=aim.mutation, relation=relation)

    def _plant(self, campaign: str, focus: str, grower: Grower) -> _Aim:
        """Have the grower make the node that the campaign is about."""
        builder = grower.builder
        if focus == "navigate.deterministic" and "navigate" not in self._banned:
            grower.plant(walks.repeated_walk)
        elif campaign == "empty" and "live-graphs" not in self._banned:
            grower.plant(walks.live_graph)
        elif campaign == "failure":
            grower.plant(builder.pick(faults.TABLELESS_FAULTS if DATABASE in self._banned else faults.FAULTS))
            return _Aim("failure.typed_output" if builder.one_in(12) else "")
        elif campaign == "par":
            grower.plant(grower.requests)
            return _Aim(focus, barrier=builder.pick(list(barriers.KINDS)))
        elif campaign in worlds.WORLDS:
            grower.plant(worlds.WORLDS[campaign], first=not builder.one_in(3))
        elif campaign == "histories":
            grower.plant(histories.history, first=True)
        elif campaign == "gated":
            grower.plant(faults.GATED[builder.pick(self._gated)])
        elif campaign == "compile" and builder.one_in(4):
            grower.plant(nodes.apply)
        elif campaign == "compile":
            grower.plant(mutations.target)
            return _Aim(focus, mutation=builder.pick(list(mutations.MUTATIONS)))
        elif builder.maybe("step", 6):
            return _Aim(focus, barrier="token")
        return _Aim(focus)


def _require_known(what: str, given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f'There is no {what} "{name}".', suggest(name, known))


def _require_take_seeds(campaigns: Iterable[str]) -> None:
    for name in campaigns:
        if name not in _FITS_A_SEED:
            raise InputError(f'The campaign "{name}" takes no --seeds.', f"These do: {', '.join(_FITS_A_SEED)}.")


def _features(choose: Choose, campaign: Campaign) -> frozenset[str]:
    drawn = set(campaign.always)
    for name, usual_share in FEATURES.items():
        share = 0.5 if name in campaign.often else usual_share
        # The lowest choice leaves the feature out, so that an example shrinks towards none.
        if share and choose(64) >= 64 * (1 - share):
            drawn.add(name)
    return frozenset(drawn.difference(campaign.never))


def _draw_settings(builder: Builder) -> None:
    if "personas" in builder.features:
        builder.settings += builder.pick((["persona"], ["persona", "second persona", "run"], ["second persona", "run"]))
    if "anchors" in builder.features:
        builder.settings += builder.pick((["anchor"], ["anchor", "second anchor"]))
    if "checked-anchors" in builder.features:
        builder.settings.append("checked anchor")

"""Hypothesis strategies for AXON programs. This module is public API.

@given(cases(campaigns=["par"], without=["database"]))
def test_my_runtime(case): ...
"""

from collections.abc import Callable, Iterable
from functools import cache

from hypothesis import strategies as st

from conformance.fuzz import barriers, mutations, nodes
from conformance.fuzz.assembly import assemble
from conformance.fuzz.campaigns import CAMPAIGNS, DATABASE, FEATURES, NEED_TABLES, Campaign
from conformance.fuzz.draft import Choose, Draft
from conformance.fuzz.example import Example, Invalid, program_of
from conformance.fuzz.graphs import Grower
from conformance.fuzz.relations import RELATIONS
from conformance.language import tree
from conformance.model.case import Case
from conformance.model.errors import InputError, suggest

__all__ = ["CAMPAIGNS", "FEATURES", "Example", "case_of", "cases", "examples", "programs"]

_CHOICES = st.binary(min_size=400, max_size=400)


def cases(
    *, campaigns: Iterable[str] = (), without: Iterable[str] = (), capabilities: Iterable[str] = ()
) -> st.SearchStrategy[Case]:
    """Cases for a bench to run: a program, its world, and what the reference predicts where that is specified.

    `campaigns` are keys of `CAMPAIGNS`, all by default. `without` names keys of `FEATURES`, or
    "database". `capabilities` are those of the runner, which the campaign "gated" needs.
    """
    return examples(campaigns=campaigns, without=without, capabilities=capabilities).map(case_of)


def programs(*, without: Iterable[str] = ()) -> st.SearchStrategy[tree.Program]:
    """Well-typed syntax trees, which `conformance.language.render` prints."""
    return examples(campaigns=[name for name in CAMPAIGNS if name != "compile"], without=without).map(program_of)


def examples(
    *, campaigns: Iterable[str] = (), without: Iterable[str] = (), capabilities: Iterable[str] = ()
) -> st.SearchStrategy[Example]:
    """As `cases`, but as trees that can be changed before `case_of` makes a case of them."""
    return _stepwise(_grower(campaigns, without, capabilities)).filter(_valid)


def case_of(example: Example) -> Case:
    """Raises `conformance.fuzz.example.Invalid` if the example could accuse a correct runtime."""
    return assemble(example).case


def _valid(example: Example) -> bool:
    try:
        assemble(example)
    except Invalid:
        return False
    return True


def drafts(campaigns: Iterable[str], without: Iterable[str], capabilities: Iterable[str]) -> st.SearchStrategy[Example]:
    """Examples for a campaign, of which the oracle will refuse a few.

    All of an example's choices are one draw. That shrinks badly, which a campaign does not need, but it
    is quicker, and Hypothesis does not spend half of a batch on near copies.
    """
    grow = _grower(campaigns, without, capabilities)
    return _CHOICES.map(iter).map(lambda choices: grow(lambda size: next(choices, 0) % size))


@cache
def _below(size: int) -> st.SearchStrategy[int]:
    return st.integers(0, size - 1)


@st.composite
def _stepwise(draw: st.DrawFn, grow: Callable[[Choose], Example]) -> Example:
    return grow(lambda size: draw(_below(size)))


def _grower(
    campaigns: Iterable[str], without: Iterable[str], capabilities: Iterable[str]
) -> Callable[[Choose], Example]:
    chosen, banned = list(campaigns or CAMPAIGNS), set(without)
    for what, given, known in (("campaign", chosen, list(CAMPAIGNS)), ("feature", banned, [*FEATURES, DATABASE])):
        for name in given:
            if name not in known:
                raise InputError(f'There is no {what} "{name}".', suggest(name, known))
    banned |= NEED_TABLES if DATABASE in banned else set()
    gated = sorted(set(capabilities) & set(nodes.GATED) - banned)
    weighted = [
        name
        for name in chosen
        if (name != "gated" or gated) and not banned & set(CAMPAIGNS[name].always[:1])
        for _ in range(CAMPAIGNS[name].weight)
    ]
    if not weighted:
        raise InputError("None of these campaigns can run.", "Leave out fewer features, or choose another campaign.")
    return lambda choose: _example(choose, weighted[choose(len(weighted))], frozenset(banned), gated)


def _features(choose: Choose, campaign: Campaign) -> frozenset[str]:
    shares = {name: 0.5 if name in campaign.often else share for name, share in FEATURES.items()}
    drawn = frozenset(name for name, share in shares.items() if choose(64) >= 64 * (1 - share))
    return drawn.union(campaign.always).difference(campaign.never)


def _example(choose: Choose, name: str, banned: frozenset[str], gated: list[str]) -> Example:
    campaign = CAMPAIGNS[name]
    draft = Draft(choose, _features(choose, campaign) - banned)
    focus, barrier, mutation = draft.pick(campaign.focus), "", ""
    size = 1 + draft.below(4 if name in ("compile", "gated", "failure") else 7)
    # That clause takes every walk of a case for the same one.
    grower = Grower(draft, 0 if focus == "navigate.deterministic" else size, (*campaign.always, *campaign.often))
    if focus == "navigate.deterministic" and "navigate" not in banned:
        grower.plant(nodes.repeated_walk)
    elif name == "empty" and "live-graphs" not in banned:
        grower.plant(nodes.live_graph)
    elif name == "failure":
        grower.plant(draft.pick(nodes.FAULTS if DATABASE not in banned else nodes.TABLELESS_FAULTS))
        focus = "failure.typed_output" if draft.one_in(12) else ""
    elif name == "par":
        grower.plant(grower.requests)
        barrier = draft.pick(list(barriers.KINDS))
    elif name == "gated":
        grower.plant(nodes.GATED[draft.pick(gated)])
    elif name == "compile":
        grower.plant(nodes.apply if (warns := draft.one_in(4)) else mutations.target)
        mutation = "" if warns else draft.pick(list(mutations.MUTATIONS))
    elif draft.maybe("step", 6):
        barrier = "token"
    body = grower.flow()
    if "personas" in draft.features:
        draft.settings += draft.pick((["persona"], ["persona", "second persona", "run"], ["second persona", "run"]))
    draft.settings += draft.pick((["anchor"], ["anchor", "second anchor"])) if "anchors" in draft.features else []
    draft.settings += ["checked anchor"] * ("checked-anchors" in draft.features)
    return Example(
        body,
        tuple(draft.parameters),
        draft.args,
        tuple(draft.declarations),
        tuple(draft.settings),
        draft.rows,
        tuple(draft.model),
        tuple(draft.tools),
        name,
        focus,
        barrier,
        mutation,
        relation=draft.pick(list(RELATIONS)) if name not in ("compile", "gated") and draft.one_in(8) else "",
    )

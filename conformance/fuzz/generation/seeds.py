"""Drawing a world round one of the user's own cases, which is its seed.

The program stays as it is, and nothing is predicted of it: the runtime is only compared with itself. A campaign
passes over a seed for which a correct runtime might rightly do otherwise in that world.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Final

from conformance.fuzz.example import Example
from conformance.fuzz.generation import histories, values, worlds
from conformance.fuzz.generation.builder import Builder, Choose
from conformance.fuzz.generation.campaigns import CAMPAIGNS
from conformance.language import capabilities, parse
from conformance.model.case import Case, ClientRequest, Script
from conformance.model.stretch import stands_in
from conformance.model.values import Json

_AWKWARD: Final = frozenset({"awkward-data"})


def _other_value(builder: Builder, value: Json) -> Json:
    """One of the same type."""
    match value:
        case bool():
            return builder.one_in(2)
        case int():
            return builder.pick(values.SMALL)
        case str():
            return builder.text(data=True)
        case list():
            return [_other_value(builder, item) for item in value[: builder.below(len(value) + 1)]]
        case dict():
            return {name: _other_value(builder, item) for name, item in value.items()}
    return value


def _other_values(builder: Builder, seed: Case) -> Case:
    """Some arguments stay, and the seed's own scripts answer first, so that its branches are still reached."""
    args = {name: _other_value(builder, value) if builder.one_in(2) else value for name, value in seed.args.items()}
    model, tools = Script(reply=builder.text(data=True)), Script(reply=builder.text(data=True))
    return replace(seed, args=args, model=(*seed.model, model), tools=(*seed.tools, tools))


def _lasting_fault(builder: Builder, seed: Case) -> Case:
    """In one tool, or in the model from one of the seed's scripts on."""
    slugs = sorted({tool.slug for tool in seed.facts.tools.values()})
    if slugs and (seed.facts.cognitive is False or builder.one_in(2)):
        return replace(seed, tools=(Script(tool=builder.pick(slugs), fail=500), *seed.tools))
    answering = seed.model[: builder.below(len(seed.model) + 1)]
    return replace(seed, model=(*answering, Script(fail=builder.pick((400, 500)))))


def _speaking(builder: Builder, seed: Case) -> Case:
    """With a text of several tokens for each call that the seed has no script for."""
    speech = Script(reply=builder.pick(worlds.SPEECH))
    return replace(seed, model=(*seed.model, speech), tools=(*seed.tools, speech))


def _other_deliveries(builder: Builder, seed: Case) -> Case:
    return replace(_speaking(builder, seed), delivery=worlds.some_deliveries(builder))


def _passing_fault(builder: Builder, seed: Case) -> Case:
    """It stands just before the script that it interrupts, and has the same words."""
    case = _speaking(builder, seed)
    places = [place for place, script in enumerate(case.model) if script.reply and not (script.fails or script.call)]
    place = builder.pick(places)
    answer = case.model[place]
    fault = Script(answer.when, reply=answer.reply, times=1, **builder.pick(worlds.PASSING))
    return replace(case, model=(*case.model[:place], fault, *case.model[place:]))


def _long_text(builder: Builder, seed: Case) -> Case:
    """As an argument, or as every answer. The seed's own scripts go, since a `when` might fit only one length."""
    case = replace(seed, stretch={worlds.LONG: builder.pick(worlds.SIZES)}, model=(), tools=())
    names = _text_arguments(seed)
    if names and not builder.one_in(2):
        return replace(case, args={**seed.args, builder.pick(names): worlds.LONG})
    answers = (Script(reply=worlds.LONG),)
    return replace(case, model=answers, tools=answers)


def _history(builder: Builder, seed: Case) -> Case:
    """Its clients differ in one argument, where the flow takes any text."""
    telling = _text_arguments(seed)[:1]
    requests: list[ClientRequest] = []
    for request in histories.some_requests(builder):
        who = request.args.get(histories.WHO)
        args = {name: f"{seed.args[name]} {who}" for name in telling if who}
        requests.append(replace(request, args=args, redeploy=None))
    return replace(seed, requests=tuple(requests))


def _text_arguments(seed: Case) -> list[str]:
    return [name for name, value in seed.args.items() if isinstance(value, str)]


def _makes_calls(seed: Case) -> bool:
    return bool(seed.facts.tools) or seed.facts.cognitive is not False


def _is_of_the_core(seed: Case) -> bool:
    """Other constructs may count, cut or keep what passes through them, or go on after a failure."""
    return seed.facts.parsed and not capabilities.needed(parse(seed.source))


def _can_be_interrupted(seed: Case) -> bool:
    return _is_of_the_core(seed) and bool(seed.facts.cognitive)


def _takes_long_texts(seed: Case) -> bool:
    """A condition, a filter or a column may tell a long text from a short one, and so may a walk or a check."""
    looks_at_texts = seed.facts.has("if", "for", "expression", "navigate", "anchor:checked")
    is_free = not stands_in(worlds.LONG, seed)
    return _is_of_the_core(seed) and _makes_calls(seed) and is_free and not (looks_at_texts or seed.uses_database)


def _shares_nothing(seed: Case) -> bool:
    """Runs rightly meet in a table's keys and counters. Nor is it fixed which of them a script with `times` answers."""
    counts = any(script.times or script.holds for script in (*seed.model, *seed.tools))
    return _is_of_the_core(seed) and _makes_calls(seed) and not (counts or seed.uses_database or seed.stateful)


@dataclass(frozen=True)
class _World:
    draw: Callable[[Builder, Case], Case]
    fits: Callable[[Case], bool]


WORLDS: Final = {
    "values": _World(_other_values, lambda seed: True),
    "failure": _World(_lasting_fault, _makes_calls),
    "delivery": _World(_other_deliveries, _makes_calls),
    "turns": _World(_passing_fault, _can_be_interrupted),
    "sizes": _World(_long_text, _takes_long_texts),
    "histories": _World(_history, _shares_nothing),
}
"""By campaign."""


def in_another_world(campaign: str, seeds: Sequence[Case], choose: Choose) -> Example:
    """`seeds` are those that the campaign's world fits."""
    builder = Builder(choose, _AWKWARD)
    seed = builder.pick(seeds)
    case = WORLDS[campaign].draw(builder, seed.calm)
    return Example((), campaign=campaign, case=replace(case, edition=CAMPAIGNS[campaign].edition), seed=seed.id)

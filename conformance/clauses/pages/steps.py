"""What frames a step's request: its `given` value, its persona, its context and the time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Final

from conformance.clauses.comparison import show
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation, worst
from conformance.clauses.pages.promise import golden_promise, program_of, promise, promised_refusal
from conformance.clauses.pages.prompts import (
    SYSTEM_PROMPTS_UNRECORDED,
    arguments_shown,
    not_shown,
    shown_to_the_model,
    step_of,
)
from conformance.language import tree
from conformance.model.observation import Call

_INSTANT: Final = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)")


def _steps(run: ModeRun) -> dict[str, tree.Step]:
    flow = program_of(run).find(tree.Flow, run.case.flow)
    return {node.name: node for node in tree.walk(flow.body if flow else ()) if isinstance(node, tree.Step)}


def _requests_of_steps(run: ModeRun) -> Iterator[tuple[tree.Step, Call]]:
    """The model calls that hold the ask of just one step."""
    steps = _steps(run)
    for call in run.model_calls:
        site = step_of(call, run)
        if site and site.name in steps:
            yield steps[site.name], call


def _bound_context(run: ModeRun) -> tree.Context | None:
    program = program_of(run)
    names = (each.context for each in program.all(tree.Run) if each.flow == run.case.flow)
    return program.find(tree.Context, next(names, None))


@promise("given", "step.md", not_shown("a step's `given` value"))
def given(run: ModeRun) -> Outcome:
    """A step's `given` value is its input, and so reaches the model."""
    return arguments_shown(run)


@promise(
    "step_persona",
    "step.md",
    {"other-persona": "a step does not run under the persona that it names", "leaked": "its persona outlasts a step"},
)
def step_persona(run: ModeRun) -> Outcome:
    """A step that names a persona runs under it in place of the flow's, and no other step does."""
    named_by_steps = {step.persona for step in _steps(run).values()}
    outcomes: list[Outcome] = []
    for step, call in _requests_of_steps(run):
        shown = [name for name, markers in run.facts.personas.items() if set(markers) & set(call.markers)]
        if step.persona and shown != [step.persona]:
            outcomes.append(Violation("other-persona", expected=step.persona, actual=show(shown)))
        elif not step.persona and named_by_steps & set(shown):
            outcomes.append(Violation("leaked", expected="the flow's persona", actual=show(shown)))
        elif step.persona:
            outcomes.append(HELD)
    return worst(*outcomes)


promised_refusal(
    "requires_context",
    "step.md",
    "A `requires_context` of zero, or of more than any model has, is a compile error.",
    capability="requires_context",
)


@promise("context_language", "context.md", not_shown("the context's language"), capability="context")
def context_language(run: ModeRun) -> Outcome:
    """The model is told the language of the context that the run is within.

    Each case has a private tag, which a runtime cannot put in other words.
    """
    context = _bound_context(run)
    settings = context.settings if context else ()
    values = [setting.value for setting in settings if setting.name == "language"]
    return shown_to_the_model(run, [value.value for value in values if isinstance(value, tree.Text)])


@promise(
    "context_sampling",
    "context.md",
    {"not-forwarded": "the request does not have the context's temperature or limit"},
    capability="context",
)
def context_sampling(run: ModeRun) -> Outcome:
    """Each request has the `temperature` of the run's context, and at most its `max_tokens`."""
    context = _bound_context(run)
    if not (context and context.temperature and context.max_tokens and run.model_calls):
        return NOT_APPLICABLE
    if not run.case.system_prompts:
        return SYSTEM_PROMPTS_UNRECORDED
    wanted = {"temperature": float(context.temperature.text), "max_tokens": context.max_tokens}
    for call in run.model_calls:
        limit = call.sampling.get("max_tokens")
        is_capped = isinstance(limit, int) and limit <= context.max_tokens
        if not is_capped or call.sampling.get("temperature") != wanted["temperature"]:
            return Violation("not-forwarded", expected=show(wanted), actual=show(call.sampling))
    return HELD


def _instants(calls: list[Call]) -> set[datetime]:
    found = set()
    for text in _INSTANT.findall("\n".join(call.system for call in calls)):
        with suppress(ValueError):
            found.add(datetime.fromisoformat(text))
    return found


@promise(
    "now",
    "time_is_an_explicit_input.md",
    {
        "other-zone": "a step is not told the time in just the zone that is declared for it",
        "several-instants": "the steps of one run are told different instants",
    },
    capability="now",
)
def now(run: ModeRun) -> Outcome:
    """A step is told the run's one instant in its own `now` zone, or else in its context's, or else not at all."""
    if not run.case.system_prompts:
        return SYSTEM_PROMPTS_UNRECORDED
    holders = [*_steps(run).values(), *program_of(run).all(tree.Context)]
    zones = sorted({holder.now for holder in holders if isinstance(holder, tree.Step | tree.Context) and holder.now})
    context = _bound_context(run)
    requests = list(_requests_of_steps(run))
    for step, call in requests:
        due = step.now or (context.now if context else None)
        told = [zone for zone in zones if zone in call.system]
        if told != ([due] if due else []):
            return Violation("other-zone", expected=f"{due or 'no zone'} in {step.name}", actual=show(told))
    if len(instants := _instants(run.model_calls)) > 1:
        return Violation("several-instants", expected="1", actual=str(len(instants)))
    return HELD if requests else NOT_APPLICABLE


golden_promise(
    "zone_unknown",
    "time_is_an_explicit_input.md",
    "A step whose zone is well formed but unknown fails before it asks the model, unless the program is refused.",
    capability="now",
    pins=("outcome", "prompts"),
    may_refuse=True,
)
promised_refusal(
    "zone_checked",
    "time_is_an_explicit_input.md",
    "A malformed time zone is a compile error.",
    capability="now",
)

"""`apply:` puts a tool on offer, and leaves the decision to the model."""

from dataclasses import dataclass
from typing import Final

from conformance.clauses.applicability import Applicability
from conformance.clauses.comparison import show
from conformance.clauses.declaration import DISPATCH_LAW, clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.order import site_of
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation, worst
from conformance.clauses.use import ran_to_the_end
from conformance.model.facts import Facts, Site, ToolFacts
from conformance.model.observation import Call
from conformance.model.values import JSON_TYPES, Json, canonical, leaves, reread, same

APPLYING: Final = Applicability(
    "programs with `apply:` of a tool", lambda run: run.is_own_case or bool(_applying_sites(run.facts))
)


@dataclass(frozen=True)
class Offer:
    """The first model call of a step that applies a tool."""

    call: Call
    name: str
    tool: ToolFacts

    @property
    def name_on_offer(self) -> str | None:
        """No page says whether the model knows a tool by its name or by its slug."""
        for name in (self.name, self.tool.slug):
            if name in self.call.offered:
                return name
        return None


def _applying_sites(facts: Facts) -> list[Site]:
    """A step that applies a streaming tool is not among them: that tool may take the model's place."""
    return [site for site in facts.sites if site.applies in facts.tools]


def _offers(run: ModeRun) -> list[Offer]:
    facts = run.facts
    # Beside a walk that may go to the model, the step that a call came from is a guess.
    if facts.has("navigate:flat"):
        return []
    # A later call from one step is a new round of its loop, unless it may continue the first turn.
    may_continue = facts.has("anchor:checked") or bool(run.asked_by_model)
    offers = []
    begun = set()
    for call in run.model_calls:
        site = site_of(call, facts)
        if site is None or site.applies not in facts.tools or site in begun:
            continue
        offers.append(Offer(call, site.applies, facts.tools[site.applies]))
        if may_continue or not site.loops:
            begun.add(site)
    return offers


def _offered_in_some_call(run: ModeRun) -> Outcome:
    """Beside requests that the runtime words itself, we cannot tell which one is the step's."""
    on_offer = {name for call in run.model_calls for name in call.offered}
    for site in _applying_sites(run.facts):
        if site.certain and not on_offer & {site.applies, run.facts.tools[site.applies].slug}:
            return Violation("not-offered", expected=site.applies, actual=show(sorted(on_offer)))
    return HELD


@clause(
    "apply.offered",
    "must",
    DISPATCH_LAW,
    kinds={"not-offered": "the tool is not on offer", "model-not-asked": "the model is never asked"},
    applies=APPLYING,
    pins=("outcome", "prompts"),
)
def offered(run: ModeRun) -> Outcome:
    """`apply:` makes a model call in which the tool is on offer."""
    offers = _offers(run)
    for offer in offers:
        if offer.name_on_offer is None:
            return Violation("not-offered", expected=offer.name, actual=show(sorted(offer.call.offered)))
    if offers:
        return HELD
    due = any(site.certain for site in _applying_sites(run.facts))
    if due and ran_to_the_end(run) and not run.model_calls:
        return Violation("model-not-asked", expected="a model call", actual="no model call")
    if due and ran_to_the_end(run) and any(site.own_words for site in run.facts.sites):
        return _offered_in_some_call(run)
    if run.is_own_case:
        return Violation("model-not-asked", expected="a model call with the ask", actual="none")
    return NOT_APPLICABLE


@clause(
    "apply.not_forced",
    "must",
    DISPATCH_LAW,
    kinds={"forced": "calls a tool that the model did not ask for"},
    applies=APPLYING,
    pins=("tools",),
)
def not_forced(run: ModeRun) -> Outcome:
    """A tool that the model does not ask for is not called."""
    facts = run.facts
    applied = {facts.tools[site.applies].slug for site in _applying_sites(facts)}
    used = {site.slug for site in facts.sites if site.kind == "tool"}
    only_applied = applied - used
    if not only_applied or run.asked_by_model:
        return NOT_APPLICABLE
    for call in run.tool_calls:
        if call.name in only_applied:
            return Violation("forced", expected="no call", actual=call.name)
    return HELD if run.model_calls else NOT_APPLICABLE


def _carries(sent: Json, arguments: Json) -> bool:
    return same(arguments, sent) or set(leaves(arguments)) <= set(leaves(sent))


@clause("apply.invocable", "should", DISPATCH_LAW, kinds={"request-dropped": "the model's tool call goes nowhere"})
def invocable(run: ModeRun) -> Outcome:
    """When the model asks for the tool, its arguments reach the tool's server or the client."""
    requests = run.asked_by_model
    if not requests:
        return NOT_APPLICABLE
    to_servers = [call.body for call in run.tool_calls]
    to_client = [reread(request) for request in run.reply.tool_requests]
    for arguments in requests:
        if not any(_carries(sent, arguments) for sent in to_servers + to_client):
            return Violation("request-dropped", expected=canonical(arguments), actual="never passed on")
    return HELD


def _mistyped(declared: str, shown: Json) -> bool:
    """Whether a parameter is shown as another type. A type that is left out or given as a union is not judged."""
    match shown:
        case {"type": str(said)} if declared in JSON_TYPES:
            return said != JSON_TYPES[declared]
    return False


def _shows_parameters(offer: Offer) -> Outcome:
    tool = offer.tool
    if not tool.parameters or offer.name_on_offer is None:
        return NOT_APPLICABLE
    shown = offer.call.offered[offer.name_on_offer]
    properties = shown.get("properties") if isinstance(shown, dict) else None
    if not isinstance(properties, dict) or set(properties) != set(tool.parameters):
        return Violation("parameters-missing", expected=show(tool.parameters), actual=show(shown))
    for parameter, declared in tool.types.items():
        if _mistyped(declared, properties[parameter]):
            return Violation("parameter-mistyped", expected=show(tool.types), actual=show(shown))
    return HELD


@clause(
    "apply.schema",
    "should",
    DISPATCH_LAW.with_page("tool.md"),
    kinds={
        "parameters-missing": "the tool is offered without its parameters",
        "parameter-mistyped": "a parameter is offered as another type",
    },
    applies=APPLYING,
)
def schema(run: ModeRun) -> Outcome:
    """The model is shown the tool's declared `parameters`."""
    return worst(*(_shows_parameters(offer) for offer in _offers(run)))

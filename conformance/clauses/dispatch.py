"""`use` is a direct, typed call; `apply:` leaves the decision to the model."""

from typing import Final

from conformance.clauses.comparison import Seen, show, worst
from conformance.clauses.declaration import (
    DISPATCH_LAW,
    HELD,
    NOT_APPLICABLE,
    Outcome,
    clause,
    golden_clause,
    violation,
)
from conformance.clauses.order import site_of
from conformance.clauses.structural import without_model
from conformance.model.facts import ToolFacts
from conformance.model.observation import Call
from conformance.model.values import Json, canonical, leaves, reread, same

JSON_TYPES: Final = {"String": "string", "Int": "integer", "Float": "number", "Bool": "boolean", "List": "array"}


def _ran_to_the_end(seen: Seen) -> bool:
    """A runtime that hides an abort says that it completed. The calls that it then lacks are no second fault."""
    doomed = seen.case.abort or (seen.case.golden or {}).get("outcome") == "failed"
    others = (run.reply.outcome == "failed" for run in seen.trial.observations)
    return seen.completed and not (doomed or any(others) or any(call.failed for call in seen.run.calls))


def _count(seen: Seen, slug: str) -> Outcome:
    sites = [site for site in seen.facts.sites if site.kind == "tool" and site.slug == slug]
    calls = [call for call in seen.run.tool_calls if call.name == slug]
    least = sum(site.certain for site in sites) if _ran_to_the_end(seen) else 0
    # Nothing forbids a runtime to try a failed request again.
    bounded = not any(site.loops for site in sites) and not any(call.failed for call in calls)
    if len(calls) < least:
        return violation("a call is never sent", expected=f"{least} to {slug}", actual=f"{len(calls)}", aspect="tools")
    if bounded and len(calls) > len(sites):
        return violation("a call is sent more than once", expected=f"{len(sites)} to {slug}", actual=f"{len(calls)}")
    return HELD if calls else NOT_APPLICABLE


@clause("use.direct", "must", DISPATCH_LAW, pins=("outcome", "tools", "prompts"))
def direct(seen: Seen) -> Outcome:
    """`use` sends one request to the tool's server and none to the model."""
    facts = seen.facts
    if not facts.parsed or not facts.has("use") or facts.has("cache"):
        return NOT_APPLICABLE
    applied = {facts.tools[site.applies].slug for site in facts.sites if site.applies in facts.tools}
    slugs = dict.fromkeys(site.slug for site in facts.sites if site.kind == "tool" and site.slug not in applied)
    # Beside other structural nodes, a model call cannot be laid at the door of `use`.
    alone = without_model(seen) if seen.case.clause == "use.direct" else NOT_APPLICABLE
    return worst(alone, *(_count(seen, slug) for slug in slugs))


golden_clause(
    "use.typed",
    "must",
    DISPATCH_LAW,
    "Scalar arguments arrive in one JSON object, each with its declared JSON type.",
    pins=("tools",),
)
golden_clause("use.lists", "must", DISPATCH_LAW, "A list arrives as an array of exactly its items.", pins=("tools",))
golden_clause(
    "use.references",
    "must",
    DISPATCH_LAW,
    'As an argument, each of `S.output`, `S` and `"${S}"` carries the value of step S.',
    pins=("tools",),
)
golden_clause(
    "use.result",
    "must",
    DISPATCH_LAW,
    "Later nodes can read a tool's answer as `<Tool>_result`.",
    pins=("tools", "prompts", "rows"),
)


@clause("use.mcp", "must", DISPATCH_LAW.with_page("the MCP standard"), pins=("tools",))
def mcp(seen: Seen) -> Outcome:
    """A call to an `mcp` tool is a `tools/call` whose params hold `name` and `arguments`."""
    served = {name: tool.slug for name, tool in seen.facts.tools.items() if tool.provider == "mcp"}
    calls = [call for call in seen.run.tool_calls if call.name in served.values()]
    for call in calls:
        rpc = call.rpc if isinstance(call.rpc, dict) else {}
        params = rpc.get("params")
        params = params if isinstance(params, dict) else {}
        # Nothing says whether the server knows the tool by its name or by its slug.
        named = params.get("name") in (call.name, *(name for name, slug in served.items() if slug == call.name))
        if not (named and rpc.get("method") == "tools/call" and isinstance(params.get("arguments"), dict)):
            return violation(
                "the request is not an MCP tool call",
                expected='tools/call with params {"name": ..., "arguments": {...}}',
                actual=f"{rpc.get('method', 'a plain request')} with {show(params or call.body)}",
            )
    return HELD if calls else NOT_APPLICABLE


@clause("use.undispatched", "should", DISPATCH_LAW.with_page("tool.md"), may_refuse=True, universal=False)
def undispatched(seen: Seen) -> Outcome:
    """A tool that the runtime cannot dispatch goes to the model or is refused; no result is made up."""
    if not seen.completed or seen.run.model_calls:
        return HELD
    return violation(
        "makes up a result for a tool that it did not call",
        expected="a model call or a refusal",
        actual="completed",
    )


def _applied(seen: Seen) -> list[tuple[Call, str, ToolFacts]]:
    """The first turn of each step that applies a tool. A streaming tool may take the model's place."""
    found, followed = [], set()
    # A later call from one step is a new round of its loop, unless it may continue the first turn.
    continues = seen.facts.has("anchor:checked") or any(call.asked is not None for call in seen.run.model_calls)
    for call in seen.run.model_calls:
        site = site_of(call, seen.facts)
        tool = seen.facts.tools.get(site.applies) if site else None
        # With a walk that may go to the model, or a turn that may be asked again, a call's step is a guess.
        sure = site and all(piece in str(call.body) for piece in site.fragments)
        if site and tool and sure and site not in followed and not seen.facts.has("navigate:flat"):
            found.append((call, site.applies, tool))
            if continues or not site.loops:
                followed.add(site)
    return found


@clause("apply.offered", "must", DISPATCH_LAW, pins=("outcome", "prompts"))
def offered(seen: Seen) -> Outcome:
    """`apply:` makes a model call in which the tool is on offer."""
    applied = _applied(seen)
    for call, name, _ in applied:
        if name not in call.offered:
            return violation("the tool is not on offer", expected=name, actual=show(sorted(call.offered)))
    due = [s for s in seen.facts.sites if s.kind == "model" and s.applies in seen.facts.tools]
    if _ran_to_the_end(seen) and not seen.run.model_calls and any(site.certain for site in due):
        return violation("the model is never asked", expected="a model call", actual="no model call")
    if not applied and seen.case.clause == "apply.offered":
        return violation("the model is never asked", expected="a model call with the ask", actual="none")
    return HELD if applied else NOT_APPLICABLE


@clause("apply.not_forced", "must", DISPATCH_LAW, pins=("tools",))
def not_forced(seen: Seen) -> Outcome:
    """A tool that the model does not ask for is not called."""
    facts = seen.facts
    used = {site.slug for site in facts.sites if site.kind == "tool"}
    slugs = {facts.tools[site.applies].slug for site in facts.sites if site.applies in facts.tools} - used
    if not slugs or any(call.asked is not None for call in seen.run.model_calls):
        return NOT_APPLICABLE
    for call in seen.run.tool_calls:
        if call.name in slugs:
            return violation("calls a tool that the model did not ask for", expected="no call", actual=call.name)
    return HELD if seen.run.model_calls else NOT_APPLICABLE


@clause("apply.invocable", "should", DISPATCH_LAW)
def invocable(seen: Seen) -> Outcome:
    """When the model asks for the tool, its arguments reach the tool's server or the client."""
    asked = [call.asked for call in seen.run.model_calls if call.asked is not None]
    passed_on = [call.body for call in seen.run.tool_calls] + [reread(r) for r in seen.reply.tool_requests]
    for arguments in asked:
        if not any(same(arguments, sent) or set(leaves(arguments)) <= set(leaves(sent)) for sent in passed_on):
            return violation(
                "the model's tool call goes nowhere", expected=canonical(arguments), actual="never passed on"
            )
    return HELD if asked else NOT_APPLICABLE


def _mistyped(declared: str, shown: Json) -> bool:
    """Whether a parameter is shown as another type. A type that is left out or given as a union is not judged."""
    said = shown.get("type") if isinstance(shown, dict) else None
    return declared in JSON_TYPES and isinstance(said, str) and said != JSON_TYPES[declared]


@clause("apply.schema", "should", DISPATCH_LAW.with_page("tool.md"))
def schema(seen: Seen) -> Outcome:
    """The model is shown the tool's declared `parameters`."""
    outcome = NOT_APPLICABLE
    for call, name, tool in _applied(seen):
        if tool.parameters and name in call.offered:
            shown = call.offered[name]
            properties = shown.get("properties") if isinstance(shown, dict) else None
            if not isinstance(properties, dict) or set(properties) != set(tool.parameters):
                return violation(
                    "the tool is offered without its parameters",
                    expected=show(tool.parameters),
                    actual=show(shown),
                )
            if any(_mistyped(declared, properties[parameter]) for parameter, declared in tool.types.items()):
                return violation(
                    "a parameter is offered as another type", expected=show(tool.types), actual=show(shown)
                )
            outcome = HELD
    return outcome

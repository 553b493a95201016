"""`use` is a direct, typed call."""

from typing import Final

from conformance.clauses.applicability import OWN_CASES, Applicability
from conformance.clauses.comparison import show
from conformance.clauses.declaration import DISPATCH_LAW, clause, golden_clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation, worst
from conformance.clauses.structural import MODEL_CALLED, without_model
from conformance.model.facts import Facts, ToolFacts
from conformance.model.observation import Call
from conformance.model.scripts import request_text, scripts_of

UNCACHED_USE: Final = Applicability(
    "programs with `use` and no `cache`",
    lambda run: run.facts.parsed and run.facts.has("use") and not run.facts.has("cache"),
)
MCP_TOOLS: Final = Applicability("programs with an `mcp` tool", lambda run: bool(_mcp_slugs(run.facts)))


def ran_to_the_end(run: ModeRun) -> bool:
    """A runtime that hides an abort says that it completed. The calls that it then lacks are no second fault."""
    if not run.completed or run.case.abort or (run.case.golden or {}).get("outcome") == "failed":
        return False
    if any(call.failed for call in run.calls):
        return False
    return not any(observation.reply.outcome == "failed" for observation in run.trial.observations)


def _used_slugs(facts: Facts) -> list[str]:
    """The tools that only `use` reaches. One that a step also applies may be called at the model's wish."""
    applied = {facts.tools[site.applies].slug for site in facts.sites if site.applies in facts.tools}
    return list(dict.fromkeys(site.slug for site in facts.sites if site.kind == "tool" and site.slug not in applied))


def _sent_once_for_each_use(run: ModeRun, slug: str) -> Outcome:
    sites = [site for site in run.facts.sites if site.kind == "tool" and site.slug == slug]
    calls = [call for call in run.tool_calls if call.name == slug]
    certain = sum(site.certain for site in sites)
    if len(calls) < certain and ran_to_the_end(run):
        return Violation("never-sent", expected=f"{certain} to {slug}", actual=str(len(calls)), aspect="tools")
    # Nothing forbids a runtime to try a failed request again.
    may_repeat = any(site.loops for site in sites) or any(call.failed for call in calls)
    # A runtime may offer the model every tool, and then passes on what it asks for.
    asked = run.asked_by_model
    passed_on = sum(call.body in asked for call in calls)
    if len(calls) - passed_on > len(sites) and not may_repeat:
        return Violation("sent-again", expected=f"{len(sites)} to {slug}", actual=str(len(calls)))
    return HELD if calls else NOT_APPLICABLE


@clause(
    "use.direct",
    "must",
    DISPATCH_LAW,
    kinds={"never-sent": "a call is never sent", "sent-again": "a call is sent more than once", **MODEL_CALLED},
    applies=UNCACHED_USE,
    pins=("outcome", "tools", "prompts"),
)
def direct(run: ModeRun) -> Outcome:
    """`use` sends one request to the tool's server and none to the model."""
    counted = [_sent_once_for_each_use(run, slug) for slug in _used_slugs(run.facts)]
    # Beside other structural nodes, a model call cannot be laid at the door of `use`.
    if run.is_own_case:
        return worst(without_model(run), *counted)
    return worst(*counted)


golden_clause(
    "use.typed",
    "must",
    DISPATCH_LAW,
    "Scalar arguments arrive in one JSON object, each with its declared JSON type.",
    pins=("tools",),
)


_PYTHON_TYPES: Final = {"String": (str,), "Int": (int,), "Float": (int, float), "Bool": (bool,), "List": (list,)}


def _has_declared_types(call: Call, tool: ToolFacts) -> Outcome:
    arguments = call.body if isinstance(call.body, dict) else {}
    for name, declared in tool.types.items():
        if declared in _PYTHON_TYPES and type(arguments.get(name)) not in _PYTHON_TYPES[declared]:
            return Violation("mistyped", expected=show(tool.types), actual=show(call.body))
    return HELD


@clause(
    "use.anywhere",
    "must",
    DISPATCH_LAW,
    kinds={"mistyped": "an argument is missing or has another type"},
    applies=OWN_CASES,
    edition=2,
)
def anywhere(run: ModeRun) -> Outcome:
    """A call that is sent from a handler, a sub-flow or any other block has its declared JSON types.

    No law says that such a block runs, so a call that is never sent is no fault here. Each case gives every parameter.
    """
    tools = {tool.slug: tool for tool in run.facts.tools.values() if tool.types}
    return worst(*(_has_declared_types(call, tools[call.name]) for call in run.tool_calls if call.name in tools))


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


def _mcp_slugs(facts: Facts) -> set[str]:
    return {tool.slug for tool in facts.tools.values() if tool.provider == "mcp"}


def _is_tool_call(call: Call, facts: Facts) -> Outcome:
    rpc = call.rpc if isinstance(call.rpc, dict) else {}
    # Nothing says whether the server knows the tool by its name or by its slug.
    known_as = [call.name, *(name for name, tool in facts.tools.items() if tool.slug == call.name)]
    match rpc:
        case {"method": "tools/call", "params": {"name": name, "arguments": dict()}} if name in known_as:
            return HELD
        # MCP lets a call with no argument leave the field out.
        case {"method": "tools/call", "params": {"name": name}} if name in known_as and call.body == {}:
            return HELD
    params = rpc.get("params")
    sent = params if isinstance(params, dict) and params else call.body
    return Violation(
        "not-a-tool-call",
        expected='tools/call with params {"name": ..., "arguments": {...}}',
        actual=f"{rpc.get('method', 'a plain request')} with {show(sent)}",
    )


@clause(
    "use.mcp",
    "must",
    DISPATCH_LAW.with_page("the MCP standard"),
    kinds={"not-a-tool-call": "the request is not an MCP tool call"},
    applies=MCP_TOOLS,
    pins=("tools",),
)
def mcp(run: ModeRun) -> Outcome:
    """A call to an `mcp` tool is a `tools/call` whose params hold `name` and `arguments`.

    Discovery, the handshake, listings and pings are the client's right, and the spy records none of them.
    """
    slugs = _mcp_slugs(run.facts)
    return worst(*(_is_tool_call(call, run.facts) for call in run.tool_calls if call.name in slugs))


@clause(
    "use.mcp_blocks",
    "should",
    DISPATCH_LAW.with_page("tool.md; the MCP standard"),
    kinds={"block-lost": "a block of an MCP result is lost"},
    applies=OWN_CASES,
    edition=2,
)
def mcp_blocks(run: ModeRun) -> Outcome:
    """An MCP result of several text blocks is bound with all of them, however they are joined.

    Each case hands the result to one more tool, whose call is the last.
    """
    if not run.completed or len(run.tool_calls) < 2:
        return NOT_APPLICABLE
    *earlier, last = run.tool_calls
    blocks = [block for script in scripts_of(run.case, earlier) for block in script.tokens or ()]
    handed_on = request_text(last)
    if all(block in handed_on for block in blocks):
        return HELD
    return Violation("block-lost", expected=f"each of {show(blocks)}", actual=show(handed_on))


@clause(
    "use.undispatched",
    "should",
    DISPATCH_LAW.with_page("tool.md"),
    kinds={"result-made-up": "makes up a result for a tool that it did not call"},
    applies=OWN_CASES,
    may_refuse=True,
)
def undispatched(run: ModeRun) -> Outcome:
    """A tool that the runtime cannot dispatch goes to the model or is refused; no result is made up."""
    if run.completed and not run.model_calls:
        return Violation("result-made-up", expected="a model call or a refusal", actual="completed")
    return HELD

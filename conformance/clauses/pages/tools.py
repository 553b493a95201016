"""What stands between a call and its tool: caches, budgets and leases. And tools that stream."""

from conformance.clauses.comparison import show
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation, worst
from conformance.clauses.pages.promise import golden_promise, program_of, promise, promised_refusal
from conformance.language import tree
from conformance.model.scripts import request_text, scripts_of

golden_promise(
    "cache_hit",
    "cache.md",
    "A call with the key of an earlier one is not sent, gets that one's answer and spends no budget.",
    capability="cache",
    pins=("outcome", "tools"),
)
golden_promise(
    "cache_miss",
    "cache.md",
    "A call is sent if its key is new, its tool is not covered, or its entry has expired or was flushed.",
    capability="cache",
    pins=("outcome", "tools"),
)
promised_refusal(
    "cache_checked",
    "cache.md",
    "A cache of what is not pure needs a `ttl`, one cache at most is the default, and a `key` names parameters.",
    capability="cache",
)


@promise(
    "budget_holds",
    "effects_are_linear.md",
    {"overspent": "a tool gets more requests than its quota"},
    capability="budget",
)
def budget_holds(run: ModeRun) -> Outcome:
    """A tool under a budget never gets more requests than its quota, by whatever path it is called.

    Each case's period is long enough for nothing to be refilled.
    """
    outcomes: list[Outcome] = []
    for budget in program_of(run).all(tree.Budget):
        for quota in budget.quotas:
            tool = run.facts.tools.get(quota.tool)
            sent = sum(call.name == tool.slug for call in run.calls) if tool else 0
            if sent > quota.limit:
                outcomes.append(Violation("overspent", expected=f"at most {quota.limit}", actual=str(sent)))
            elif sent:
                outcomes.append(HELD)
    return worst(*outcomes)


golden_promise(
    "budget_sheds",
    "effects_are_linear.md",
    "With `on_exhausted: shed`, a call over the quota is skipped and the flow goes on.",
    capability="budget",
    pins=("outcome", "tools"),
)
golden_promise(
    "lease_expires",
    "lease.md",
    "A leased resource is used for as long as the lease lasts or is extended, and no longer.",
    capability="lease",
    pins=("rows",),
)


@promise(
    "streaming_tool",
    "step.md",
    {"chunk-lost": "a chunk of the tool's answer is lost or out of order"},
    capability="streaming_tool",
)
def streaming_tool(run: ModeRun) -> Outcome:
    """A streaming tool that runs as a step's backend gives the step all its chunks, in order, however they are joined.

    Each case hands the step's value to one more tool, whose call is the last. The dispatch law lets a runtime ask
    the model instead.
    """
    if run.model_calls or not run.tool_calls:
        return NOT_APPLICABLE
    chunks = [chunk for script in scripts_of(run.case, run.tool_calls) for chunk in script.tokens or () if chunk]
    if not chunks:
        return NOT_APPLICABLE
    rest = handed_on = request_text(run.tool_calls[-1])
    for chunk in chunks:
        _, found, rest = rest.partition(chunk)
        if not found:
            return Violation("chunk-lost", expected=f"each of {show(chunks)}", actual=show(handed_on))
    return HELD

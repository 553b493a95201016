"""Agents. The model's moves are scripted in turn, in the words that the runner gives."""

from conformance.clauses.comparison import show
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation, worst
from conformance.clauses.pages.promise import program_of, promise
from conformance.clauses.pages.prompts import markers_in, not_shown, shown_to_the_model
from conformance.language import tree
from conformance.model.observation import Call


def _agent(run: ModeRun) -> tree.Agent:
    """A case has one. Without it there is no tool and no goal to look for."""
    return next(iter(program_of(run).all(tree.Agent)), tree.Agent(""))


def _calls_of(run: ModeRun, tool: str) -> list[Call]:
    declared = run.facts.tools.get(tool)
    return [call for call in run.tool_calls if declared and call.name == declared.slug]


def _tools_asked_for(run: ModeRun) -> list[str]:
    return [script.reply or "" for script in run.case.model if script.move == "act"]


@promise("agent_goal", "agent.md", not_shown("the agent's goal"), capability="agent")
def agent_goal(run: ModeRun) -> Outcome:
    """The model is told the agent's goal."""
    return shown_to_the_model(run, markers_in([_agent(run).goal or ""]))


@promise(
    "agent_tools",
    "agent.md",
    {
        "unlisted-called": "the agent calls a tool that it does not list",
        "not-called": "the agent does not call a listed tool that the model asks for",
        **not_shown("what the agent's tool answered"),
    },
    capability="agent",
)
def agent_tools(run: ModeRun) -> Outcome:
    """A `react` agent calls a listed tool when the model asks, shows the model the answer, and calls no other."""
    outcomes: list[Outcome] = []
    for tool in _tools_asked_for(run):
        calls = _calls_of(run, tool)
        if tool not in _agent(run).tools:
            outcomes.append(Violation("unlisted-called", expected="no call", actual=tool) if calls else HELD)
        elif calls:
            outcomes.append(shown_to_the_model(run, markers_in(call.answer for call in calls)))
        else:
            outcomes.append(Violation("not-called", expected=tool, actual="no call"))
    return worst(*outcomes)


@promise(
    "agent_budget",
    "agent.md",
    {
        "overspent": "the loop goes on past a budget",
        "stuck-hidden": "an agent's spent budget looks like a finished task",
    },
    capability="agent",
)
def agent_budget(run: ModeRun) -> Outcome:
    """The first budget that is reached ends the loop, and with `escalate` the flow does not go on as if it were done.

    In each case the model never finishes, and a tool is used after the agent. Where one gives `max_tokens` or
    `max_time`, the first iteration spends it.
    """
    agent = _agent(run)
    if not run.model_calls:
        return NOT_APPLICABLE
    # An iteration may take several requests to the model, so the actions are counted.
    actions = sum(len(_calls_of(run, tool)) for tool in agent.tools)
    allowed = 1 if agent.max_tokens or agent.max_time else agent.max_iterations or 0
    if actions > allowed:
        return Violation("overspent", expected=f"at most {allowed} tool call(s)", actual=str(actions))
    went_on = len(run.tool_calls) > actions
    if went_on and not run.reports_blame:
        return Violation("stuck-hidden", expected="an end, or blame", actual="the next node ran")
    return HELD


@promise("agent_retry", "agent.md", {"not-retried": "an agent that is stuck does not start again"}, capability="agent")
def agent_retry(run: ModeRun) -> Outcome:
    """With `on_stuck: retry`, a spent budget starts the loop again.

    In each case the model asks for a tool only after the budget's last iteration.
    """
    asked_for = _tools_asked_for(run)
    if not asked_for:
        return NOT_APPLICABLE
    if any(_calls_of(run, tool) for tool in asked_for):
        return HELD
    return Violation("not-retried", expected=f"a call to {show(asked_for)}", actual="none")


@promise(
    "agent_ends",
    "agent.md",
    {"endless": "an agent that calls itself brings the runtime down"},
    capability="agent",
    may_refuse=True,
    unanswered=True,
)
def agent_ends(run: ModeRun) -> Outcome:
    """An agent's budgets are hard: one that calls itself comes to an end, unless the compiler refuses it."""
    if run.reply.answered:
        return HELD
    return Violation("endless", expected="an answer", actual=run.reply.outcome)

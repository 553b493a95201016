"""What the runs of a plain program never showed, so that a pass is not taken for more than it is."""

from collections.abc import Iterator
from typing import Final

from conformance.clauses.comparison import NOUNS, Seen, clip
from conformance.model.observation import Observation
from conformance.model.values import canonical
from conformance.model.verdict import Result
from conformance.programs.plain import Program

_COMPARED: Final = ("outcome", "tools", "turns", "rows", "result", "diagnostic")


def _written(result: Result, run: Observation) -> set[str]:
    """The tables whose rows are not those that they started with, as far as their number shows."""
    case = result.trial.case
    return {
        name for name, table in case.tables.items() if len(run.rows.get(name, ())) != len(table.rows) and not case.sql
    }


def unexercised(program: Program, results: dict[str, Result]) -> dict[str, list[str]]:
    """The flows, steps, tools and stores that no mode was seen to reach."""
    named: dict[str, set[str]] = {}
    called, written = set(), set()
    for flow, case in program.cases.items():
        for run in results[case.id].trial.observations if case.id in results else ():
            named.setdefault(flow, set()).update(dict(run.reply.nodes), (token.step for token in run.reply.tokens))
            called |= {call.name for call in run.tool_calls}
            written |= _written(results[case.id], run)
    nodes = set().union(*named.values())
    read = {use.store for use in program.uses if (use.alias or use.verb.capitalize()) in nodes}
    missed = {
        "flows": [flow for flow in program.steps if flow not in named],
        "steps": [f"{flow}.{step}" for flow, seen in named.items() for step in program.steps[flow] if step not in seen],
        "tools": [tool.name for tool in program.outline.tools if tool.name not in called],
        "stores": [s.name for s in program.outline.axonstore_specs if s.name not in nodes | read | written],
    }
    return {kind: names for kind, names in missed.items() if names}


def noise(result: Result) -> Iterator[str]:
    """What differed between two runs of one mode, and so was not compared between modes."""
    for run in result.trial.observations[:1]:
        seen = Seen(result.trial, run)
        aspects = (aspect for aspect in _COMPARED if aspect != "result" or seen.facts.returns)
        yield from (NOUNS.get(aspect, aspect) for aspect in aspects if seen.noisy(aspect))


def abort(result: Result) -> str:
    """The runtime's words, if the flow aborted in every mode."""
    replies = [run.reply for run in result.trial.observations]
    if replies and all(reply.outcome == "failed" for reply in replies):
        return clip(replies[0].diagnostic) or "no diagnostic"
    return ""


def unchecked(result: Result) -> str:
    """Why a case that shows no violation does not count as checked either; else nothing."""
    trial, statuses = result.trial, {verdict.status for verdict in result.verdicts}
    if statuses & {"fail", "blocked", "error"}:
        return ""
    if "pass" not in statuses:
        return next((gap.reason for gap in trial.gaps.values()), "no clause had anything to look at")
    if not trial.case.plain:
        return ""
    if not any(verdict.clause.startswith("mode.") and verdict.status == "pass" for verdict in result.verdicts):
        return "there was nothing that two modes could be compared on"
    if abort(result) and not any(run.calls or _written(result, run) for run in trial.observations):
        return f"it aborts in every mode before any effect, with the arguments {clip(canonical(trial.case.args))}"
    return ""

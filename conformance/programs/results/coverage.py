"""What the runs of a plain program never showed, so that a pass is not taken for more than it is."""

from collections.abc import Iterator
from typing import Final

from conformance.clauses.comparison import NOUNS, Seen, clip
from conformance.language import scope, tree
from conformance.model.observation import Observation
from conformance.model.values import canonical
from conformance.model.verdict import Result
from conformance.programs.cases.plain import PlainProgram
from conformance.programs.world.accesses import accesses

_COMPARED: Final = ("outcome", "tools", "turns", "rows", "result", "diagnostic")


def _written(result: Result, run: Observation) -> set[str]:
    """The tables whose rows are not those that they started with, as far as their number shows."""
    case = result.trial.case
    if case.sql:
        return set()
    return {name for name, table in case.tables.items() if len(run.rows.get(name, ())) != len(table.rows)}


def unexercised(program: PlainProgram, results: dict[str, Result]) -> dict[str, list[str]]:
    """The flows, steps, tools and stores that no mode was seen to reach."""
    missed: dict[str, list[str]] = {"flows": [], "steps": [], "tools": [], "stores": []}
    nodes: set[str] = set()
    called: set[str] = set()
    touched: set[str] = set()
    for name, flow in program.flows.items():
        result = results.get(program.cases[name].id) if name in program.cases else None
        if result is None or not result.trial.observations:
            missed["flows"].append(name)
            continue
        named: set[str] = set()
        for run in result.trial.observations:
            named.update(dict(run.reply.nodes), (token.step for token in run.reply.tokens))
            called.update(call.name for call in run.tool_calls)
            touched.update(_written(result, run))
        steps = [node.name for node in tree.walk(flow.body) if isinstance(node, tree.Step)]
        missed["steps"] += [f"{name}.{step}" for step in steps if step not in named]
        nodes |= named
    # A runtime lists a write under its store, and a read under the name that it binds or else under its verb.
    for access in accesses(program.whole):
        bound = scope.name_bound(access.statement) if access.statement else None
        if (bound or access.verb.capitalize()) in nodes:
            touched.add(access.store)
    missed["tools"] = [tool.name for tool in program.whole.all(tree.Tool) if tool.name not in called]
    missed["stores"] = [store.name for store in program.whole.all(tree.Store) if store.name not in nodes | touched]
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

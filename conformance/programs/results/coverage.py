"""What the runs of a plain program never showed, so that a pass is not taken for more than it is."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Final, Literal

from conformance.clauses.aspects import NOUNS
from conformance.clauses.comparison import clip
from conformance.clauses.mode_run import ModeRun, noisy_columns
from conformance.clauses.order import site_of
from conformance.clauses.scenario import EXPECT
from conformance.language import scope, tree
from conformance.model.observation import Observation
from conformance.model.values import canonical
from conformance.model.verdict import Result
from conformance.programs.cases.plain import PlainProgram
from conformance.programs.results.branches import TracedProgram
from conformance.programs.world.accesses import accesses

_COMPARED: Final = ("outcome", "tools", "turns", "rows", "result", "diagnostic")


def _written(result: Result, run: Observation) -> set[str]:
    """The tables whose rows are not those that they started with, as far as their number shows."""
    case = result.trial.case
    if case.sql:
        return set()
    return {name for name, table in case.tables.items() if len(run.rows.get(name, ())) != len(table.rows)}


@dataclass(frozen=True)
class Untested:
    kind: Literal["flows", "branches", "steps", "tools", "stores"]
    name: str
    line: int
    """Of the linked program."""


def untested(program: PlainProgram, results: Sequence[Result], taken: Collection[int] | None) -> list[Untested]:
    """What no mode of these cases was seen to reach. `taken` is None where the branches could not be traced."""
    nodes = _nodes_seen(results)
    ran = {name: flow for name, flow in program.flows.items() if flow.name in nodes}
    found = [Untested("flows", name, program.flows[name].line) for name in program.own_flows if name not in ran]
    if taken is not None:
        found += _branches(program, ran, taken)
    for name, flow in ran.items():
        for step in tree.walk(flow.body):
            if isinstance(step, tree.Step) and step.name not in nodes[flow.name]:
                found.append(Untested("steps", f"{name}.{step.name}", step.line))
    found += _tools_and_stores(program, results, set().union(*nodes.values()))
    return found


def _nodes_seen(results: Sequence[Result]) -> dict[str, set[str]]:
    """For each flow that ran, the names of the nodes that a reply, a token or a prompt shows."""
    nodes: dict[str, set[str]] = {}
    for result in results:
        for run in result.trial.observations:
            names = nodes.setdefault(result.trial.case.flow, set())
            names.update(name for name, _ in run.reply.nodes)
            names.update(token.step for token in run.reply.tokens)
            names.update(_steps_asking(result, run))
    return nodes


def _tools_and_stores(program: PlainProgram, results: Sequence[Result], nodes: set[str]) -> Iterator[Untested]:
    reached = set(_stores_listed(program, nodes))
    for result in results:
        for run in result.trial.observations:
            reached.update(call.name for call in run.tool_calls)
            reached.update(_written(result, run))
    # A module may declare much that this program has no use for.
    used = scope.reached(program.whole, [program.flows[name] for name in program.own_flows], attached=False)
    for declaration in program.whole.all(tree.Declaration):
        if not isinstance(declaration, tree.Tool | tree.Store) or declaration.name in reached:
            continue
        if program.places.is_own(declaration.line) or declaration in used:
            kind: Literal["tools", "stores"] = "tools" if isinstance(declaration, tree.Tool) else "stores"
            yield Untested(kind, declaration.name, declaration.line)


def _steps_asking(result: Result, run: Observation) -> Iterator[str]:
    """A reply need not name a step whose answer was empty or failed."""
    for call in run.model_calls:
        if site := site_of(call, result.trial.case.facts):
            yield site.name


def _branches(program: PlainProgram, ran: dict[str, tree.Flow], taken: Collection[int]) -> Iterator[Untested]:
    """Of those inside one another, only the outermost."""
    names = {flow.name: name for name, flow in ran.items()}
    for number, branch in enumerate(TracedProgram(program.whole).branches):
        was_at_hand = branch.within is None or branch.within in taken
        if branch.flow in names and was_at_hand and number not in taken:
            yield Untested("branches", f"in {names[branch.flow]}, {branch.never}", branch.line)


def _stores_listed(program: PlainProgram, nodes: set[str]) -> Iterator[str]:
    """A runtime lists a write under its store, and a read under the name that it binds or else under its verb."""
    yield from (store.name for store in program.whole.all(tree.Store) if store.name in nodes)
    for access in accesses(program.whole):
        bound = scope.name_bound(access.statement) if access.statement else None
        if (bound or access.verb.capitalize()) in nodes:
            yield access.store


def noise(result: Result) -> list[str]:
    """What differed between two runs of one mode, in whole or in part."""
    aspects = list(wholly_noisy(result))
    if noisy_columns(result.trial):
        aspects.append("rows")
    return list(dict.fromkeys(aspects))


def wholly_noisy(result: Result) -> Iterator[str]:
    """What differed between two runs of one mode so that none of it was compared between modes."""
    if not result.trial.observations:
        return
    first = ModeRun(result.trial, result.trial.observations[0])
    for aspect in _COMPARED:
        # The value of a flow with no `return` is up to the runtime.
        if aspect == "result" and not first.facts.returns:
            continue
        if first.noisy(aspect):
            yield NOUNS.get(aspect, aspect)


def abort(result: Result) -> str:
    """The runtime's words, if the flow aborted in every mode and was not expected to."""
    expected = result.trial.case.expect
    if expected and expected.is_of_failure:
        return ""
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
    held = [verdict.clause for verdict in result.verdicts if verdict.status == "pass"]
    if not any(clause.startswith("mode.") or clause == EXPECT for clause in held):
        return "there was nothing that two modes could be compared on"
    if abort(result) and not any(run.calls or _written(result, run) for run in trial.observations):
        return f"it aborts in every mode before any effect, with the arguments {clip(canonical(trial.case.args))}"
    return ""

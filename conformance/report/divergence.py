"""Where in a program a failure first shows. A wrong mark accuses the wrong node, so in doubt there is none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from conformance.clauses.aspects import matches, project
from conformance.clauses.comparison import as_golden
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.order import sites_of
from conformance.language import scope, tree
from conformance.language.parser import find_flow
from conformance.model.case import Case
from conformance.model.facts import Facts, Site
from conformance.model.observation import Call, Trial
from conformance.model.scripts import Kind, request_text
from conformance.model.values import Json, same
from conformance.model.verdict import Verdict

_OF_THE_REPLY: Final = ("provenance.", "wire.terminator", "mode.text")
_OF_ONE_KIND: Final = (
    (("mode.result",), tree.Return, "return"),
    (("mode.persona", "mode.anchors", "mode.context", "apply.schema", "apply.invocable"), tree.Step, "step"),
    (("navigate.",), tree.Navigate, "navigate"),
    (("use.mcp", "use.undispatched"), tree.Use, "use"),
    (("par.concurrent", "par.multiplexed", "par.branch_key", "par.attribution"), tree.Par, "par"),
)
"""Clauses that only one kind of statement can break."""
_MAY_ASK_THE_MODEL: Final = ("navigate:flat", "use:undispatched", "apply:stream")


@dataclass(frozen=True)
class Spot:
    node: tree.Statement | None
    """None stands for the reply, which no statement makes. Equal statements are told apart by identity."""
    why: str


def flow_of(case: Case) -> tree.Flow | None:
    """The flow that the case runs, if we can read it."""
    return find_flow(case.source, case.flow)


def origin(call: Call, facts: Facts) -> Site | None:
    """The one place that a call can have come from, if the call holds all of that place's literal text."""
    sites, text = sites_of(call, facts), request_text(call)
    if len(sites) != 1 or not all(piece in text for piece in sites[0].fragments):
        return None
    # A place with no literal text fits any call, even another place's call that the runtime has mangled.
    rivals = sum(site.kind == call.kind and site.slug == call.name for site in facts.sites) > 1
    vague = rivals or (call.kind == "model" and facts.has(*_MAY_ASK_THE_MODEL))
    return None if vague and not sites[0].fragments else sites[0]


def _statement(number: int, facts: Facts, flow: tree.Flow) -> tree.Statement | None:
    """Sites are listed in source order, so the n-th site of a name is the n-th statement of that name."""
    name = facts.sites[number].name
    namesakes = [place for place, site in enumerate(facts.sites) if site.name == name]
    nodes = [node for node in tree.walk(flow.body) if _caller_name(node) == name]
    return nodes[namesakes.index(number)] if len(namesakes) == len(nodes) else None


def _caller_name(node: tree.Statement) -> str | None:
    if isinstance(node, tree.Step):
        return node.name
    return node.tool if isinstance(node, tree.Use) else None


def _site_number(call: Call, facts: Facts) -> int | None:
    """Two sites may be equal, so they are told apart by their place in the facts."""
    site = origin(call, facts)
    return facts.sites.index(site) if site else None


def _site_numbers(listing: Sequence[Json], kind: Kind, facts: Facts) -> list[int | None]:
    """Where each request of a listing came from."""
    if kind == "tool":
        calls = [Call(kind, item["tool"], item["arguments"]) for item in listing]
    else:
        calls = [Call(kind, "", item) for item in listing]
    by_text = [_site_number(call, facts) for call in calls]
    if kind == "model" and facts.has(*_MAY_ASK_THE_MODEL):
        return by_text

    # Where every site ran once, position tells alike ones apart, unless a call's text says otherwise.
    sites = {number: site for number, site in enumerate(facts.sites) if site.kind == kind}
    is_straight = all(site.certain and not site.lanes for site in sites.values())
    if not is_straight or [call.name for call in calls] != [site.slug for site in sites.values()]:
        return by_text
    is_in_place = all(found in (None, number) for found, number in zip(by_text, sites, strict=True))
    return list(sites) if is_in_place else by_text


def _departs(run: ModeRun, aspect: str) -> bool:
    return as_golden(run, aspect).status == "fail"


def _expected(run: ModeRun, aspect: str) -> Json:
    """What a mode departs from: the golden, or else the other modes if they agree among themselves."""
    if _departs(run, aspect):
        return (run.case.golden or {})[aspect]
    others = [peer.aspect(aspect) for peer in run.peers if not same(peer.aspect(aspect), run.aspect(aspect))]
    return others[0] if others and all(same(others[0], other) for other in others) else None


def _well_formed(listing: Json, kind: Kind) -> bool:
    """A golden may have been written by hand."""
    if not isinstance(listing, list):
        return False
    return kind == "model" or all(isinstance(item, dict) and {"tool", "arguments"} <= set(item) for item in listing)


def _first_unlike(run: ModeRun, aspect: str, due: list[Json], made: list[Json]) -> int:
    by_golden = _departs(run, aspect)
    for place, (wanted, got) in enumerate(zip(due, made, strict=False)):
        is_alike = matches(aspect, [wanted], [got], run.case) if by_golden else same(wanted, got)
        if not is_alike:
            return place
    return min(len(due), len(made))


def _requests(run: ModeRun, aspect: str) -> dict[int, str]:
    """The sites at which the requests first differ, by number, each with how."""
    kind: Kind = "tool" if aspect == "tools" else "model"
    due, made = _expected(run, aspect), project(aspect, run.case, run.observation)
    if not _well_formed(due, kind):
        return {}
    start = _first_unlike(run, aspect, due, made)
    due_sites, made_sites = _site_numbers(due, kind, run.facts), _site_numbers(made, kind, run.facts)
    first_due, first_made = next(iter(due_sites[start:]), None), next(iter(made_sites[start:]), None)
    if first_due is not None and first_due == first_made:
        return {first_due: "its request is the first that differs"}

    # A request that cannot be placed may be any node's, so nothing can be said to be missing or extra.
    surplus = Counter(made_sites)
    surplus.subtract(due_sites)
    found = {}
    if first_due is not None and surplus[first_due] < 0 and None not in made_sites[start:]:
        found[first_due] = "a request from here is missing"
    if first_made is not None and surplus[first_made] > 0 and None not in due_sites[start:]:
        found[first_made] = "a request from here is extra"
    return found


def _at_sites(whys: dict[int, str], facts: Facts, flow: tree.Flow) -> list[Spot]:
    spots = []
    for number, why in whys.items():
        if node := _statement(number, facts, flow):
            spots.append(Spot(node, why))
    return spots


def _only(nodes: Sequence[tree.Statement], why: str) -> list[Spot]:
    return [Spot(nodes[0], why)] if len(nodes) == 1 else []


def _writes(run: ModeRun, nodes: Sequence[tree.Statement]) -> list[Spot]:
    due, rows = _expected(run, "rows"), run.aspect("rows")
    if not isinstance(due, dict):
        return []
    tables = {name for name in {*due, *rows} if not same(due.get(name), rows.get(name))}
    writes = [node for node in nodes if tables.intersection(scope.stores_written(node))]
    return _only(writes, "the only write to the rows that differ")


def _failed_call(run: ModeRun, flow: tree.Flow) -> list[Spot]:
    numbers = [_site_number(call, run.facts) for call in run.calls if call.failed]
    if len(numbers) != 1 or numbers[0] is None:
        return []
    return _at_sites({numbers[0]: "the call that the case makes fail"}, run.facts, flow)


def _answers_to(node: tree.Statement, name: str) -> bool:
    if isinstance(node, tree.Persist | tree.Mutate | tree.Purge | tree.Retrieve):
        return name.startswith(node.construct.keyword) and f"'{node.store}'" in name
    return _caller_name(node) == name


def locate(trial: Trial, verdict: Verdict, flow: tree.Flow) -> list[Spot]:
    """Where a failure shows, which need not be where its cause lies."""
    run = next((run for run in ModeRun.each(trial) if run.mode.name == verdict.mode), None)
    # A node that we do not know may be the one at fault.
    if run is None or verdict.status != "fail" or not trial.case.facts.parsed:
        return []
    abort, nodes = trial.case.abort, list(tree.walk(flow.body))
    if verdict.aspect in ("tools", "prompts", "turns"):
        return _at_sites(_requests(run, "tools" if verdict.aspect == "tools" else "prompts"), run.facts, flow)
    if verdict.aspect == "rows":
        return _writes(run, nodes)
    if verdict.clause.startswith("failure.") and verdict.clause != "failure.tool" and abort:
        return _only([node for node in nodes if _answers_to(node, abort.node)], "the node that the case makes abort")
    if verdict.clause in ("failure.tool", "failure.model"):
        return _failed_call(run, flow)
    if verdict.aspect == "outcome" or (verdict.clause != "wire.terminator" and not run.completed):
        return []
    for clauses, kind, noun in _OF_ONE_KIND:
        if verdict.clause.startswith(clauses):
            return _only([node for node in nodes if isinstance(node, kind)], f"the flow's only {noun}")
    return [Spot(None, "the reply to the client")] if verdict.clause.startswith(_OF_THE_REPLY) else []

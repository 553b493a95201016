"""Where in a program a failure first shows. A wrong mark accuses the wrong node, so in doubt there is none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

from conformance.clauses.aspects import matches, project
from conformance.clauses.comparison import Seen, as_golden
from conformance.clauses.order import sites_of
from conformance.language import scope, tree
from conformance.language.parser import find_flow
from conformance.model.case import Case
from conformance.model.facts import Facts, Site
from conformance.model.observation import Call, Trial
from conformance.model.values import Json, leaves, same
from conformance.model.verdict import Verdict

Kind = Literal["tool", "model"]

_OF_THE_REPLY: Final = ("provenance.", "wire.terminator", "mode.text")
_OF_ONE_KIND: Final = (
    (("mode.result",), tree.Return, "return"),
    (("mode.persona", "mode.anchors", "apply.schema", "apply.invocable"), tree.Step, "step"),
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
    sites, text = sites_of(call, facts), "\n".join(leaves(call.body))
    if len(sites) != 1 or not all(piece in text for piece in sites[0].fragments):
        return None
    # A place with no literal text fits any call, even another place's call that the runtime has mangled.
    rivals = sum(site.kind == call.kind and site.slug == call.name for site in facts.sites) > 1
    vague = rivals or (call.kind == "model" and facts.has(*_MAY_ASK_THE_MODEL))
    return None if vague and not sites[0].fragments else sites[0]


def _statement(site: Site, facts: Facts, flow: tree.Flow) -> tree.Statement | None:
    """Sites are listed in source order, so the n-th site of a name is the n-th statement of that name."""
    sites = [other for other in facts.sites if other.name == site.name]
    nodes = [
        node
        for node in tree.walk(flow.body)
        if (isinstance(node, tree.Step) and node.name == site.name)
        or (isinstance(node, tree.Use) and node.tool == site.name)
    ]
    if len(sites) != len(nodes):
        return None
    return next(node for other, node in zip(sites, nodes, strict=True) if other is site)


def _origins(listing: Sequence[Json], kind: Kind, facts: Facts) -> list[Site | None]:
    calls = [
        Call(kind, item["tool"], item["arguments"]) if kind == "tool" else Call(kind, "", item) for item in listing
    ]
    sites = [site for site in facts.sites if site.kind == kind]
    straight = all(site.certain and not site.lanes for site in sites)
    if straight and [call.name for call in calls] == [site.slug for site in sites]:
        found = [origin(call, facts) for call in calls]
        # Every site ran once, so position tells alike ones apart, unless a call's text says otherwise.
        in_place = all(seen is None or seen is site for seen, site in zip(found, sites, strict=True))
        if in_place and not (kind == "model" and facts.has(*_MAY_ASK_THE_MODEL)):
            return list(sites)
    return [origin(call, facts) for call in calls]


def _expected(seen: Seen, aspect: str) -> Json:
    """What a mode departs from: the golden, or else the other modes if they agree among themselves."""
    if as_golden(seen, aspect).status == "fail":
        return (seen.case.golden or {})[aspect]
    others = [value for run in seen.peers if not same(value := seen.aspect(aspect, run), seen.aspect(aspect))]
    return others[0] if others and all(same(others[0], other) for other in others) else None


def _well_formed(listing: Json, kind: Kind) -> bool:
    """A golden may have been written by hand."""
    return isinstance(listing, list) and (
        kind == "model" or all(isinstance(item, dict) and {"tool", "arguments"} <= set(item) for item in listing)
    )


def _requests(seen: Seen, aspect: str) -> list[tuple[Site | None, str]]:
    kind: Kind = "tool" if aspect == "tools" else "model"
    want, got = _expected(seen, aspect), project(aspect, seen.case, seen.run)
    if not _well_formed(want, kind):
        return []
    golden, at = as_golden(seen, aspect).status == "fail", 0
    while at < min(len(want), len(got)) and (
        matches(aspect, [want[at]], [got[at]], seen.case) if golden else same(want[at], got[at])
    ):
        at += 1
    wanted, made = _origins(want, kind, seen.facts), _origins(got, kind, seen.facts)
    due, sent = (sites[at] if at < len(sites) else None for sites in (wanted, made))
    if due and due is sent:
        return [(due, "its request is the first that differs")]
    # A request that cannot be placed may be any node's, so nothing can be said to be missing or extra.
    surplus = Counter(map(id, made))
    surplus.subtract(map(id, wanted))
    found: list[tuple[Site | None, str]] = []
    if due and surplus[id(due)] < 0 and None not in made[at:]:
        found.append((due, "a request from here is missing"))
    if sent and surplus[id(sent)] > 0 and None not in wanted[at:]:
        found.append((sent, "a request from here is extra"))
    return found


def _only(nodes: Sequence[tree.Statement], why: str) -> list[Spot]:
    return [Spot(nodes[0], why)] if len(nodes) == 1 else []


def _writes(seen: Seen, nodes: Sequence[tree.Statement]) -> list[Spot]:
    want, got = _expected(seen, "rows"), seen.aspect("rows")
    if not isinstance(want, dict):
        return []
    tables = {name for name in {*want, *got} if not same(want.get(name), got.get(name))}
    writes = [node for node in nodes if tables.intersection(scope.stores_written(node))]
    return _only(writes, "the only write to the rows that differ")


def _answers_to(node: tree.Statement, name: str) -> bool:
    if isinstance(node, tree.Step):
        return node.name == name
    if isinstance(node, tree.Persist | tree.Mutate | tree.Purge | tree.Retrieve):
        return name.startswith(node.construct.keyword) and f"'{node.store}'" in name
    return isinstance(node, tree.Use) and node.tool == name


def locate(trial: Trial, verdict: Verdict, flow: tree.Flow) -> list[Spot]:
    """Where a failure shows, which need not be where its cause lies."""
    run = next((run for run in trial.observations if run.mode == verdict.mode), None)
    # A node that we do not know may be the one at fault.
    if run is None or verdict.status != "fail" or not trial.case.facts.parsed:
        return []
    seen, case, nodes = Seen(trial, run), trial.case, list(tree.walk(flow.body))
    if verdict.aspect in ("tools", "prompts", "turns"):
        requests = _requests(seen, "tools" if verdict.aspect == "tools" else "prompts")
        return [Spot(node, why) for site, why in requests if site and (node := _statement(site, case.facts, flow))]
    if verdict.aspect == "rows":
        return _writes(seen, nodes)
    if verdict.clause.startswith("failure.") and verdict.clause != "failure.tool" and case.abort:
        return _only([n for n in nodes if _answers_to(n, case.abort.node)], "the node that the case makes abort")
    if verdict.clause in ("failure.tool", "failure.model"):
        sites = [origin(call, case.facts) for call in run.calls if call.failed]
        node = _statement(sites[0], case.facts, flow) if len(sites) == 1 and sites[0] else None
        return [Spot(node, "the call that the case makes fail")] if node else []
    if verdict.aspect == "outcome" or (verdict.clause != "wire.terminator" and not seen.completed):
        return []
    for clauses, kind, noun in _OF_ONE_KIND:
        if verdict.clause.startswith(clauses):
            return _only([node for node in nodes if isinstance(node, kind)], f"the flow's only {noun}")
    return [Spot(None, "the reply to the client")] if verdict.clause.startswith(_OF_THE_REPLY) else []

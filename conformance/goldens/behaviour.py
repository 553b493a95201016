"""What a runtime did with a case, right or wrong, less all that may differ between two runs of it.

Snapshots store this projection and `diff` compares it. It holds no time, address, wire text or
version. Under `par` it holds only what no order of the branches can change.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Final, TypeAlias

from conformance.clauses.order import listed, sites_of
from conformance.goldens.volatile import steady
from conformance.language import tree
from conformance.language.parser import find_flow
from conformance.model.case import Case
from conformance.model.facts import Facts
from conformance.model.modes import COMPILE
from conformance.model.observation import Call, Compilation, Observation, Token, Trial
from conformance.model.values import NOT_REPORTED, Json, canonical, plain

Behaviour: TypeAlias = dict[str, dict[str, Json]]
"""For each mode, the aspects that there was something to say about."""

UNSETTLED: Final = "(depends on scheduling)"
_DEPTH: Final = 50
"""What is nested deeper is kept as text, since syrupy silently drops what is very deep."""
_WRITES_IN_PAR: Final = ("par>persist", "par>mutate", "par>purge")
_OF_A_FLOW: Final = ("outcome", "diagnostic", "errors", "result", "calls", "rows")


def behaviour(trial: Trial, modes: Sequence[str]) -> Behaviour:
    """A mode that our own set-up kept from running is left out, since it says nothing of the runtime."""
    runs = {run.mode: run for run in trial.observations}
    twins = {run.mode: run for run in trial.twin_observations}
    found: Behaviour = {}
    for mode in (COMPILE,) if trial.case.compile else modes:
        if gap := trial.gaps.get(mode):
            if not gap.blocker and gap.status != "error":
                found[mode] = {"outcome": gap.status}
        elif mode in runs:
            found[mode] = _run(trial.case, runs[mode])
            if mode in twins:
                found[mode]["twin"] = _run(trial.case, twins[mode])
        elif trial.deployed:
            others = {"check": trial.checked, "twin": trial.twin_compiled}
            found[mode] = _compiled(trial.deployed) | {name: _compiled(c) for name, c in others.items() if c}
    given = repr(replace(trial.case, golden=None)).lower()
    found = {mode: _shallow(plain(steady(aspects, given))) for mode, aspects in found.items()}
    if trial.case.plain and trial.case.system_prompts:
        return {mode: _for_a_reviewer(aspects) for mode, aspects in found.items()}
    return found


def _for_a_reviewer(aspects: dict[str, Json]) -> dict[str, Json]:
    """What a user's flow did, without how the runtime framed it. Earlier turns only repeat earlier calls."""
    kept = {name: value for name, value in aspects.items() if name in _OF_A_FLOW}
    if "calls" in kept:
        kept["calls"] = [{name: part for name, part in call.items() if name != "history"} for call in kept["calls"]]
    if isinstance(kept.get("rows"), dict):
        # They were in the order of ids and times that are marks by now.
        kept["rows"] = {table: _sorted(rows) for table, rows in kept["rows"].items()}
    return kept


def silent(aspects: dict[str, Json]) -> bool:
    """Whether the runtime gave no answer, to the case or to its control."""
    parts = (aspects, aspects.get("check", {}), aspects.get("twin", {}))
    return any(part.get("outcome") in ("crashed", "timed-out", "blocked") for part in parts)


def _shallow(value: Json, room: int = _DEPTH) -> Json:
    if not isinstance(value, dict | list):
        return value
    if not room:
        return canonical(value)
    if isinstance(value, dict):
        return {key: _shallow(item, room - 1) for key, item in value.items()}
    return [_shallow(item, room - 1) for item in value]


def _filled(**aspects: Json) -> dict[str, Json]:
    return {name: value for name, value in aspects.items() if value}


def _compiled(compilation: Compilation) -> dict[str, Json]:
    if compilation.outcome == "crashed":
        return {"outcome": "crashed"}
    return _filled(outcome=compilation.outcome, errors=compilation.errors, warnings=compilation.warnings)


def _run(case: Case, run: Observation) -> dict[str, Json]:
    reply, facts = run.reply, case.facts
    if reply.outcome in ("crashed", "timed-out"):
        # How far it had got is chance, and our diagnostic quotes its log.
        return {"outcome": reply.outcome}
    # Whether a late call is seen at all is chance, unless we waited for it.
    calls = [call for call in run.calls if run.watched or not call.late]
    par, cut = facts.has("par"), _cut_short(facts, run)
    failure_is_settled = not cut or _one_fault(case)
    if cut:
        calls = [call for call in calls if _outside_par(call, facts) or (call.failed and failure_is_settled)]

    diagnostic = reply.diagnostic
    if diagnostic and not failure_is_settled:
        diagnostic = UNSETTLED
    tool_requests = _sorted(reply.tool_requests) if par else reply.tool_requests
    aspects = _filled(
        outcome=reply.outcome,
        diagnostic=diagnostic,
        calls=listed(calls, facts, lambda call: _call(call, history=not par)),
        rows=_rows(run, facts, cut=cut),
        nodes=[] if par else [{name: value} for name, value in reply.nodes],
        stream=_by_step(reply.tokens, facts, cut=cut) if par else _in_turn(reply.tokens),
        event_fields=[] if cut else sorted({label for token in reply.tokens for label in token.labels}),
        tool_requests=[] if cut else tool_requests,
        framing=sorted(reply.framing),
        late_writes=run.late_writes,
    )
    if reply.value is not NOT_REPORTED:
        aspects["result"] = UNSETTLED if cut or (par and _ends_in_par(case)) else reply.value
    for name, value in {"lineage": reply.lineage, "blame": reply.blame, "envelopes": reply.envelopes}.items():
        if value is NOT_REPORTED:
            continue
        if cut:
            aspects[name] = UNSETTLED
        elif par and isinstance(value, list):
            aspects[name] = _sorted(value)
        else:
            aspects[name] = value
    return aspects


def _rows(run: Observation, facts: Facts, *, cut: bool) -> Json:
    may_write_in_par = facts.has(*_WRITES_IN_PAR) or not facts.parsed
    if run.rows and cut and may_write_in_par:
        return UNSETTLED
    return {name: _sorted(rows) for name, rows in run.rows.items()}


def _sorted(values: Iterable[Json]) -> list[Json]:
    return sorted(values, key=canonical)


def _outside_par(call: Call, facts: Facts) -> bool:
    sites = sites_of(call, facts)
    return bool(sites) and not any(site.lanes for site in sites)


def _cut_short(facts: Facts, run: Observation) -> bool:
    """Whether the flow may have ended inside a `par`, so that it is chance how far the other branches got."""
    if not facts.has("par"):
        return False
    if facts.has("par>return", "par>hibernate"):
        return True
    failed = [call for call in run.calls if call.failed]
    return run.reply.outcome != "completed" and not (failed and all(_outside_par(call, facts) for call in failed))


def _ends_in_par(case: Case) -> bool:
    """With no `return`, a flow's value is that of the node that ended last, which in a `par` is chance."""
    if case.facts.returns:
        return False
    if not case.facts.parsed:
        return True
    flow = find_flow(case.source, case.flow)
    # These need not give a value, and would leave that of the node before them.
    quiet = (tree.If, tree.For, tree.Let)
    for node in reversed(flow.body if flow else ()):
        if any(isinstance(inner, tree.Par) for inner in tree.walk((node,))):
            return True
        if not isinstance(node, quiet):
            return False
    return True


def _one_fault(case: Case) -> bool:
    """Whether at most one branch can fail. Of several, it is chance which is reported."""
    faults = [("model", script) for script in case.model if script.fails]
    faults += [("tool", script) for script in case.tools if script.fails]
    if not faults:
        return case.abort is not None or not case.facts.has(*_WRITES_IN_PAR, "par>retrieve")
    kind, script = faults[0]
    reached = [site for site in case.facts.sites if site.kind == kind and script.tool in ("", site.slug)]
    named = [site for site in reached if script.when and set(script.when.split()) <= set(site.fragments)]
    return len(faults) == 1 and len(named or reached) == 1


def _call(call: Call, *, history: bool) -> dict[str, Json]:
    shown = {"tool": call.name, "arguments": call.body} if call.kind == "tool" else {"prompt": call.body}
    return shown | _filled(
        host=call.kind == "model" and call.name,
        history=history and [f"{role}: {text}" for role, text in call.history],
        system_prompt=call.system and call.system.split("\n"),
        system_markers=not call.system and call.markers,
        offered=call.offered,
        rpc_method=isinstance(call.rpc, dict) and call.rpc.get("method"),
        waited_in_vain=not call.released,
        late=call.late,
    )


def _in_turn(tokens: Sequence[Token]) -> list[Json]:
    """Each step's text. Where it was split into tokens is up to the network."""
    turns = groupby(tokens, lambda token: token.step)
    return [_filled(step=step, text="".join(token.text for token in turn)) for step, turn in turns]


def _by_step(tokens: Sequence[Token], facts: Facts, *, cut: bool) -> list[Json]:
    """As `_in_turn`, for steps that interleave. Tokens that name no one step can only be listed as words."""
    pieces = defaultdict(list)
    for token in tokens:
        pieces[token.step].append(token.text)
    shown = []
    for step, texts in sorted(pieces.items()):
        sites = [site for site in facts.sites if site.name == step]
        if cut and (not sites or any(site.lanes for site in sites)):
            continue
        if sites and not any(one.concurrent(other) for one in sites for other in sites):
            shown.append({"step": step, "text": "".join(texts)})
        else:
            shown.append(_filled(step=step, words=" ".join(sorted(word for text in texts for word in text.split()))))
    return shown

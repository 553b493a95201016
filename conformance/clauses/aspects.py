"""The projections of an observation that modes are compared on and that goldens hold."""

from collections.abc import Callable
from typing import Final

from conformance.clauses.hits import hits, probed
from conformance.clauses.order import listed
from conformance.model.case import Case
from conformance.model.observation import Call, Observation
from conformance.model.values import NOT_REPORTED, Json, canonical, plain, reread, same


def _request(call: Call) -> Json:
    body = call.body
    if isinstance(body, dict):
        # An optional argument that was left out may be sent as null or not at all.
        body = {name: value for name, value in body.items() if value is not None}
    return {"tool": call.name, "arguments": body}


def _tools(case: Case, run: Observation) -> Json:
    return listed(run.tool_calls, case.facts, _request)


def _prompts(case: Case, run: Observation) -> Json:
    return listed(run.model_calls, case.facts, lambda call: call.body)


def _turns(case: Case, run: Observation) -> Json:
    # A step in or after `par` may or may not see its siblings' turns.
    if case.facts.has("par"):
        return _prompts(case, run)
    return [[*call.history, ("user", call.body)] for call in run.model_calls]


def _rows(case: Case, run: Observation) -> Json:
    return {table: sorted(rows, key=canonical) for table, rows in run.rows.items()}


def _shown(marked: dict[str, tuple[str, ...]], run: Observation) -> Json:
    per_call = {
        tuple(name for name, markers in marked.items() if set(markers) & set(call.markers)) for call in run.model_calls
    }
    return sorted(per_call)


def _hits(case: Case, run: Observation) -> Json:
    values = probed(run, case.walks)
    if values is None:
        return _tools(case, run)
    return [hits(value, walk.within) for value, walk in zip(values, case.walks, strict=True)]


def _lineage(case: Case, run: Observation) -> Json:
    lineage = run.reply.lineage
    return sorted(lineage, key=canonical) if isinstance(lineage, list) and case.facts.has("par") else lineage


ASPECTS: Final[dict[str, Callable[[Case, Observation], Json]]] = {
    "outcome": lambda _, run: run.reply.outcome,
    "tools": _tools,
    "prompts": _prompts,
    "turns": _turns,
    "rows": _rows,
    "result": lambda _, run: reread(run.reply.value),
    "personas": lambda case, run: _shown(case.facts.personas, run),
    "anchors": lambda case, run: _shown(case.facts.anchors, run),
    "hits": _hits,
    "diagnostic": lambda _, run: run.reply.diagnostic or NOT_REPORTED,
    "lineage": _lineage,
    "blame": lambda _, run: run.reply.blame,
    "envelopes": lambda _, run: run.reply.envelopes,
}

NOUNS: Final = {
    "tools": "tool requests",
    "turns": "model turns",
    "prompts": "model prompts",
    "hits": "walk",
}
"""What messages call an aspect, where its name would not do."""

PINNABLE: Final = ("outcome", "tools", "prompts", "rows", "result", "personas", "hits")
"""The aspects that the laws or the manual fix. The others may only be compared between modes."""


def project(aspect: str, case: Case, run: Observation) -> Json:
    return plain(ASPECTS[aspect](case, run))


def matches(aspect: str, golden: Json, actual: Json, case: Case) -> bool:
    """Whether an aspect is as its golden demands."""
    if aspect != "prompts" or not isinstance(golden, list) or len(golden) != len(actual):
        return same(reread(golden) if aspect == "result" else golden, actual)
    # Nothing forbids a runtime to wrap the text of an `ask`.
    if not case.facts.has("par"):
        return all(str(want) in str(got) for want, got in zip(golden, actual, strict=True))
    left = sorted(map(str, actual), key=len)
    for want in sorted(map(str, golden), key=len, reverse=True):
        got = next((prompt for prompt in left if want in prompt), None)
        if got is None:
            return False
        left.remove(got)
    return True

"""The projections of an observation that modes are compared on and that goldens hold."""

from collections.abc import Callable
from typing import Final

from conformance.clauses.hits import hits, probed, titles_by_id
from conformance.clauses.order import listed
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION
from conformance.model.facts import Facts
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


def first_attempts(run: Observation) -> list[Call]:
    """The model calls, without those that only try a failed one again. A runtime may retry or give up."""
    calls = []
    failed = []
    for call in run.model_calls:
        request = (call.body, call.history)
        if request not in failed:
            calls.append(call)
        if call.failed:
            failed.append(request)
    return calls


def _may_quote_a_sibling(facts: Facts) -> bool:
    """Where a runtime words a prompt itself, no ask can be cut out of it, and it may tell what a sibling has said."""
    sites = [site for site in facts.sites if site.kind == "model"]
    if not facts.has("par") or not any(site.own_words for site in sites):
        return False
    return any(one.concurrent(other) for one in sites for other in sites)


def _prompts(case: Case, run: Observation) -> Json:
    if case.edition > FIRST_EDITION and _may_quote_a_sibling(case.facts):
        return ["a prompt"] * len(first_attempts(run))
    return listed(first_attempts(run), case.facts, lambda call: call.body)


def _turns(case: Case, run: Observation) -> Json:
    # A step in or after `par` may or may not see its siblings' turns.
    if case.facts.has("par"):
        return _prompts(case, run)
    return [[*call.history, ("user", call.body)] for call in first_attempts(run)]


def _rows(case: Case, run: Observation) -> Json:
    return {table: sorted(rows, key=canonical) for table, rows in run.rows.items()}


def _shown(markers_by_name: dict[str, tuple[str, ...]], run: Observation) -> Json:
    """The different sets of personas, anchors or contexts that the model was shown in one call."""
    sets = set()
    for call in run.model_calls:
        sets.add(tuple(name for name, markers in markers_by_name.items() if set(markers) & set(call.markers)))
    return sorted(sets)


def _hits(case: Case, run: Observation) -> Json:
    values = probed(run, case.walks)
    if values is None:
        return _tools(case, run)
    results = zip(values, case.walks, strict=True)
    return [hits(value, walk.within, titles_by_id(case, run, walk)) for value, walk in results]


def _lineage(case: Case, run: Observation) -> Json:
    lineage = run.reply.lineage
    if isinstance(lineage, list) and case.facts.has("par"):
        return sorted(lineage, key=canonical)
    return lineage


ASPECTS: Final[dict[str, Callable[[Case, Observation], Json]]] = {
    "outcome": lambda _, run: run.reply.outcome,
    "tools": _tools,
    "prompts": _prompts,
    "turns": _turns,
    "rows": _rows,
    "result": lambda _, run: reread(run.reply.value),
    "personas": lambda case, run: _shown(case.facts.personas, run),
    "anchors": lambda case, run: _shown(case.facts.anchors, run),
    "contexts": lambda case, run: _shown(case.facts.contexts, run),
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

NOISE_PRONE: Final = ("lineage", "blame", "envelopes", "diagnostic")
"""The aspects that a runtime words itself, and may put ids and times in. Each is a field of `Reply`."""


def project(aspect: str, case: Case, run: Observation) -> Json:
    return plain(ASPECTS[aspect](case, run))


def matches(aspect: str, golden: Json, actual: Json, case: Case) -> bool:
    """Whether an aspect is as its golden demands."""
    if aspect == "result":
        return same(reread(golden), actual)
    if aspect == "prompts" and isinstance(golden, list) and len(golden) == len(actual):
        # Nothing forbids a runtime to trim the text of an `ask`, or to wrap it.
        asks = [str(ask).strip() for ask in golden]
        prompts = [str(prompt) for prompt in actual]
        if case.facts.has("par"):
            return _each_in_a_prompt_of_its_own(asks, prompts)
        return all(ask in prompt for ask, prompt in zip(asks, prompts, strict=True))
    return same(golden, actual)


def _each_in_a_prompt_of_its_own(asks: list[str], prompts: list[str]) -> bool:
    """The longest ask chooses first, and takes the shortest prompt that holds it."""
    left = sorted(prompts, key=len)
    for ask in sorted(asks, key=len, reverse=True):
        holding = [prompt for prompt in left if ask in prompt]
        if not holding:
            return False
        left.remove(holding[0])
    return True

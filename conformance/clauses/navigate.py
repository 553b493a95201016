"""`navigate` walks a graph: it invents nothing, and the model has no part in it."""

from conformance.clauses.comparison import Seen, agree, clip, show, worst
from conformance.clauses.declaration import (
    HELD,
    MODE_LAW,
    NOT_APPLICABLE,
    Outcome,
    blocked,
    clause,
    golden_clause,
    manual,
    violation,
)
from conformance.clauses.hits import hits, probed
from conformance.clauses.structural import without_model
from conformance.model.case import Walk
from conformance.model.values import Json, same


@clause("navigate.no_model", "must", MODE_LAW, pins=("outcome", "prompts"), cli=True)
def no_model(seen: Seen) -> Outcome:
    """A walk over a graph makes no model call."""
    return without_model(seen) if seen.facts.has("navigate:graph") else NOT_APPLICABLE


def _fault(walk: Walk, value: Json) -> Outcome:
    found = hits(value, walk.within)
    actual = show(value)
    if not walk.within:
        return violation("an empty corpus yields something", expected="nothing", actual=actual) if found else HELD
    if any(hit not in walk.within for hit in found):
        return violation("yields what is not in its graph", expected=f"only {show(walk.within)}", actual=actual)
    if not found:
        return violation("a corpus with documents yields nothing", expected="at least the seed", actual=actual)
    if walk.seed and found[0] != walk.seed:
        return violation("does not start at the seed", expected=f"{walk.seed} first", actual=actual)
    if walk.budget is not None and len(found) > walk.budget:
        return violation("goes over its budget", expected=f"at most {walk.budget} documents", actual=actual)
    if any(title not in found for title in walk.includes):
        return violation("misses a document", expected=f"at least {show(walk.includes)}", actual=actual)
    return HELD


def _walks(seen: Seen, name: str, *, empty: bool | None) -> Outcome:
    """Judge the case's walks over empty corpora, over others, or with None all of them."""
    walks = seen.case.walks
    wanted = [index for index, walk in enumerate(walks) if empty in (None, not walk.within)]
    own = seen.case.clause == name
    if not wanted or (not own and seen.case.clause in ("navigate.scoped", "navigate.no_source")):
        return NOT_APPLICABLE
    values = probed(seen.run, walks)
    if values is not None:
        return worst(*(_fault(walks[index], values[index]) for index in wanted))
    if not own:
        return NOT_APPLICABLE
    actual = clip(seen.reply.diagnostic) or show(seen.aspect("tools"))
    return violation("the walk's result never reaches the next node", expected="one probe call a walk", actual=actual)


@clause("navigate.grounded", "must", MODE_LAW.with_page("corpus.md"))
def grounded(seen: Seen) -> Outcome:
    """A walk starts at its seed, keeps to its budget and yields only documents of the corpus."""
    return _walks(seen, "navigate.grounded", empty=False)


@clause("navigate.empty", "must", MODE_LAW)
def empty(seen: Seen) -> Outcome:
    """A corpus with no rows yields nothing.

    A runtime that never binds the result would pass that too, so the twin, with rows, must yield hits.
    """
    outcome = _walks(seen, "navigate.empty", empty=True)
    if outcome == NOT_APPLICABLE:
        return outcome
    outcome = worst(without_model(seen), outcome)
    twin = next((run for run in seen.trial.twin_observations if run.mode == seen.run.mode), None)
    if outcome != HELD:
        return outcome
    if twin is None:
        return blocked("the twin with rows did not run") if seen.case.twin else NOT_APPLICABLE
    values = probed(twin, seen.case.walks) or []
    pairs = zip(values, seen.case.walks, strict=False)
    if any(hits(value, ()) for value, walk in pairs if not walk.within):
        return HELD
    return blocked("the twin with rows yields nothing either, so emptiness shows nothing")


@clause("navigate.scoped", "must", MODE_LAW.with_page("corpus.md"), universal=False)
def scoped(seen: Seen) -> Outcome:
    """A walk over a store sees the rows of this moment, and only those that its `where:` admits."""
    return _walks(seen, "navigate.scoped", empty=None)


golden_clause(
    "navigate.walk",
    "compat",
    manual("axon-lang 4.5.0"),
    "The walk takes, step by step, the neighbour whose title adds the most words of the query.",
    pins=("hits",),
)


@clause("navigate.deterministic", "must", MODE_LAW)
def deterministic(seen: Seen) -> Outcome:
    """One graph and one query give one walk, on every run and in every mode.

    The cases that name this clause repeat a single walk.
    """
    values = probed(seen.run, seen.case.walks)
    if not values or seen.facts.has("navigate:flat"):
        return NOT_APPLICABLE
    if seen.case.clause == "navigate.deterministic":
        for value in values[1:]:
            if not same(value, values[0]):
                return violation("one walk gives two results", expected=show(values[0]), actual="another result")
    # A mode in which the model answered has its own finding, and is no measure for the others.
    peers = [run for run in seen.peers if len(run.model_calls) <= len(seen.run.model_calls)]
    return agree(seen, "hits", [run for run in peers if probed(run, seen.case.walks)])


@clause("navigate.no_source", "must", MODE_LAW.with_page("navigate.md admits the gap"), may_refuse=True, cli=True)
def no_source(seen: Seen) -> Outcome:
    """With no graph to walk, `navigate` is empty or fails; the model never answers in its place."""
    facts = seen.facts
    if not facts.has("navigate:flat") or not facts.parsed or facts.has("step", "use:undispatched"):
        return NOT_APPLICABLE
    if seen.run.model_calls:
        return violation("the model answers for the walk", expected="no model call", actual="a model call")
    walks = seen.case.walks
    pairs = zip(probed(seen.run, walks) or [], walks, strict=False)
    for value, walk in pairs:
        if any(hit not in walk.within for hit in hits(value, walk.within)):
            return violation("yields what is not in the corpus", expected="nothing invented", actual=show(value))
    return HELD

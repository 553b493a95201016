"""`navigate` walks a graph: it invents nothing, and the model has no part in it."""

from collections.abc import Callable
from functools import partial
from typing import Final

from conformance.clauses.applicability import OWN_CASES, Applicability, programs_with
from conformance.clauses.comparison import agree, clip, show
from conformance.clauses.declaration import MODE_LAW, BenchNeeds, clause, golden_clause, manual
from conformance.clauses.hits import hits, probed, titles_by_id
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation, worst
from conformance.clauses.structural import MODEL_CALLED, without_model
from conformance.model.case import Walk
from conformance.model.facts import Facts
from conformance.model.values import Json, same


def _has_other_cause_to_ask(facts: Facts) -> bool:
    return facts.has("step", "use:undispatched") or any(site.kind == "model" for site in facts.sites)


WALKS: Final = Applicability("cases with `walks`", lambda run: bool(run.case.walks))
WALKS_OF_DOCUMENTS: Final = Applicability(
    "cases with a walk over documents", lambda run: any(walk.within for walk in run.case.walks)
)
WALKS_OF_NOTHING: Final = Applicability(
    "cases with a walk over an empty corpus", lambda run: any(not walk.within for walk in run.case.walks)
)
SOURCELESS: Final = Applicability(
    "flows that navigate a corpus with no graph, and have no other cause to call the model",
    lambda run: run.facts.parsed and run.facts.has("navigate:flat") and not _has_other_cause_to_ask(run.facts),
)

_NARROWER: Final = ("navigate.scoped", "navigate.no_source")

_UNBOUND: Final = {"result-unbound": "the walk's result never reaches the next node"}
_NOT_EMPTY: Final = {"not-empty": "an empty corpus yields something"}
_UNGROUNDED: Final = {
    "invented": "yields what is not in its graph",
    "no-hits": "a corpus with documents yields nothing",
    "wrong-start": "does not start at the seed",
    "over-budget": "goes over its budget",
    "document-missed": "misses a document",
}


@clause(
    "navigate.no_model",
    "must",
    MODE_LAW,
    kinds=MODEL_CALLED,
    applies=programs_with("navigate:graph"),
    pins=("outcome", "prompts"),
    command_line=True,
)
def no_model(run: ModeRun) -> Outcome:
    """A walk over a graph makes no model call."""
    return without_model(run)


def _is_empty(run: ModeRun, walk: Walk, value: Json) -> Outcome:
    if walk.within:
        return NOT_APPLICABLE
    if hits(value, ()):
        return Violation("not-empty", expected="nothing", actual=show(value))
    return HELD


def _is_grounded(run: ModeRun, walk: Walk, value: Json) -> Outcome:
    if not walk.within:
        return NOT_APPLICABLE
    ids = titles_by_id(run.case, run.observation, walk)
    found = hits(value, walk.within, ids)
    actual = show(value)
    if any(hit not in walk.within for hit in found):
        return Violation("invented", expected=f"only {show(walk.within)}", actual=actual)
    # No page says whether `from:` is a row's id or its title, so only a seed that is both has to be found.
    seed_is_certain = ids.get(walk.seed) == walk.seed or walk.seed not in ids.values()
    if seed_is_certain and not found:
        return Violation("no-hits", expected="at least the seed", actual=actual)
    # The hits may be ranked, so the seed need not come first.
    if seed_is_certain and walk.seed and walk.seed not in found:
        return Violation("wrong-start", expected=f"{walk.seed} among the hits", actual=actual)
    if walk.budget is not None and len(found) > walk.budget:
        return Violation("over-budget", expected=f"at most {walk.budget} documents", actual=actual)
    if any(title not in found for title in walk.includes):
        return Violation("document-missed", expected=f"at least {show(walk.includes)}", actual=actual)
    return HELD


def _judge_walks(run: ModeRun, judge_walk: Callable[[ModeRun, Walk, Json], Outcome]) -> Outcome:
    values = probed(run.observation, run.case.walks)
    if values is not None:
        return worst(*map(partial(judge_walk, run), run.case.walks, values))
    if run.is_own_case:
        actual = clip(run.reply.diagnostic) or show(run.aspect("tools"))
        return Violation("result-unbound", expected="one probe call a walk", actual=actual)
    return NOT_APPLICABLE


@clause(
    "navigate.grounded",
    "must",
    MODE_LAW.with_page("corpus.md"),
    kinds=_UNGROUNDED | _UNBOUND,
    applies=WALKS_OF_DOCUMENTS,
    yields_to=_NARROWER,
)
def grounded(run: ModeRun) -> Outcome:
    """A walk visits its seed, keeps to its budget and yields only documents of the corpus."""
    return _judge_walks(run, _is_grounded)


def _yields_where_empty_was_due(twin: ModeRun) -> bool:
    walks = twin.case.walks
    values = probed(twin.observation, walks) or []
    return any(hits(value, ()) for value, walk in zip(values, walks, strict=False) if not walk.within)


@clause(
    "navigate.empty",
    "must",
    MODE_LAW,
    kinds=_NOT_EMPTY | _UNBOUND | MODEL_CALLED,
    applies=WALKS_OF_NOTHING,
    yields_to=_NARROWER,
    bench=BenchNeeds(twin_runs=True),
)
def empty(run: ModeRun) -> Outcome:
    """A corpus with no rows yields nothing.

    A runtime that never binds the result would pass that too, so the twin, with rows, must yield hits.
    """
    outcome = _judge_walks(run, _is_empty)
    if outcome == NOT_APPLICABLE:
        return outcome
    outcome = worst(without_model(run), outcome)
    if outcome != HELD:
        return outcome
    if run.twin is None:
        return Blocked("the twin with rows did not run") if run.case.twin else NOT_APPLICABLE
    if not _yields_where_empty_was_due(run.twin):
        return Blocked("the twin with rows yields nothing either, so emptiness shows nothing")
    return HELD


@clause(
    "navigate.scoped",
    "must",
    MODE_LAW.with_page("corpus.md"),
    kinds=_UNGROUNDED | _NOT_EMPTY | _UNBOUND,
    applies=OWN_CASES,
)
def scoped(run: ModeRun) -> Outcome:
    """A walk over a store sees the rows of this moment, and only those that its `where:` admits."""
    return worst(_judge_walks(run, _is_grounded), _judge_walks(run, _is_empty))


golden_clause(
    "navigate.walk",
    "compat",
    manual("axon-lang 4.5.0"),
    "The walk takes, step by step, the neighbour whose title adds the most words of the query.",
    pins=("hits",),
)


@clause(
    "navigate.deterministic",
    "must",
    MODE_LAW,
    kinds={"walk-varies": "one walk gives two results"},
    applies=WALKS,
    compares_modes=True,
)
def deterministic(run: ModeRun) -> Outcome:
    """One graph and one query give one walk, on every run and in every mode.

    The cases that name this clause repeat a single walk.
    """
    walks = run.case.walks
    values = probed(run.observation, walks)
    if not values or run.facts.has("navigate:flat"):
        return NOT_APPLICABLE
    if run.is_own_case and not all(same(value, values[0]) for value in values):
        return Violation("walk-varies", expected=show(values[0]), actual="another result")
    # A mode in which the model answered has its own finding, and is no measure for the others.
    peers = [peer for peer in run.peers if len(peer.model_calls) <= len(run.model_calls)]
    return agree(run, "hits", [peer for peer in peers if probed(peer.observation, walks)])


@clause(
    "navigate.no_source",
    "must",
    MODE_LAW.with_page("navigate.md admits the gap"),
    kinds={"model-answers": "the model answers for the walk", "invented": "yields what is not in the corpus"},
    applies=SOURCELESS,
    may_refuse=True,
    command_line=True,
)
def no_source(run: ModeRun) -> Outcome:
    """With no graph to walk, `navigate` is empty or fails; the model never answers in its place."""
    if run.model_calls:
        return Violation("model-answers", expected="no model call", actual="a model call")
    walks = run.case.walks
    for value, walk in zip(probed(run.observation, walks) or [], walks, strict=False):
        if any(hit not in walk.within for hit in hits(value, walk.within)):
            return Violation("invented", expected="nothing invented", actual=show(value))
    return HELD

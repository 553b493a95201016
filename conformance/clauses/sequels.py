"""Requests that build on each other: one fills a dataspace, or emits an event that sets other work off.

Such a request cannot be held to itself alone. Its history is judged as a whole, against the same history in another
mode or, where it wakes a flow, against the case's twin, which is that flow without its `hibernate`.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Final

from conformance.clauses.applicability import OWN_HISTORIES, Applicability
from conformance.clauses.comparison import difference
from conformance.clauses.declaration import DISPATCH_LAW, MODE_LAW, MODES_DISAGREE, BenchNeeds, Options, clause
from conformance.clauses.likeness import RUN_DIFFERS, counted, differs, effects
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation
from conformance.model.case import Case
from conformance.model.observation import Call, History, Round
from conformance.model.scripts import request_text


def all_calls(history: History) -> tuple[Call, ...]:
    return tuple(call for played in history.rounds for call in played.calls)


def _as_one_run(run: ModeRun, history: History) -> ModeRun:
    return run.beside(replace(run.observation, calls=all_calls(history), rows=history.rounds[-1].rows))


def _summary(run: ModeRun, history: History) -> dict[str, object]:
    """What a history came to. What an event sets off has no fixed order."""
    replies = [served.reply for played in history.rounds for served in played.served]
    return {
        "outcome": [reply.outcome for reply in replies if reply],
        "calls": sorted(effects(all_calls(history)).elements()),
        "rows": _as_one_run(run, history).aspect("rows"),
    }


@clause(
    "requests.modes",
    "must",
    MODE_LAW,
    applies=OWN_HISTORIES,
    compares_modes=True,
    edition=2,
)
def modes(run: ModeRun) -> Outcome:
    """Requests that build on each other, as through a dataspace or a channel, come to the same in every mode."""
    assert run.history is not None
    mine = _summary(run, run.history)
    # A flow that aborts in one mode alone has one fault, which `mode.verbs` reports.
    peers = [peer for peer in run.peers if peer.completed == run.completed]
    others = [_summary(peer, peer.history) for peer in peers if peer.history]
    for theirs in others:
        for aspect in mine:
            if mine[aspect] != theirs[aspect]:
                return difference(MODES_DISAGREE, aspect, theirs[aspect], mine[aspect])
    return HELD if others and mine["calls"] else NOT_APPLICABLE


# Waking.


def _awaited(case: Case, played: Round) -> str:
    return case.requests[played.served[0].number - 1].awaits


def _answered_calls(calls: tuple[Call, ...], kind: str) -> Counter[str]:
    """A call that failed is left out, since it may be tried any number of times."""
    return effects(call for call in calls if call.kind == kind and not call.failed)


@dataclass(frozen=True)
class _Waking:
    """A history in which some requests go to sleep, and those that await a text wake them."""

    run: ModeRun
    history: History
    awake: ModeRun
    """The run of the twin, which never slept."""

    @property
    def sleepers(self) -> list[Round]:
        return [played for played in self.history.rounds if not _awaited(self.run.case, played)]

    @property
    def last_words(self) -> str:
        return [request.awaits for request in self.run.case.requests if request.awaits][-1]

    def times_finished(self, calls: tuple[Call, ...]) -> int:
        return sum(self.last_words in request_text(call) for call in calls)

    @property
    def all_finished(self) -> bool:
        return self.times_finished(all_calls(self.history)) >= len(self.sleepers)

    def made(self, kind: str) -> Counter[str]:
        return _answered_calls(all_calls(self.history), kind)

    def due(self, kind: str) -> Counter[str]:
        return _answered_calls(self.awake.calls * len(self.sleepers), kind)

    def tools_differ(self) -> Violation | None:
        made, due = self.made("tool"), self.due("tool")
        if made == due or not self.all_finished:
            return None
        expected, actual = counted(due - made), counted(made - due)
        return Violation("call-differs", expected=expected or "no more calls", actual=actual or "no such call")

    def model_stood_in(self) -> Violation | None:
        made, due = self.made("model").total(), self.due("model").total()
        if made <= due:
            return None
        return Violation("model-called", expected=f"{due} model call(s)", actual=f"{made} model call(s)")


def _waking(run: ModeRun) -> _Waking | None:
    """None if the flow ran past its `hibernate`, which `mode.halt` judges, or does not get to its end awake."""
    if not (run.history and run.twin):
        return None
    waking = _Waking(run, run.history, run.twin)
    if not waking.times_finished(run.twin.calls):
        return None
    if any(waking.times_finished(played.calls) for played in waking.sleepers):
        return None
    return waking


_OF_WAKING: Final = Options(
    applies=Applicability(
        "cases that wake a flow", lambda run: run.facts.has("waking") and run.case.awaits and run.twin is not None
    ),
    capability="waking",
    bench=BenchNeeds(twin_runs=True),
    slow=True,
    edition=2,
)


@clause(
    "use.woken",
    "must",
    DISPATCH_LAW,
    kinds={"call-differs": "a woken flow does not make the tool calls that it makes awake"},
    **_OF_WAKING,
)
def woken_use(run: ModeRun) -> Outcome:
    """In a flow that was woken from `hibernate`, `use` is the same direct, typed call."""
    waking = _waking(run)
    if not (waking and waking.all_finished and waking.due("tool")):
        return NOT_APPLICABLE
    return waking.tools_differ() or HELD


@clause(
    "structural.woken",
    "must",
    MODE_LAW.corollary(1),
    kinds={"model-called": "a woken flow asks the model more often than it does awake"},
    **_OF_WAKING,
)
def woken_structure(run: ModeRun) -> Outcome:
    """In a flow that was woken from `hibernate`, the model answers for no structural node."""
    waking = _waking(run)
    if not (waking and waking.all_finished):
        return NOT_APPLICABLE
    return waking.model_stood_in() or HELD


@clause(
    "requests.woken",
    "should",
    MODE_LAW,
    kinds={
        "never-finishes": "a sleeping flow is not woken, or does not reach its end",
        RUN_DIFFERS: "to sleep changes a flow's {aspect}",
    },
    **_OF_WAKING,
)
def woken(run: ModeRun) -> Outcome:
    """An `emit` wakes a flow that hibernates on its channel, with the values, persona and stores that it had.

    No page promises waking, so this is asked only of a runtime that claims it.
    """
    waking = _waking(run)
    if waking is None or waking.tools_differ() or waking.model_stood_in():
        return NOT_APPLICABLE
    if not waking.all_finished:
        finished = waking.times_finished(all_calls(waking.history))
        return Violation("never-finishes", expected=f"{len(waking.sleepers)} at the end", actual=str(finished))
    asks_awake = sorted(waking.due("model").elements())
    asks_woken = sorted(waking.made("model").elements())
    if violation := differs("prompts", asks_awake, asks_woken):
        return violation
    slept = _as_one_run(run, waking.history)
    for aspect in ("personas", "anchors", "contexts", "rows"):
        if violation := differs(aspect, waking.awake.aspect(aspect), slept.aspect(aspect)):
            return violation
    return HELD

"""Several requests to one server: each has the effects and the reply that it would have alone."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

from conformance.clauses.applicability import OWN_HISTORIES, Applicability
from conformance.clauses.declaration import MODE_LAW, BenchNeeds, clause
from conformance.clauses.likeness import RUN_DIFFERS, counted, differs, effects, ending, is_steady, reply_differs
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation, worst
from conformance.clauses.par import cut_short
from conformance.model.observation import Observation, Reply, Round, Served
from conformance.model.values import Json, canonical

FEW: Final = 4
"""So many runs at once exhaust no pool once they have begun. Among more, one may be aborted half-way."""

HISTORIES: Final = Applicability("cases with several requests", lambda run: run.history is not None)


@dataclass(frozen=True)
class _StayingRequest:
    """A request whose client waited for its reply."""

    served: Served
    reply: Reply
    alone: Observation

    @property
    def was_refused(self) -> bool:
        """Whether it failed otherwise than it does alone."""
        if self.served.throttled:
            return True
        return self.reply.outcome == "failed" and self.reply.diagnostic != self.alone.reply.diagnostic

    def at_fault(self, violation: Violation) -> Violation:
        return replace(violation, actual=f"request {self.served.number}: {violation.actual}")


@dataclass(frozen=True)
class _RoundView:
    """One round of a history, with what it is held to."""

    run: ModeRun
    round: Round
    alone: tuple[Observation, ...]
    """The runs of the history's requests, each by itself."""
    leavers: tuple[Served, ...]
    """Of this round and of those before it."""

    @cached_property
    def stayed(self) -> list[_StayingRequest]:
        found = []
        for served in self.round.served:
            if served.reply and self.alone[served.alone].reply.answered:
                found.append(_StayingRequest(served, served.reply, self.alone[served.alone]))
        return found

    @property
    def is_crowded(self) -> bool:
        return len(self.round.served) > 1

    @property
    def follows_leavers(self) -> bool:
        """Whether it is a lone request after clients that left. Such a one has been given time to get in."""
        return bool(self.leavers) and not self.is_crowded

    @property
    def is_predictable(self) -> bool:
        """Whether nothing that runs rightly share can make a request differ from itself alone."""
        facts = self.run.facts
        if not facts.parsed or self.run.case.needs or facts.has("recall", "cache"):
            return False
        if any(cut_short(self.run.beside(self.alone[served.alone])) for served in self.round.served):
            return False
        shares_rows = self.is_crowded or bool(self.leavers)
        reads_rows = facts.has("retrieve", "navigate:store", "mutate", "purge")
        return not (shares_rows and reads_rows and facts.has("persist", "mutate", "purge"))

    def calls_alone(self, requests: Iterable[Served]) -> Counter[str]:
        """The calls that these requests make, all told, when each runs by itself."""
        found: Counter[str] = Counter()
        for served in requests:
            found += effects(self.alone[served.alone].calls, with_turns=self._compares_turns)
        return found

    @cached_property
    def calls(self) -> Counter[str]:
        return effects(self.round.calls, with_turns=self._compares_turns)

    @property
    def _compares_turns(self) -> bool:
        # A step in or after `par` may or may not see its siblings' turns.
        return not self.run.facts.has("par")


def _views(run: ModeRun) -> Iterator[_RoundView]:
    assert run.history is not None
    leavers: tuple[Served, ...] = ()
    for played in run.history.rounds:
        leavers += tuple(served for served in played.served if served.reply is None)
        yield _RoundView(run, played, run.history.alone, leavers)


def _replies_as_alone(view: _RoundView, requests: list[_StayingRequest]) -> Violation | None:
    for request in requests:
        violation = reply_differs(view.run, request.alone.reply, request.reply) or _lineage_differs(request)
        if violation:
            return request.at_fault(violation)
    return None


def _lineage_differs(request: _StayingRequest) -> Violation | None:
    """Its entries may hold ids and times, so only their number is compared."""
    expected, actual = request.alone.reply.lineage, request.reply.lineage
    if isinstance(expected, list) and isinstance(actual, list):
        return differs("lineage", f"{len(expected)} entries", f"{len(actual)} entries")
    return None


def _calls_as_alone(
    view: _RoundView, admitted: list[_StayingRequest], refused: list[_StayingRequest]
) -> Violation | None:
    """Calls cannot be traced to a request, so the round's calls are held to the sum of the runs alone."""
    if not (is_steady(view.run, "tools") and is_steady(view.run, "prompts")):
        return None
    due = view.calls_alone([request.served for request in admitted])
    if missing := due - view.calls:
        instead = counted(view.calls - due) or "no such call"
        return Violation(RUN_DIFFERS, expected=counted(missing), actual=instead, aspect="calls")
    extra = view.calls - due
    of_leavers = view.calls_alone(view.leavers)
    for request in refused:
        own = view.calls_alone([request.served])
        had_begun = any(call in extra and call not in of_leavers for call in own)
        if had_begun and len(view.round.served) <= FEW and request.alone.reply.outcome == "completed":
            aborted = Violation(RUN_DIFFERS, expected="completed", actual=ending(request.reply), aspect="outcome")
            return request.at_fault(aborted)
    extra -= view.calls_alone([request.served for request in refused])
    # Nothing says what the flow of a client that left may still do.
    if extra and not view.leavers:
        return Violation(RUN_DIFFERS, expected="no call but those of each alone", actual=counted(extra), aspect="calls")
    return None


def _row_counts(rows: dict[str, list[Json]]) -> Counter[str]:
    return Counter(f"{table} {canonical(row)}" for table in rows for row in rows[table])


def _rows_as_alone(view: _RoundView) -> Violation | None:
    before = _row_counts(view.round.rows_before)
    due = before.copy()
    for request in view.stayed:
        due.update(_row_counts(request.alone.rows))
        due.subtract(before)
    found = _row_counts(view.round.rows)
    # The unary plus drops the counts that have fallen below one.
    if +due == found or not is_steady(view.run, "rows"):
        return None
    missing, extra = counted(due - found), counted(found - due)
    return Violation(RUN_DIFFERS, expected=missing or "no more rows", actual=extra or "no such row", aspect="rows")


def _round_as_alone(view: _RoundView) -> Outcome:
    for request in view.stayed:
        if not request.reply.answered and not view.follows_leavers:
            silence = Violation("unanswered", expected="an answer", actual=ending(request.reply), aspect="outcome")
            return request.at_fault(silence)
    if not view.stayed or not view.is_predictable or not all(request.reply.answered for request in view.stayed):
        return NOT_APPLICABLE
    refused = [request for request in view.stayed if request.was_refused]
    if not view.is_crowded:
        if any(request.served.throttled for request in refused):
            return Blocked("the runtime's rate limit refused a request")
        if refused and view.follows_leavers:
            # That is for `requests.serving` to say.
            return NOT_APPLICABLE
        refused = []
    elif len(refused) == len(view.round.served) and not view.leavers:
        # A pool may be bounded, but not empty.
        refused = [request for request in refused if request.served.throttled]
    return _admitted_as_alone(view, refused)


def _admitted_as_alone(view: _RoundView, refused: list[_StayingRequest]) -> Outcome:
    """`refused` are the requests that the runtime had the right to turn away. The others are held to themselves."""
    admitted = [request for request in view.stayed if request not in refused]
    violation = _replies_as_alone(view, admitted)
    if violation is None or violation.aspect != "outcome":
        # A wrong call says more than the wrong text that follows from it.
        violation = _calls_as_alone(view, admitted, refused) or violation
    if not (violation or refused or view.leavers):
        violation = _rows_as_alone(view)
    if violation:
        return violation
    return HELD if admitted else NOT_APPLICABLE


@clause(
    "requests.alone",
    "must",
    MODE_LAW,
    kinds={
        RUN_DIFFERS: "other requests to the server change a run's {aspect}",
        "unanswered": "a request that is answered alone gets no answer beside others",
    },
    applies=HISTORIES,
    plain=True,
    edition=2,
)
def alone(run: ModeRun) -> Outcome:
    """A run has the effects and the reply that it would have by itself on the same rows.

    That holds beside other runs, after them, after a failure and after a redeploy. Of runs at once, a runtime may
    queue some or refuse them at the door.
    """
    return worst(*map(_round_as_alone, _views(run)))


def _is_served(request: _StayingRequest) -> Outcome:
    if request.served.throttled:
        return Blocked("the runtime answers 429, which may be its rate limit")
    if request.reply.answered and not (request.was_refused and request.alone.reply.outcome == "completed"):
        return HELD
    expected = ending(request.alone.reply)
    return Violation("stops-serving", expected=expected, actual=ending(request.reply), aspect="outcome")


@clause(
    "requests.serving",
    "must",
    MODE_LAW,
    kinds={"stops-serving": "after clients have left, a plain request is no longer served"},
    applies=HISTORIES,
    plain=True,
    slow=True,
    edition=2,
)
def serving(run: ModeRun) -> Outcome:
    """A runtime goes on serving after clients have left in the middle of their runs."""
    outcomes: list[Outcome] = []
    for view in _views(run):
        if view.follows_leavers and any(served.left for served in view.leavers) and view.is_predictable:
            outcomes += map(_is_served, view.stayed)
    if not outcomes and run.is_own_case:
        return Blocked("no client could leave while its flow ran")
    return worst(*outcomes)


@clause(
    "requests.left",
    "compat",
    MODE_LAW,
    kinds={"flow-ends": "a flow ends, or takes another way, when its client leaves"},
    applies=OWN_HISTORIES,
    bench=BenchNeeds(flows_that_were_left=True),
    slow=True,
    edition=2,
)
def left(run: ModeRun) -> Outcome:
    """A flow whose client has left runs to its end. No page says so, and to cancel it is as right."""
    view = next(_views(run))
    if not any(served.left for served in view.leavers):
        return Blocked("the client could not leave while its flow ran")
    due = view.calls_alone(view.round.served)
    if view.calls == due:
        return HELD
    # How far a cancelled flow gets is down to timing, and `actual` has to repeat.
    actual = "calls that it does not make alone" if view.calls - due else "only some of them"
    return Violation("flow-ends", expected=counted(due), actual=actual, aspect="calls")

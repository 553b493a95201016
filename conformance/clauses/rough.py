"""A world that misbehaves changes nothing in silence: the rough run comes to the same as the calm one."""

import re
from dataclasses import replace
from typing import Final, Literal

from conformance.clauses.applicability import OWN_CASES, Applicability
from conformance.clauses.comparison import as_golden, difference, show
from conformance.clauses.declaration import MODE_LAW, clause
from conformance.clauses.likeness import (
    RUN_DIFFERS,
    counted,
    differs,
    effects,
    ending,
    is_steady,
    reply_differs,
    step_texts,
)
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation, worst
from conformance.clauses.par import cut_short
from conformance.delivery import DELIVERIES
from conformance.model.case import Case
from conformance.model.observation import Call
from conformance.model.scripts import scripts_of
from conformance.model.values import NOT_REPORTED

WIRE_STANDARDS: Final = MODE_LAW.with_page("the SSE standard, RFC 9112, OpenAI's and MCP's documents")
EFFECTS: Final = ("tools", "prompts", "rows")
REFUSES_ALONE: Final = "refuses-alone"

_Roughness = Literal["rare delivery", "passing fault", "stretch", "delivery"]


def _has_passing_fault(case: Case) -> bool:
    return any(script.is_passing_fault for script in case.model)


def _roughness(case: Case) -> _Roughness:
    """The one thing that a rough run is held to account for, where a case has several."""
    if any(DELIVERIES[name].rare for name in case.delivery):
        return "rare delivery"
    if _has_passing_fault(case):
        return "passing fault"
    return "stretch" if case.stretch else "delivery"


def _cases_with(roughness: _Roughness, description: str) -> Applicability:
    def covers(run: ModeRun) -> bool:
        # A construct that we do not know may be there to go on after a failure, or to cut a text.
        if run.case.plain and not run.facts.parsed and roughness in ("passing fault", "stretch"):
            return False
        return run.rough is not None and _roughness(run.case) == roughness and not cut_short(run)

    return Applicability(description, covers)


def _answered_only(rough: ModeRun) -> ModeRun:
    """The run without the model calls that failed for a while."""
    scripts = scripts_of(rough.case, rough.calls)
    calls = tuple(call for call, script in zip(rough.calls, scripts, strict=True) if not script.is_passing_fault)
    return rough.beside(replace(rough.observation, calls=calls))


def _as_when_calm(run: ModeRun, rough: ModeRun, asks: str = "turns") -> Outcome:
    """`asks` is the aspect in which the model's calls are compared."""
    if violation := reply_differs(run, run.reply, rough.reply):
        return violation
    for aspect in ("tools", asks, "rows"):
        if is_steady(run, aspect) and (violation := differs(aspect, run.aspect(aspect), rough.aspect(aspect))):
            return violation
    return HELD


def _gave_up_cleanly(run: ModeRun, rough: ModeRun) -> Outcome:
    """An abort is allowed if it is named, and if all that came before it is part of the calm run."""
    if not rough.reply.diagnostic.strip():
        return Violation(RUN_DIFFERS, expected="a diagnostic", actual="an abort with none", aspect="diagnostic")
    extra = effects(rough.calls) - effects(run.calls)
    if extra and is_steady(run, "tools") and is_steady(run, "prompts"):
        return Violation(RUN_DIFFERS, expected="no call but the calm run's", actual=counted(extra), aspect="calls")
    return HELD


def _same_in_any_delivery(run: ModeRun) -> Outcome:
    assert run.rough is not None
    outcome = _as_when_calm(run, _answered_only(run.rough))
    if outcome == HELD and not run.completed and not any(call.failed for call in run.calls):
        # Two aborts that no script caused are alike, but neither shows that a reply was read.
        return NOT_APPLICABLE
    if any(call.delivery for call in run.rough.calls):
        return outcome
    # A runtime that asks for no stream, or for no compression, is never sent these.
    return NOT_APPLICABLE


@clause(
    "delivery.same",
    "must",
    WIRE_STANDARDS,
    kinds={RUN_DIFFERS: "the same reply, delivered in another legal way, changes the run's {aspect}"},
    applies=_cases_with("delivery", "cases that name a delivery"),
    plain=True,
    edition=2,
)
def same_run(run: ModeRun) -> Outcome:
    """The same reply of the model or of a tool gives the same run, however it is framed, divided or encoded."""
    return _same_in_any_delivery(run)


@clause(
    "delivery.rare",
    "should",
    WIRE_STANDARDS,
    kinds={RUN_DIFFERS: "the same reply, delivered in a rare way, changes the run's {aspect}"},
    applies=_cases_with("rare delivery", "cases that name a rare delivery"),
    plain=True,
    edition=2,
)
def rare(run: ModeRun) -> Outcome:
    """A reply gives the same run even in a shape that is legal or in use, but that sound clients stumble on."""
    assert run.rough is not None
    may_give_up = _has_passing_fault(run.case) or bool(run.case.stretch)
    if may_give_up and run.rough.reply.outcome == "failed":
        return _gave_up_cleanly(run, _answered_only(run.rough))
    return _same_in_any_delivery(run)


def _passing_faults(rough: ModeRun) -> list[tuple[Call, str | None]]:
    """Each call that met a passing fault, with that fault."""
    answered = zip(rough.calls, scripts_of(rough.case, rough.calls), strict=True)
    return [(call, script.fault) for call, script in answered if script.is_passing_fault]


def _repeats_text(run: ModeRun, rough: ModeRun) -> Violation | None:
    """Of a run that gave up, the client may have the start of each step's text, but only once."""
    whole, received = step_texts(run.reply, run.facts), step_texts(rough.reply, run.facts)
    if NOT_REPORTED in (whole, received) or not (run.completed and run.mode.streams and is_steady(run, "prompts")):
        return None
    if all(whole.get(step, "").startswith(text) for step, text in received.items() if step):
        return None
    return difference(RUN_DIFFERS, "text", whole, received)


PASSING_FAULTS: Final = _cases_with("passing fault", "cases in which a model call fails, and then no longer does")


@clause(
    "retry.intact",
    "must",
    MODE_LAW.corollary(4),
    kinds={
        RUN_DIFFERS: "a model call that failed for a while changes the run's {aspect}",
        "abort-hidden": "an abort looks like a success, with no diagnostic",
    },
    applies=PASSING_FAULTS,
    plain=True,
    edition=2,
)
def intact(run: ModeRun) -> Outcome:
    """After a model call fails, a runtime gives up and says so, or it tries again and all is as if nothing had failed.

    It loses no text, repeats no text and no effect, and does not call half an answer whole.
    """
    assert run.rough is not None
    faults = _passing_faults(run.rough)
    if not faults:
        return NOT_APPLICABLE
    rough = _answered_only(run.rough)
    if rough.reply.outcome == "failed":
        return _repeats_text(run, rough) or _gave_up_cleanly(run, rough)
    asked_again = [call.body for call in rough.model_calls]
    passed_over = [fault for call, fault in faults if call.body not in asked_again]
    if "error" in passed_over:
        # No law makes an abort of an error inside HTTP 200. That is for `failure.model` to say.
        return NOT_APPLICABLE
    outcome = _as_when_calm(run, rough, asks="prompts")
    if outcome != HELD and passed_over and rough.completed:
        expected = "a failure, or the model asked again"
        return Violation("abort-hidden", expected=expected, actual="completed", aspect="outcome")
    return outcome


def _fails_before_speaking(case: Case) -> bool:
    return all(script.fail or script.at == 0 for script in case.model if script.is_passing_fault)


def _ends_alike(run: ModeRun, kind: str) -> Outcome:
    """Where one mode's rough run completes and another's aborts, the one that aborts is named."""
    assert run.rough is not None
    others = [peer.rough for peer in run.peers if peer.rough and peer.completed]
    if not (run.completed and others and run.rough.reply.answered):
        return NOT_APPLICABLE
    if not run.rough.completed and any(other.completed for other in others):
        return Violation(kind, expected="completed", actual=ending(run.rough.reply), aspect="outcome")
    return HELD


@clause(
    "retry.alike",
    "should",
    MODE_LAW,
    kinds={"gives-up-alone": "gives up on a failed model call that another mode tries again"},
    applies=PASSING_FAULTS,
    plain=True,
    edition=2,
)
def alike(run: ModeRun) -> Outcome:
    """A model call that fails before it has said anything is tried again in every mode, or in none.

    Once a token has reached a streaming client it cannot be taken back, so later failures are left out.
    """
    assert run.rough is not None
    if not (_fails_before_speaking(run.case) and _passing_faults(run.rough)):
        return NOT_APPLICABLE
    return _ends_alike(run, "gives-up-alone")


def _times_asked(call: Call) -> int:
    """How often a request to the model holds its ask."""
    return 1 + sum(text.count(call.body) for role, text in call.history if role == "user")


@clause(
    "retry.asked_once",
    "should",
    MODE_LAW,
    kinds={"ask-repeated": "a model call that is tried again shows the model its ask once more"},
    applies=PASSING_FAULTS,
    edition=2,
)
def asked_once(run: ModeRun) -> Outcome:
    """A model call that fails before it has said anything leaves no copy of its ask in the conversation.

    After half an answer, a runtime may well show the model that half and ask again.
    """
    assert run.rough is not None
    # Which of its siblings' turns a branch sees may be down to timing.
    if run.facts.has("par") or not (_fails_before_speaking(run.case) and _passing_faults(run.rough)):
        return NOT_APPLICABLE
    for call in run.rough.model_calls:
        when_calm = [_times_asked(calm) for calm in run.model_calls if calm.body == call.body]
        if not (call.body and when_calm):
            continue
        allowed, times = max(when_calm), _times_asked(call)
        if times > allowed:
            ask = show(call.body)
            return Violation("ask-repeated", expected=f"{allowed} of {ask}", actual=f"{times} of {ask}")
    return HELD


@clause(
    "size.text",
    "must",
    MODE_LAW,
    kinds={
        RUN_DIFFERS: "a long text changes the run's {aspect}",
        REFUSES_ALONE: "refuses a long text that another mode takes",
    },
    applies=_cases_with("stretch", "cases that stretch a word"),
    plain=True,
    edition=2,
)
def long_text(run: ModeRun) -> Outcome:
    """A long text arrives whole wherever a short one does, or every mode refuses it and says so."""
    assert run.rough is not None
    if re.search(r"\.\s*(length|count)\b", run.case.source):
        return Blocked("the program may measure the text") if run.is_own_case else NOT_APPLICABLE
    if run.rough.reply.answered and any(call.failed for call in run.rough.calls):
        # The text of an error may be shortened.
        return differs("outcome", run.reply.outcome, run.rough.reply.outcome) or HELD
    if run.rough.reply.outcome == "failed":
        return worst(_gave_up_cleanly(run, run.rough), _ends_alike(run, REFUSES_ALONE))
    # The earlier turns may be trimmed to fit a model's window.
    return _as_when_calm(run, run.rough, asks="prompts")


@clause(
    "size.many",
    "must",
    MODE_LAW,
    kinds={REFUSES_ALONE: "refuses a large flow that another mode runs"},
    applies=OWN_CASES,
    pins=EFFECTS,
    arbitrates=True,
    may_refuse=True,
    edition=2,
)
def many(run: ModeRun) -> Outcome:
    """A flow with many branches, turns, arguments or rows runs whole, or every mode refuses it and says so.

    Branches may wait for a worker of a bounded pool.
    """
    if run.completed:
        return worst(*(as_golden(run, aspect) for aspect in EFFECTS))
    if any(peer.completed for peer in run.peers):
        return Violation(REFUSES_ALONE, expected="completed", actual=ending(run.reply), aspect="outcome")
    return HELD if run.reply.diagnostic.strip() else NOT_APPLICABLE

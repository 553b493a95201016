"""A flow does the same things in every mode."""

from typing import Final

from conformance.clauses import text
from conformance.clauses.allowances import shows_a_persona
from conformance.clauses.applicability import OWN_CASES, Applicability
from conformance.clauses.comparison import agree, clip, show
from conformance.clauses.declaration import MODE_LAW, BenchNeeds, clause
from conformance.clauses.gated import GATED_CLAUSES
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation, worst
from conformance.clauses.par import cut_short
from conformance.clauses.structural import sound_peers
from conformance.model.values import NOT_REPORTED, Json, reread, same

NARROWER: Final = (*GATED_CLAUSES, "mode.arguments", "mode.endpoint")
"""The clauses that answer for all the effects of the cases that they apply to."""

ABORTS_ALONE: Final = "aborts-alone"

RETURNING_FLOWS: Final = Applicability(
    "flows that end in a `return`", lambda run: run.facts.returns or "result" in (run.case.golden or {})
)


def _comparable(run: ModeRun, *, however_they_end: bool = False) -> list[ModeRun]:
    """The peers whose effects have to equal this run's."""
    # A daemon works at its own pace, and only a case that waits for it can tell what it did.
    if cut_short(run) or (run.facts.has("daemon") and not run.is_own_case):
        return []
    if run.case.abort or however_they_end:
        return sound_peers(run)
    # A run that aborts where another goes on has one fault, which `mode.verbs` reports.
    return [peer for peer in sound_peers(run) if peer.reply.outcome == run.reply.outcome]


@clause(
    "mode.effects",
    "must",
    MODE_LAW,
    yields_to=NARROWER,
    pins=("outcome", "tools", "rows"),
    compares_modes=True,
    plain=True,
    command_line=True,
)
def effects(run: ModeRun) -> Outcome:
    """Each mode makes the same tool requests, in the same order, and leaves the same rows."""
    peers = _comparable(run, however_they_end=run.is_own_case)
    return worst(agree(run, "tools", peers), agree(run, "rows", peers))


@clause("mode.prompts", "must", MODE_LAW, yields_to=NARROWER, pins=("prompts",), compares_modes=True, plain=True)
def prompts(run: ModeRun) -> Outcome:
    """Each mode shows the model the same user and assistant turns."""
    return agree(run, "turns", _comparable(run))


def _peers_that_asked_model(run: ModeRun) -> list[ModeRun]:
    if not run.model_calls or (run.is_unforeseen and cut_short(run)):
        return []
    return [peer for peer in run.peers if peer.model_calls]


@clause(
    "mode.persona",
    "must",
    MODE_LAW.with_page("persona.md, run.md"),
    applies=Applicability("programs with a persona", lambda run: bool(run.facts.personas)),
    pins=("personas",),
    compares_modes=True,
    plain=True,
)
def persona(run: ModeRun) -> Outcome:
    """Each mode instructs the model with the same persona."""
    peers = _peers_that_asked_model(run)
    if not any(shows_a_persona(each) for each in (run, *peers)):
        return NOT_APPLICABLE
    return agree(run, "personas", peers)


@clause(
    "mode.context",
    "must",
    MODE_LAW.with_page("context.md, run.md"),
    applies=Applicability("programs with a context", lambda run: bool(run.facts.contexts)),
    compares_modes=True,
    capability="context",
    edition=2,
)
def context(run: ModeRun) -> Outcome:
    """Each mode tells the model of the same context."""
    peers = _peers_that_asked_model(run)
    if not any(shown for each in (run, *peers) for shown in each.aspect("contexts")):
        return NOT_APPLICABLE
    return agree(run, "contexts", peers)


def _anchors_in_some_call(run: ModeRun) -> set[str]:
    return set().union(*run.aspect("anchors"))


def _anchors_in_every_call(run: ModeRun) -> set[str]:
    return _anchors_in_some_call(run).intersection(*run.aspect("anchors"))


@clause(
    "mode.anchors",
    "must",
    MODE_LAW,
    kinds={"anchor-not-shown": "an anchor that another mode shows is not shown to the model"},
    applies=Applicability("programs with an anchor", lambda run: bool(run.facts.anchors)),
    compares_modes=True,
    plain=True,
)
def anchors(run: ModeRun) -> Outcome:
    """An anchor that one mode shows to the model, every mode shows."""
    peers = _peers_that_asked_model(run)
    if not peers:
        return NOT_APPLICABLE
    for shown in (_anchors_in_some_call, _anchors_in_every_call):
        here = shown(run)
        elsewhere = set().union(*map(shown, peers))
        if elsewhere - here:
            return Violation("anchor-not-shown", expected=show(sorted(elsewhere)), actual=show(sorted(here)))
    return HELD if _anchors_in_some_call(run) else NOT_APPLICABLE


def _known_results(run: ModeRun, peers: list[ModeRun]) -> list[Json]:
    """What the flow returns, by the golden or else by the modes that report it."""
    golden = run.case.golden or {}
    if "result" in golden:
        return [golden["result"]]
    return [peer.aspect("result") for peer in peers if peer.aspect("result") is not NOT_REPORTED]


def _texts_received(run: ModeRun) -> list[str]:
    """Each step's streamed text and, since a stream may name no step, each answer that stands in it."""
    by_step = list(text.streamed_texts(run).values())
    whole = "".join(by_step)
    return by_step + [call.answer for call in run.model_calls if call.answer and call.answer in whole]


@clause(
    "mode.result",
    "must",
    MODE_LAW,
    kinds={"result-lost": "the returned value never reaches the client"},
    applies=RETURNING_FLOWS,
    yields_to=GATED_CLAUSES,
    pins=("outcome", "result"),
    compares_modes=True,
    plain=True,
)
def result(run: ModeRun) -> Outcome:
    """The value that a flow returns reaches the client in every mode.

    The law names no event for it, so a value that arrives as streamed text counts, and a stream
    with no text may be how an empty one arrives.
    """
    if not run.completed:
        return NOT_APPLICABLE
    peers = [peer for peer in sound_peers(run) if peer.completed]
    if run.reply.value is not NOT_REPORTED:
        return agree(run, "result", peers)
    known = _known_results(run, peers)
    texts = _texts_received(run)
    if texts and (not known or run.noisy("result")):
        return NOT_APPLICABLE
    if not texts and "" in known and (run.mode.streams or run.mode.polls):
        return NOT_APPLICABLE
    for value in known:
        if any(same(reread(received), value) for received in texts):
            return HELD
    expected = show(known[0]) if known else "the returned value"
    return Violation("result-lost", expected=expected, actual="not reported")


@clause("mode.text", "must", MODE_LAW, kinds=text.TEXT_ALTERED, plain=True)
def model_text(run: ModeRun) -> Outcome:
    """Put back together, the model's text is byte for byte what the model said."""
    if not text.answers_are_outputs(run):
        return NOT_APPLICABLE
    if run.mode.streams:
        return worst(text.text_of_each_step_intact(run), text.whole_text_intact(run))
    return text.listed_text_intact(run)


@clause(
    "mode.arguments",
    "must",
    MODE_LAW,
    applies=OWN_CASES,
    pins=("tools", "prompts", "rows", "outcome"),
    compares_modes=True,
    bench=BenchNeeds(modes_that_drop_arguments=True),
)
def arguments(run: ModeRun) -> Outcome:
    """The arguments of a request bind to the flow's parameters in every mode."""
    return worst(*(agree(run, aspect) for aspect in ("tools", "prompts", "rows", "outcome")))


@clause(
    "mode.verbs",
    "must",
    MODE_LAW,
    kinds={ABORTS_ALONE: "aborts a flow that another mode completes"},
    yields_to=NARROWER,
    compares_modes=True,
    plain=True,
)
def verbs(run: ModeRun) -> Outcome:
    """A verb that runs in one mode runs in all."""
    failure_planted = run.case.abort or any(call.failed for call in run.calls)
    if run.is_unforeseen and run.case.clause in ("", "mode.verbs"):
        # A runtime may go on after a call has failed, but then it does so in every mode.
        failure_planted = False
    if failure_planted or not run.peers or run.noisy("outcome"):
        return NOT_APPLICABLE
    if not run.completed and any(peer.completed for peer in run.peers):
        return Violation(ABORTS_ALONE, expected="completed", actual=clip(run.reply.diagnostic), aspect="outcome")
    return HELD


@clause(
    "mode.settled",
    "must",
    MODE_LAW,
    kinds={"late-effect": "goes on working after the reply has ended"},
    applies=Applicability(
        "programs with no daemon and no flow to wake", lambda run: not run.facts.has("daemon", "waking")
    ),
    pins=("tools", "prompts", "rows"),
    plain=True,
    bench=BenchNeeds(late_effects=True),
)
def settled(run: ModeRun) -> Outcome:
    """After its reply has ended, a run calls no model or tool and writes nothing."""
    # Which of the calls came late is a matter of timing, and `actual` has to repeat.
    if any(call.late for call in run.calls):
        return Violation("late-effect", expected="nothing more", actual="a late call")
    if run.observation.late_writes:
        return Violation("late-effect", expected="nothing more", actual="a late write")
    return HELD if run.observation.watched else NOT_APPLICABLE

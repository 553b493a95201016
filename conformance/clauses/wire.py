"""The runtime answers, frames its stream properly, and streams as it goes."""

from conformance.clauses.applicability import EVERY_CASE, Applicability
from conformance.clauses.barriers import barriers_released
from conformance.clauses.comparison import clip
from conformance.clauses.declaration import MODE_LAW, clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation


def _merely_unclosed(run: ModeRun) -> bool:
    """A stream that only lacks its end is the terminator's to report; any other silence is survival's."""
    return run.reply.outcome == "garbled" and bool(run.reply.framing)


@clause(
    "wire.survives",
    "must",
    MODE_LAW,
    kinds={
        "crashed": "the runtime dies or drops the connection",
        "timed-out": "the runtime does not finish in time",
        "garbled": "the reply cannot be read",
        "compiler-crashed": "the compiler crashed",
    },
    plain=True,
    command_line=True,
    unanswered=True,
    slow=True,
)
def survives(run: ModeRun) -> Outcome:
    """The runtime answers a valid program in time and is alive afterwards."""
    if run.reply.answered:
        return HELD
    if _merely_unclosed(run):
        return NOT_APPLICABLE
    return Violation(run.reply.outcome, expected="an answer", actual=clip(run.reply.diagnostic))


@clause(
    "wire.terminator",
    "must",
    MODE_LAW.with_page("the SSE standard, axonendpoint.md"),
    kinds={"badly-framed": "the stream is badly framed or closed"},
    applies=EVERY_CASE.when_streamed(),
    plain=True,
    unanswered=True,
)
def terminator(run: ModeRun) -> Outcome:
    """A stream is well-framed SSE, and closes with one terminal event."""
    if not (run.reply.answered or _merely_unclosed(run)):
        return NOT_APPLICABLE
    if run.reply.framing:
        faults = "; ".join(run.reply.framing)
        return Violation("badly-framed", expected="one terminal event, last", actual=clip(faults))
    return HELD


@clause(
    "wire.live",
    "must",
    MODE_LAW,
    kinds={"held-back": "tokens are held back until the flow has finished"},
    applies=Applicability("programs without `par`", lambda run: not run.facts.has("par")).when_streamed(),
    slow=True,
)
def live(run: ModeRun) -> Outcome:
    """Tokens reach a streaming client before the flow has finished."""
    return barriers_released(run, "token", fault="held-back")


@clause(
    "wire.flowing",
    "should",
    MODE_LAW,
    kinds={"held-back": "a step's tokens are held back until the model has finished"},
    applies=EVERY_CASE.when_streamed(),
    slow=True,
    edition=2,
)
def flowing(run: ModeRun) -> Outcome:
    """A token reaches a streaming client while the model is still speaking."""
    # A runtime that asks for the whole answer at once is not held in mid-answer.
    if not any(call.barrier == "midway" for call in run.calls):
        return NOT_APPLICABLE
    return barriers_released(run, "midway", fault="held-back")

"""The runtime answers, frames its stream properly, and streams as it goes."""

from conformance.clauses.comparison import Seen, clip
from conformance.clauses.declaration import HELD, MODE_LAW, NOT_APPLICABLE, Outcome, clause, violation
from conformance.clauses.par import barriers

FAULTS = {
    "crashed": "the runtime dies or drops the connection",
    "timed-out": "the runtime does not finish in time",
    "garbled": "the reply cannot be read",
}


@clause("wire.survives", "must", MODE_LAW, cli=True)
def survives(seen: Seen) -> Outcome:
    """The runtime answers a valid program in time and is alive afterwards."""
    if seen.reply.answered:
        return HELD
    return violation(FAULTS[seen.reply.outcome], expected="an answer", actual=clip(seen.reply.diagnostic))


@clause("wire.terminator", "must", MODE_LAW.with_page("the SSE standard, axonendpoint.md"))
def terminator(seen: Seen) -> Outcome:
    """A stream is well-framed SSE, and closes with one terminal event."""
    if not seen.streamed:
        return NOT_APPLICABLE
    if not seen.reply.framing:
        return HELD
    return violation(
        "the stream is badly framed or closed",
        expected="one terminal event, last",
        actual=clip("; ".join(seen.reply.framing)),
    )


@clause("wire.live", "must", MODE_LAW)
def live(seen: Seen) -> Outcome:
    """Tokens reach a streaming client before the flow has finished."""
    if not seen.streamed or seen.facts.has("par"):
        return NOT_APPLICABLE
    return barriers(seen, "wire.live", "token", "tokens are held back until the flow has finished")

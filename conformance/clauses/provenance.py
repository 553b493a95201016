"""Lineage, blame and the epistemic envelope reach the client, and are equal, in every mode."""

from conformance.clauses.comparison import Seen, agree, show
from conformance.clauses.declaration import MODE_LAW, NOT_APPLICABLE, Outcome, clause, violation
from conformance.clauses.gated import has_gated_clause
from conformance.clauses.par import cut_short
from conformance.clauses.structural import sound_peers
from conformance.model.values import NOT_REPORTED, Json

PROVENANCE = MODE_LAW.corollary(3)


def _present(value: Json) -> bool:
    return value is not NOT_REPORTED and bool(value)


def _delivered(seen: Seen, aspect: str, what: str, *, due: bool) -> Outcome:
    """`due` says that there is something to deliver even if no mode does: absent in all is not equal."""
    if has_gated_clause(seen.facts):
        return NOT_APPLICABLE
    alike = [run for run in sound_peers(seen) if run.reply.outcome == seen.reply.outcome]
    peers = [run for run in alike if _present(seen.aspect(aspect, run))]
    mine = seen.aspect(aspect)
    if _present(mine):
        return NOT_APPLICABLE if cut_short(seen) else agree(seen, aspect, peers)
    # Of an abort, the law demands only the node and the cause.
    if not seen.completed or not (due or peers):
        return NOT_APPLICABLE
    expected = show(seen.aspect(aspect, peers[0])) if peers else what
    return violation(f"{what} never reaches the client", expected=expected, actual=show(mine))


@clause("provenance.lineage", "must", PROVENANCE)
def lineage(seen: Seen) -> Outcome:
    """Every mode delivers the same audit lineage."""
    return _delivered(seen, "lineage", "the lineage", due=seen.case.clause == "provenance.lineage")


@clause("provenance.blame", "must", PROVENANCE)
def blame(seen: Seen) -> Outcome:
    """Every mode delivers the same blame for an anchor breach that the flow tolerates."""
    return _delivered(seen, "blame", "the blame", due=seen.case.clause == "provenance.blame")


@clause("provenance.envelope", "must", PROVENANCE)
def envelope(seen: Seen) -> Outcome:
    """Every mode delivers the same epistemic envelope."""
    return _delivered(seen, "envelopes", "the epistemic envelope", due=seen.case.clause == "provenance.envelope")

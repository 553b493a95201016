"""Lineage, blame and the epistemic envelope reach the client, and are equal, in every mode."""

from typing import Final

from conformance.clauses.comparison import agree, show
from conformance.clauses.declaration import MODE_LAW, clause
from conformance.clauses.gated import GATED_CLAUSES
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import NOT_APPLICABLE, Outcome, Violation
from conformance.clauses.par import cut_short
from conformance.clauses.program import binds_an_anchor, has_an_epistemic_tool
from conformance.clauses.structural import sound_peers
from conformance.model.values import NOT_REPORTED

PROVENANCE: Final = MODE_LAW.corollary(3)


def _delivers(run: ModeRun, aspect: str) -> bool:
    value = run.aspect(aspect)
    return value is not NOT_REPORTED and bool(value)


def _delivered_alike(run: ModeRun, aspect: str, what: str, *, due: bool) -> Outcome:
    """`due` says that there is something to deliver even if no mode does: absent in all is not equal."""
    ended_alike = [peer for peer in sound_peers(run) if peer.reply.outcome == run.reply.outcome]
    delivering = [peer for peer in ended_alike if _delivers(peer, aspect)]
    if _delivers(run, aspect):
        return NOT_APPLICABLE if cut_short(run) else agree(run, aspect, delivering)
    # Of an abort, the law demands only the node and the cause.
    if not run.completed:
        return NOT_APPLICABLE
    actual = show(run.aspect(aspect))
    if delivering:
        return Violation("not-delivered", expected=show(delivering[0].aspect(aspect)), actual=actual)
    if due:
        return Violation("not-delivered", expected=what, actual=actual)
    return NOT_APPLICABLE


@clause(
    "provenance.lineage",
    "must",
    PROVENANCE,
    kinds={"not-delivered": "the lineage never reaches the client"},
    yields_to=GATED_CLAUSES,
    compares_modes=True,
)
def lineage(run: ModeRun) -> Outcome:
    """Every mode delivers the same audit lineage."""
    return _delivered_alike(run, "lineage", "the lineage", due=run.is_own_case)


@clause(
    "provenance.blame",
    "must",
    PROVENANCE,
    kinds={"not-delivered": "the blame never reaches the client"},
    yields_to=GATED_CLAUSES,
    compares_modes=True,
)
def blame(run: ModeRun) -> Outcome:
    """Every mode delivers the same blame for an anchor breach that the flow tolerates."""
    due = run.is_own_case and binds_an_anchor(run.case)
    return _delivered_alike(run, "blame", "the blame", due=due)


@clause(
    "provenance.envelope",
    "must",
    PROVENANCE,
    kinds={"not-delivered": "the epistemic envelope never reaches the client"},
    yields_to=GATED_CLAUSES,
    compares_modes=True,
)
def envelope(run: ModeRun) -> Outcome:
    """Every mode delivers the same epistemic envelope.

    A tool that declares an epistemic level calls for one. No page says that a walk has one.
    """
    due = run.is_own_case and has_an_epistemic_tool(run.case)
    return _delivered_alike(run, "envelopes", "the epistemic envelope", due=due)

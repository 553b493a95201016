"""The model has no part in a flow of structural nodes."""

from typing import Final

from conformance.clauses.applicability import OWN_CASES, Applicability
from conformance.clauses.comparison import clip
from conformance.clauses.declaration import MODE_LAW, clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation

STRUCTURAL_FLOWS: Final = Applicability("flows with no cognitive node", lambda run: run.facts.cognitive is False)

MODEL_CALLED: Final = {"model-called": "calls the model"}
"""The kind of fault that `without_model` finds."""


def sound_peers(run: ModeRun) -> list[ModeRun]:
    """The runs to compare with. One in which the model answered for a structural node is no measure."""
    if STRUCTURAL_FLOWS.covers(run) and not run.model_calls:
        return [peer for peer in run.peers if not peer.model_calls]
    return run.peers


def without_model(run: ModeRun) -> Outcome:
    if not STRUCTURAL_FLOWS.covers(run):
        return NOT_APPLICABLE
    if not run.model_calls:
        return HELD
    # The prompt is the runtime's own prose and may hold anything, so the count stands for it.
    actual = f"{len(run.model_calls)} model call(s)"
    if host := run.model_calls[0].name:
        actual += f" to {host}"
    return Violation("model-called", expected="no model call", actual=actual)


@clause(
    "structural.no_model",
    "must",
    MODE_LAW.corollary(1),
    kinds=MODEL_CALLED,
    applies=STRUCTURAL_FLOWS,
    pins=("outcome",),
    command_line=True,
)
def no_model(run: ModeRun) -> Outcome:
    """A flow with no cognitive node never calls the model."""
    return without_model(run)


@clause(
    "structural.no_backend",
    "must",
    MODE_LAW.corollary(1),
    kinds={"key-needed": "does not run without a model key"},
    applies=OWN_CASES,
    pins=("tools", "rows"),
)
def no_backend(run: ModeRun) -> Outcome:
    """A flow with no cognitive node runs on a server that has no model key."""
    if not run.completed:
        return Violation("key-needed", expected="completed", actual=clip(run.reply.diagnostic))
    return HELD

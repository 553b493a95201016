"""The model has no part in a flow of structural nodes."""

from conformance.clauses.comparison import Seen, clip
from conformance.clauses.declaration import HELD, MODE_LAW, NOT_APPLICABLE, Outcome, clause, violation
from conformance.model.observation import Observation


def sound_peers(seen: Seen) -> list[Observation]:
    """The runs to compare with. One in which the model answered for a structural node is no measure."""
    if seen.facts.cognitive is not False or seen.run.model_calls:
        return seen.peers
    return [run for run in seen.peers if not run.model_calls]


def without_model(seen: Seen) -> Outcome:
    if seen.facts.cognitive is not False:
        return NOT_APPLICABLE
    calls = seen.run.model_calls
    if not calls:
        return HELD
    where = f" to {calls[0].name}" if calls[0].name else ""
    # The prompt is the runtime's own prose and may hold anything, so the count stands for it.
    return violation("calls the model", expected="no model call", actual=f"{len(calls)} model call(s){where}")


@clause("structural.no_model", "must", MODE_LAW.corollary(1), pins=("outcome",), cli=True)
def no_model(seen: Seen) -> Outcome:
    """A flow with no cognitive node never calls the model."""
    return without_model(seen)


@clause("structural.no_backend", "must", MODE_LAW.corollary(1), pins=("tools", "rows"), universal=False)
def no_backend(seen: Seen) -> Outcome:
    """A flow with no cognitive node runs on a server that has no model key."""
    if seen.completed:
        return HELD
    return violation("does not run without a model key", expected="completed", actual=clip(seen.reply.diagnostic))

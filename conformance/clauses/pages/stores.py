"""What a flow sees of its tables while it also talks to the model."""

from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Outcome
from conformance.clauses.pages.planted import as_planted, planted_kinds
from conformance.clauses.pages.promise import promise


@promise(
    "own_writes",
    "connections_release_across_cognition.md",
    planted_kinds("a flow does not find its own row", "a flow finds a row that it has purged"),
)
def own_writes(run: ModeRun) -> Outcome:
    """A flow reads its own writes after a step, whether or not it kept its connection meanwhile."""
    return as_planted(run)

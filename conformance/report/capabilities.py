"""Which of the optional constructs a run says something about."""

from dataclasses import dataclass

from conformance.language.capabilities import CAPABILITIES
from conformance.model.run import Run
from conformance.model.verdict import Result


@dataclass(frozen=True)
class CapabilityCoverage:
    covered: list[str]
    """Declared, and needed by a case that its own clause passed or failed."""
    unexercised: list[str]
    """Declared, but no such case was judged."""
    unclaimed: list[str]
    """Not declared, so the runtime is not held to them."""

    def __str__(self) -> str:
        declared = len(self.covered) + len(self.unexercised)
        figures = f"Capabilities: {len(self.covered)} of {declared} declared were covered"
        if self.unexercised:
            figures += f" (not {', '.join(self.unexercised)})"
        if self.unclaimed:
            figures += f"; not claimed: {', '.join(self.unclaimed)}"
        return figures + "."


def was_judged(result: Result) -> bool:
    """Whether the case's own clause looked at it. That the runtime survived it is not enough."""
    own = result.trial.case.clause
    return any(verdict.status in ("pass", "fail") and own in ("", verdict.clause) for verdict in result.verdicts)


def capability_coverage(run: Run) -> CapabilityCoverage:
    exercised: set[str] = set()
    for result in filter(was_judged, run.results.values()):
        exercised.update(result.trial.case.needs)
    declared = set(run.header.capabilities)
    return CapabilityCoverage(
        covered=sorted(declared & exercised),
        unexercised=sorted(declared - exercised),
        unclaimed=sorted(set(CAPABILITIES) - declared),
    )

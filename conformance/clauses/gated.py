"""Mode invariance for constructs outside the laws' own list. Aborting alike in all modes passes."""

from conformance.clauses.comparison import Seen, agree, as_golden, worst
from conformance.clauses.declaration import MODE_LAW, NOT_APPLICABLE, Outcome, clause
from conformance.model.facts import Facts

PINS = ("tools", "prompts", "rows")


def has_gated_clause(facts: Facts) -> bool:
    """Whether one of these clauses answers for the program's effects, at its own level."""
    return facts.has("hibernate", "budget", "resource", "capability")


def _alike(seen: Seen, feature: str) -> Outcome:
    if not seen.facts.has(feature):
        return NOT_APPLICABLE
    effects = worst(*(agree(seen, aspect) for aspect in PINS))
    # With no effect in any mode, what is left to compare is how the runs ended.
    return agree(seen, "outcome") if effects == NOT_APPLICABLE else effects


@clause("mode.halt", "should", MODE_LAW, capability="hibernate", pins=PINS, arbitrates=True)
def halt(seen: Seen) -> Outcome:
    """The mode does not decide whether the nodes after `hibernate` run."""
    return _alike(seen, "hibernate")


@clause("mode.budget", "must", MODE_LAW.with_page("budget.md"), capability="budget", pins=PINS, arbitrates=True)
def budget(seen: Seen) -> Outcome:
    """A call budget refuses the same calls in every mode."""
    return _alike(seen, "budget")


@clause(
    "mode.resource",
    "must",
    MODE_LAW.with_page("resource.md"),
    capability="resource",
    pins=PINS,
    arbitrates=True,
)
def resource(seen: Seen) -> Outcome:
    """A store that is wired through a `resource` is written in every mode."""
    alike = _alike(seen, "resource")
    if seen.case.clause != "mode.resource" or not seen.completed:
        return alike
    # A run that reports success has to have written, whatever the other modes do.
    return worst(alike, *(as_golden(seen, aspect) for aspect in PINS))


@clause(
    "mode.capability",
    "must",
    MODE_LAW.with_page("axonstore.md"),
    capability="capability",
    pins=PINS,
    arbitrates=True,
)
def capability(seen: Seen) -> Outcome:
    """If one mode refuses the write of a caller who lacks the store's capability, every mode does."""
    return _alike(seen, "capability")

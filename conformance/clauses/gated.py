"""Mode invariance for constructs outside the laws' own list. Aborting alike in all modes passes."""

from typing import Final

from conformance.clauses.applicability import programs_with
from conformance.clauses.comparison import agree, as_golden
from conformance.clauses.declaration import DECLARED, MODE_LAW, Options, clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import NOT_APPLICABLE, Outcome, worst
from conformance.model.facts import Facts

EFFECTS: Final = ("tools", "prompts", "rows")


def _gated_on(construct: str) -> Options:
    """A construct has one name, as a feature of programs and as a capability of runners."""
    return Options(
        applies=programs_with(construct),
        capability=construct,
        pins=EFFECTS,
        compares_modes=True,
        arbitrates=True,
        plain=True,
    )


def _alike(run: ModeRun) -> Outcome:
    effects = worst(*(agree(run, aspect) for aspect in EFFECTS))
    if effects == NOT_APPLICABLE:
        # With no effect in any mode, what is left to compare is how the runs ended.
        return agree(run, "outcome")
    return effects


@clause("mode.halt", "should", MODE_LAW, **_gated_on("hibernate"))
def halt(run: ModeRun) -> Outcome:
    """The mode does not decide whether the nodes after `hibernate` run."""
    return _alike(run)


@clause("mode.budget", "must", MODE_LAW.with_page("budget.md"), **_gated_on("budget"))
def budget(run: ModeRun) -> Outcome:
    """A call budget refuses the same calls in every mode."""
    return _alike(run)


@clause("mode.resource", "must", MODE_LAW.with_page("resource.md"), **_gated_on("resource"))
def resource(run: ModeRun) -> Outcome:
    """A store that is wired through a `resource` is written in every mode."""
    if run.is_own_case and run.completed:
        # A run that reports success has to have written, whatever the other modes do.
        return worst(_alike(run), *(as_golden(run, aspect) for aspect in EFFECTS))
    return _alike(run)


@clause("mode.capability", "must", MODE_LAW.with_page("axonstore.md"), **_gated_on("capability"))
def capability(run: ModeRun) -> Outcome:
    """If one mode refuses the write of a caller who lacks the store's capability, every mode does."""
    return _alike(run)


GATED_CLAUSES: Final = ("mode.halt", "mode.budget", "mode.resource", "mode.capability")
"""Not every clause with a capability: the others leave the comparing of modes to `mode.effects` and its kin."""


def has_gated_clause(facts: Facts) -> bool:
    """Whether one of these clauses answers for the program's effects, at its own level."""
    return facts.has(*(DECLARED[name].capability for name in GATED_CLAUSES))

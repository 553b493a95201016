"""Walking a document, measuring a state and auditing a target."""

from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Outcome
from conformance.clauses.pages.planted import (
    abort_kinds,
    aborts_as_planted,
    as_planted,
    figure_kinds,
    has_figures,
    planted_kinds,
)
from conformance.clauses.pages.promise import promise, promised_refusal


@promise(
    "drill",
    "drill.md",
    planted_kinds("the subtree is not given", "text from outside the subtree is given"),
    capability="pix",
)
def drill(run: ModeRun) -> Outcome:
    """With a source in scope, `drill` gives text from the subtree that it names, and from no other."""
    return as_planted(run)


@promise("trail", "trail.md", planted_kinds("the trail does not name the section"), capability="pix")
def trail(run: ModeRun) -> Outcome:
    """`trail` names the section that an earlier `navigate` walked to."""
    return as_planted(run)


@promise("expectation", "quant.md", figure_kinds("an expectation is wrong"), capability="quant")
def expectation(run: ModeRun) -> Outcome:
    """`yield` gives the observable's expectation. By default the carrier holds the state's amplitudes."""
    return has_figures(run)


@promise("unit_norm", "quant.md", abort_kinds("a state that is not normal is measured"), capability="quant")
def unit_norm(run: ModeRun) -> Outcome:
    """A carrier of amplitudes whose norm is not 1 aborts."""
    return aborts_as_planted(run)


promised_refusal(
    "yield_in_quant",
    "quant.md",
    "`yield` outside `quant` does not compile.",
    accepted="a stray `yield` compiles",
    capability="quant",
)


@promise("warden_body", "warden.md", planted_kinds("the body does not run"), capability="warden")
def warden_body(run: ModeRun) -> Outcome:
    """A `warden` whose target its scope allows runs its body."""
    return as_planted(run)


@promise("scope_targets", "scope.md", abort_kinds("a target outside the scope is analysed"), capability="warden")
def scope_targets(run: ModeRun) -> Outcome:
    """A `warden` whose target its scope does not list aborts, and its body does not run."""
    return aborts_as_planted(run)

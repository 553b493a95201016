"""Walking a document, measuring a state and auditing a target."""

from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Outcome
from conformance.clauses.pages.promise import (
    abort_kinds,
    aborts_as_planted,
    as_planted,
    compiler_promise,
    compiles_as_expected,
    figure_kinds,
    has_figures,
    planted_kinds,
    promise,
    refusal_kinds,
)
from conformance.model.observation import Trial


@promise(
    "drill", "drill.md", "pix", planted_kinds("the subtree is not given", "text from outside the subtree is given")
)
def drill(run: ModeRun) -> Outcome:
    """With a source in scope, `drill` gives text from the subtree that it names, and from no other."""
    return as_planted(run)


@promise("trail", "trail.md", "pix", planted_kinds("the trail does not name the section"))
def trail(run: ModeRun) -> Outcome:
    """`trail` names the section that an earlier `navigate` walked to."""
    return as_planted(run)


@promise("expectation", "quant.md", "quant", figure_kinds("an expectation is wrong"))
def expectation(run: ModeRun) -> Outcome:
    """`yield` gives the observable's expectation. By default the carrier holds the state's amplitudes."""
    return has_figures(run)


@promise("unit_norm", "quant.md", "quant", abort_kinds("a state that is not normal is measured"))
def unit_norm(run: ModeRun) -> Outcome:
    """A carrier of amplitudes whose norm is not 1 aborts."""
    return aborts_as_planted(run)


@compiler_promise("yield_in_quant", "quant.md", "quant", refusal_kinds("a stray `yield` compiles"))
def yield_in_quant(trial: Trial) -> Outcome:
    """`yield` outside `quant` does not compile."""
    return compiles_as_expected(trial)


@promise("warden_body", "warden.md", "warden", planted_kinds("the body does not run"))
def warden_body(run: ModeRun) -> Outcome:
    """A `warden` whose target its scope allows runs its body."""
    return as_planted(run)


@promise("scope_targets", "scope.md", "warden", abort_kinds("a target outside the scope is analysed"))
def scope_targets(run: ModeRun) -> Outcome:
    """A `warden` whose target its scope does not list aborts, and its body does not run."""
    return aborts_as_planted(run)

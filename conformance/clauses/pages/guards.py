"""What guards, stamps or reduces a value does so, and what cannot be done is refused."""

from conformance.clauses.declaration import clause, manual
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Outcome
from conformance.clauses.pages.promise import (
    abort_kinds,
    aborts_as_planted,
    as_planted,
    compiler_promise,
    compiles_as_expected,
    planted_kinds,
    promise,
    refusal_kinds,
)
from conformance.model.observation import Trial


@promise("shield_passes", "shield.md", "shield", planted_kinds("the shielded value is not bound"))
def shield_passes(run: ModeRun) -> Outcome:
    """A value in which a shield finds nothing goes on under the new name."""
    return as_planted(run)


@promise("shield_halts", "shield.md", "shield", abort_kinds("a flow goes on past its shield"))
def shield_halts(run: ModeRun) -> Outcome:
    """A shield with `on_breach: halt` stops a flow whose value it scans for and finds, or cannot scan."""
    return aborts_as_planted(run)


@promise("stamp", "lambda.md", "lambda", planted_kinds("the stamped value is not that of its target"))
def stamp(run: ModeRun) -> Outcome:
    """What `lambda` binds still holds its target's value."""
    return as_planted(run)


@promise(
    "declassify",
    "declassify.md",
    "declassify",
    planted_kinds("a field of the new type is lost", "a suppressed field survives"),
)
def declassify(run: ModeRun) -> Outcome:
    """`declassify` keeps the fields that the new type has, and no other."""
    return as_planted(run)


@promise("irreducible", "declassify.md", "declassify", abort_kinds("a field that was not reduced is let through"))
def irreducible(run: ModeRun) -> Outcome:
    """A field that cannot be generalised fails the whole `declassify`."""
    return aborts_as_planted(run)


@compiler_promise("attestation", "attest.md", "declassify", refusal_kinds("an unattested `declassify` compiles"))
def attestation(trial: Trial) -> Outcome:
    """`declassify` does not compile without an `attest` for the type that it gives."""
    return compiles_as_expected(trial)


@promise("mint", "mint.md", "mint", abort_kinds("a credential is made up"))
def mint(run: ModeRun) -> Outcome:
    """A `mint` aborts where there is no issuer, or the caller lacks the credential's grants."""
    return aborts_as_planted(run)


@promise("rotate", "rotate.md", "rotate", abort_kinds("a rotation is made up"))
def rotate(run: ModeRun) -> Outcome:
    """With no custody of secrets set up, `rotate` aborts."""
    return aborts_as_planted(run)


@compiler_promise("deliberate", "deliberate.md", "", refusal_kinds("`deliberate` compiles"))
def deliberate(trial: Trial) -> Outcome:
    """`deliberate` does not compile."""
    return compiles_as_expected(trial)


@compiler_promise("consensus", "consensus.md", "", refusal_kinds("`consensus` compiles"))
def consensus(trial: Trial) -> Outcome:
    """`consensus` does not compile."""
    return compiles_as_expected(trial)


@clause(
    "compile.retracted",
    "compat",
    manual("axon-lang 4.5.0"),
    kinds=refusal_kinds("a retracted statement compiles"),
    compiler=True,
    edition=2,
)
def retracted(trial: Trial) -> Outcome:
    """`corroborate` and `transact` do not compile. Neither has a page."""
    return compiles_as_expected(trial)

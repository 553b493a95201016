"""What guards, stamps or reduces a value does so, and what cannot be done is refused."""

from conformance.clauses.declaration import clause, manual
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Outcome
from conformance.clauses.pages.planted import abort_kinds, aborts_as_planted, as_planted, planted_kinds
from conformance.clauses.pages.promise import compiles_as_expected, promise, promised_refusal, refusal_kinds
from conformance.model.observation import Trial


@promise("shield_passes", "shield.md", planted_kinds("the shielded value is not bound"), capability="shield")
def shield_passes(run: ModeRun) -> Outcome:
    """A value in which a shield finds nothing goes on under the new name."""
    return as_planted(run)


@promise("shield_halts", "shield.md", abort_kinds("a flow goes on past its shield"), capability="shield")
def shield_halts(run: ModeRun) -> Outcome:
    """A shield with `on_breach: halt` stops a flow whose value it scans for and finds, or cannot scan."""
    return aborts_as_planted(run)


@promise("stamp", "lambda.md", planted_kinds("the stamped value is not that of its target"), capability="lambda")
def stamp(run: ModeRun) -> Outcome:
    """What `lambda` binds still holds its target's value."""
    return as_planted(run)


@promise(
    "declassify",
    "declassify.md",
    planted_kinds("a field of the new type is lost", "a suppressed field survives"),
    capability="declassify",
)
def declassify(run: ModeRun) -> Outcome:
    """`declassify` keeps the fields that the new type has, and no other."""
    return as_planted(run)


@promise(
    "irreducible", "declassify.md", abort_kinds("a field that was not reduced is let through"), capability="declassify"
)
def irreducible(run: ModeRun) -> Outcome:
    """A field that cannot be generalised fails the whole `declassify`."""
    return aborts_as_planted(run)


promised_refusal(
    "attestation",
    "attest.md",
    "`declassify` does not compile without an `attest` for the type that it gives.",
    accepted="an unattested `declassify` compiles",
    capability="declassify",
)


@promise("mint", "mint.md", abort_kinds("a credential is made up"), capability="mint")
def mint(run: ModeRun) -> Outcome:
    """A `mint` aborts where there is no issuer, or the caller lacks the credential's grants."""
    return aborts_as_planted(run)


@promise("rotate", "rotate.md", abort_kinds("a rotation is made up"), capability="rotate")
def rotate(run: ModeRun) -> Outcome:
    """With no custody of secrets set up, `rotate` aborts."""
    return aborts_as_planted(run)


promised_refusal("deliberate", "deliberate.md", "`deliberate` does not compile.", accepted="`deliberate` compiles")


promised_refusal("consensus", "consensus.md", "`consensus` does not compile.", accepted="`consensus` compiles")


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

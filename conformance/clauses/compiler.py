"""The compiler checks calls: it refuses the ill-typed, accepts the rest and warns of `apply:`."""

from conformance.clauses.comparison import clip, names
from conformance.clauses.declaration import (
    DISPATCH_LAW,
    HELD,
    NOT_APPLICABLE,
    Outcome,
    blocked,
    clause,
    violation,
)
from conformance.model.observation import Compilation, Trial

W004 = "axon-W004"


def _compilations(trial: Trial) -> list[Compilation]:
    return [result for result in (trial.checked, trial.deployed) if result is not None]


def _refusal(trial: Trial) -> Compilation | None:
    return next((result for result in _compilations(trial) if result.outcome == "refused"), None)


def _refuses(trial: Trial) -> Outcome:
    """A refusal counts only for the case's own reason: it names the fault, and the twin compiles."""
    compilations, expectation = _compilations(trial), trial.case.compile
    if not compilations or expectation is None:
        return NOT_APPLICABLE
    if any(result.outcome == "accepted" for result in compilations):
        return violation("an ill-formed call compiles", expected="a compile error", actual="accepted", aspect="compile")
    if trial.twin_compiled and trial.twin_compiled.outcome != "accepted":
        return Outcome("blocked", "the valid twin is refused too", actual=clip(trial.twin_compiled.errors))
    errors = compilations[0].errors
    if expectation.mentions and not any(names(errors, name) for name in expectation.mentions):
        return violation(
            "the error is about something else",
            expected=f"an error that names {' or '.join(expectation.mentions)}",
            actual=clip(errors),
            aspect="compile",
        )
    return HELD


@clause("compile.arguments", "must", DISPATCH_LAW.with_page("tool.md"), compiler=True)
def arguments(trial: Trial) -> Outcome:
    """A call that does not fit its tool's schema is a compile error, wherever it stands."""
    return _refuses(trial)


@clause("compile.names", "must", DISPATCH_LAW.with_page("tool.md, step.md"), compiler=True)
def undeclared(trial: Trial) -> Outcome:
    """A call to something undeclared, or in a place where it cannot run, is a compile error."""
    return _refuses(trial)


@clause("compile.references", "must", DISPATCH_LAW, compiler=True)
def references(trial: Trial) -> Outcome:
    """A reference of another type than its parameter's is a compile error."""
    return _refuses(trial)


@clause("compile.accepts", "must", DISPATCH_LAW, compiler=True)
def accepts(trial: Trial) -> Outcome:
    """A well-typed call compiles."""
    if refusal := _refusal(trial):
        return violation(
            "a well-typed program is refused",
            expected="accepted",
            actual=clip(refusal.errors),
            aspect="compile",
        )
    return HELD if _compilations(trial) else NOT_APPLICABLE


@clause("compile.w004", "must", DISPATCH_LAW, compiler=True)
def w004(trial: Trial) -> Outcome:
    """`apply:` of a tool with parameters, and nothing else, warns with axon-W004 and lists them."""
    expectation = trial.case.compile
    if refusal := _refusal(trial):
        if W004 not in refusal.errors:
            return Outcome("blocked", "the program did not compile", actual=clip(refusal.errors))
        return violation("the warning stops the compilation", expected="accepted", actual=clip(refusal.errors))
    warnings = trial.checked.warnings if trial.checked else None
    if warnings is None or expectation is None:
        return blocked("this runner cannot show the compiler's warnings")
    # The code may stand before the warning's text or after it.
    warned = warnings if W004 in warnings else ""
    if expectation.expect != "warned":
        return violation("warns without cause", expected="no axon-W004", actual=clip(warned)) if warned else HELD
    if not warned:
        return violation("does not warn", expected=W004, actual="no such warning", aspect="compile")
    if not all(names(warned, name) for name in expectation.mentions):
        expected = ", ".join(expectation.mentions)
        return violation("the warning does not list the parameters", expected=expected, actual=clip(warned))
    return HELD

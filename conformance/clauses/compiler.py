"""The compiler checks calls: it refuses the ill-typed, accepts the rest and warns of `apply:`."""

from typing import Final

from conformance.clauses.comparison import clip, names
from conformance.clauses.declaration import DISPATCH_LAW, clause
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation
from conformance.clauses.program import quotes_a_number_or_bool
from conformance.model.case import Case
from conformance.model.observation import Compilation, Trial

W004: Final = "axon-W004"

_REFUSAL_FAULTS: Final = {
    "accepted": "an ill-formed call compiles",
    "other-error": "the error is about something else",
}


def _compilations(trial: Trial) -> list[Compilation]:
    return [compilation for compilation in (trial.checked, trial.deployed) if compilation is not None]


def refusal_in(trial: Trial) -> Compilation | None:
    for compilation in _compilations(trial):
        if compilation.outcome == "refused":
            return compilation
    return None


def _only_quoting_is_at_fault(case: Case) -> bool:
    if case.twin is None or case.twin.replace is None:
        return False
    twin_source = case.source.replace(*case.twin.replace)
    return quotes_a_number_or_bool(case.source) and not quotes_a_number_or_bool(twin_source)


def refuses(trial: Trial) -> Outcome:
    """A refusal counts only for the case's own reason: the twin compiles or, with none, the error names the fault."""
    compilations = _compilations(trial)
    expectation = trial.case.compile
    if not compilations or expectation is None:
        return NOT_APPLICABLE
    if any(compilation.outcome == "accepted" for compilation in compilations):
        if _only_quoting_is_at_fault(trial.case):
            return NOT_APPLICABLE
        return Violation("accepted", expected="a compile error", actual="accepted", aspect="compile")
    if trial.twin_compiled:
        if trial.twin_compiled.outcome != "accepted":
            return Blocked("the valid twin is refused too", clip(trial.twin_compiled.errors))
        return HELD
    errors = compilations[0].errors
    if expectation.mentions and not any(names(errors, name) for name in expectation.mentions):
        expected = f"an error that names {' or '.join(expectation.mentions)}"
        return Violation("other-error", expected=expected, actual=clip(errors), aspect="compile")
    return HELD


@clause("compile.arguments", "must", DISPATCH_LAW.with_page("tool.md"), kinds=_REFUSAL_FAULTS, compiler=True)
def arguments(trial: Trial) -> Outcome:
    """A call that does not fit its tool's schema is a compile error, wherever it stands."""
    return refuses(trial)


@clause("compile.names", "must", DISPATCH_LAW.with_page("tool.md, step.md"), kinds=_REFUSAL_FAULTS, compiler=True)
def undeclared(trial: Trial) -> Outcome:
    """A call to something undeclared, or in a place where it cannot run, is a compile error."""
    return refuses(trial)


@clause("compile.references", "must", DISPATCH_LAW, kinds=_REFUSAL_FAULTS, compiler=True)
def references(trial: Trial) -> Outcome:
    """A reference of another type than its parameter's is a compile error."""
    return refuses(trial)


@clause("compile.accepts", "must", DISPATCH_LAW, kinds={"refused": "a well-typed program is refused"}, compiler=True)
def accepts(trial: Trial) -> Outcome:
    """A well-typed call compiles."""
    if refusal := refusal_in(trial):
        if quotes_a_number_or_bool(trial.case.source):
            return NOT_APPLICABLE
        return Violation("refused", expected="accepted", actual=clip(refusal.errors), aspect="compile")
    return HELD if _compilations(trial) else NOT_APPLICABLE


@clause(
    "compile.w004",
    "must",
    DISPATCH_LAW,
    kinds={
        "no-warning": "does not warn",
        "needless-warning": "warns without cause",
        "fatal-warning": "the warning stops the compilation",
        "parameters-unlisted": "the warning does not list the parameters",
    },
    compiler=True,
)
def w004(trial: Trial) -> Outcome:
    """`apply:` of a tool with parameters, and nothing else, warns with axon-W004 and lists them."""
    if refusal := refusal_in(trial):
        if W004 in refusal.errors:
            return Violation("fatal-warning", expected="accepted", actual=clip(refusal.errors))
        return Blocked("the program did not compile", clip(refusal.errors))
    expectation = trial.case.compile
    if trial.checked is None or trial.checked.warnings is None or expectation is None:
        return Blocked("this runner cannot show the compiler's warnings")
    # The code may stand before the warning's text or after it, so the warnings are read as a whole.
    warnings = trial.checked.warnings
    if expectation.expect != "warned":
        if W004 in warnings:
            return Violation("needless-warning", expected="no axon-W004", actual=clip(warnings))
        return HELD
    if W004 not in warnings:
        return Violation("no-warning", expected=W004, actual="no such warning", aspect="compile")
    if not all(names(warnings, name) for name in expectation.mentions):
        return Violation("parameters-unlisted", expected=", ".join(expectation.mentions), actual=clip(warnings))
    return HELD

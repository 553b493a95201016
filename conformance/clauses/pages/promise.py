"""The ways to declare a promise of the manual, and the checks of those that are about the compiler."""

from collections.abc import Callable
from typing import Final, Unpack

from conformance.clauses.applicability import OWN_CASES
from conformance.clauses.comparison import clip, names
from conformance.clauses.compiler import refusal_in, refuses
from conformance.clauses.declaration import DECLARED, BenchNeeds, Check, Clause, Options, clause, golden_clause, manual
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation
from conformance.clauses.program import parsed
from conformance.language import tree
from conformance.model.observation import Trial


def program_of(run: ModeRun) -> tree.Program:
    return parsed(run.case.source)


def _of_own_cases(options: Options) -> Options:
    return {"edition": 2, "applies": OWN_CASES, **options}


def promise(name: str, page: str, kinds: dict[str, str], **options: Unpack[Options]) -> Callable[[Check], Check]:
    """Declare `manual.NAME`. Where one of its cases has a twin, that runs too."""
    options = _of_own_cases({"bench": BenchNeeds(twin_runs=True), **options})
    return clause(f"manual.{name}", "should", manual(page), kinds=kinds, **options)


def golden_promise(name: str, page: str, statement: str, **options: Unpack[Options]) -> None:
    golden_clause(f"manual.{name}", "should", manual(page), statement, **_of_own_cases(options))


def promised_refusal(
    name: str, page: str, statement: str, *, accepted: str = "an ill-formed program compiles", capability: str = ""
) -> None:
    """Declare that the compiler refuses or accepts each of the clause's cases, as the case says."""
    options = _of_own_cases({"compiler": True, "capability": capability})
    kinds = refusal_kinds(accepted)
    declared = Clause(f"manual.{name}", "should", statement, manual(page), compiles_as_expected, kinds, **options)
    DECLARED[declared.id] = declared


def refusal_kinds(accepted: str) -> dict[str, str]:
    return {
        "accepted": accepted,
        "other-error": "the error is about something else",
        "refused": "a program that the page allows is refused",
    }


def compiles_as_expected(trial: Trial) -> Outcome:
    """A refusal counts beside a twin that compiles, whatever its code and its words."""
    if trial.case.compile and trial.case.compile.expect == "refused":
        return refuses(trial)
    if refusal := refusal_in(trial):
        return Violation("refused", expected="accepted", actual=clip(refusal.errors), aspect="compile")
    return HELD if trial.deployed else NOT_APPLICABLE


WARNING_KINDS: Final = {"no-warning": "does not warn", "needless-warning": "warns without cause"}


def warns_as_expected(trial: Trial, code: str) -> Outcome:
    refusal = refusal_in(trial)
    if refusal and not names(refusal.errors, code):
        return Blocked("the program did not compile", clip(refusal.errors))
    if trial.checked is None or trial.checked.warnings is None or trial.case.compile is None:
        return Blocked("this runner cannot show the compiler's warnings")
    # To refuse the program for that very reason flags it as well.
    is_flagged = refusal is not None or names(trial.checked.warnings, code)
    if is_flagged == (trial.case.compile.expect == "warned"):
        return HELD
    if is_flagged:
        return Violation("needless-warning", expected=f"no {code}", actual=code, aspect="compile")
    return Violation("no-warning", expected=code, actual="no such warning", aspect="compile")

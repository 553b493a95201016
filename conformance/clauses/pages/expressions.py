"""Expressions are total, typed and exact, also over open data, and `grad` derives them."""

from typing import Final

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
from conformance.clauses.pages.promise import (
    WARNING_KINDS,
    promise,
    promised_refusal,
    warns_as_expected,
)
from conformance.model.observation import Trial

EXPRESSIONS: Final = "total_expressions.md"
OPEN_DATA: Final = "open_data_is_total.md"
DERIVATIVES: Final = "a_derivative_is_derived_not_sampled.md"


@promise(
    "exact_integers",
    EXPRESSIONS,
    planted_kinds(
        "a condition that holds is taken for false", "a condition that is false or overflows is taken for true"
    ),
)
def exact_integers(run: ModeRun) -> Outcome:
    """A condition on whole numbers is exact, and one that overflows leaves its branch untaken."""
    return as_planted(run)


promised_refusal(
    "typed_conditions",
    EXPRESSIONS,
    "A condition whose operands do not fit their operator or builtin does not compile.",
    accepted="an ill-typed condition compiles",
)


@promise("constant_condition", EXPRESSIONS, WARNING_KINDS, compiler=True)
def constant_condition(trial: Trial) -> Outcome:
    """A condition of literals alone, and no other, warns with axon-W008."""
    return warns_as_expected(trial, "axon-W008")


@promise(
    "open_data",
    OPEN_DATA,
    planted_kinds("a path does not give what is there, or null for a miss", "a miss is taken for a value"),
)
def open_data(run: ModeRun) -> Outcome:
    """A path into a `Json` value gives what is there. A miss is null: it tests so, is false, and can be read on."""
    return as_planted(run)


promised_refusal(
    "lens",
    OPEN_DATA,
    "With `Json<T>`, to read a field that `T` lacks does not compile.",
    accepted="a field that the lens lacks compiles",
)


@promise("derivative", DERIVATIVES, figure_kinds("a derivative is wrong"), capability="grad")
def derivative(run: ModeRun) -> Outcome:
    """`grad` gives the derivative of the `let` before it, at the present bindings."""
    return has_figures(run)


@promise("no_derivative", DERIVATIVES, abort_kinds("a derivative is made up"), capability="grad")
def no_derivative(run: ModeRun) -> Outcome:
    """A `grad` that meets a zero divisor or an unbound variable aborts."""
    return aborts_as_planted(run)


promised_refusal(
    "differentiable",
    DERIVATIVES,
    "`grad` compiles just where its target is an earlier `let` of the flow, with arithmetic that has a derivative.",
    accepted="a `grad` with no derivative compiles",
    capability="grad",
)

"""The cognitive statements whose requests a runtime words itself. Only planted words and values are looked for."""

from conformance.clauses.comparison import show
from conformance.clauses.compiler import accepts
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation
from conformance.clauses.pages.promise import golden_promise, promise, promised_refusal
from conformance.clauses.pages.prompts import arguments_shown, markers_in, not_shown
from conformance.model.observation import Trial
from conformance.model.scripts import request_text
from conformance.model.values import leaves

golden_promise(
    "probe_harmless",
    "probe.md",
    "The nodes after a `probe` run, and see the same values as without it, even if it fails.",
    capability="probe",
    pins=("outcome", "tools"),
)
golden_promise(
    "validate_halts",
    "validate.md",
    "`validate` lets a value within its type's range pass, and halts the flow on one outside it.",
    capability="validate",
    pins=("outcome", "tools"),
)


@promise(
    "validate_output",
    "validate.md",
    {"refused": "a well-formed program is refused"},
    capability="validate",
    compiler=True,
)
def validate_output(trial: Trial) -> Outcome:
    """The target of `validate` may be written as `Step.output`."""
    return accepts(trial)


@promise("refine_input", "refine.md", not_shown("the value to refine"), capability="refine")
def refine_input(run: ModeRun) -> Outcome:
    """`refine` works on its target's value, so a model that it asks is shown that value."""
    # A strategy may also go by rules, with no model.
    return arguments_shown(run) if run.model_calls else NOT_APPLICABLE


@promise(
    "weave_binds",
    "weave.md",
    {"not-bound": "the target does not hold what was woven", **not_shown("a source of the `weave`")},
    capability="weave",
)
def weave_binds(run: ModeRun) -> Outcome:
    """`weave` makes one value of all its sources, and binds it under the target's name.

    Each case weaves its arguments and hands the target to a tool. A runtime may join them without a model.
    """
    handed_on = "\n".join(map(request_text, run.tool_calls))
    sources = markers_in(leaves(run.case.args))
    if not sources:
        return NOT_APPLICABLE
    if all(source in handed_on for source in sources):
        return HELD
    if any(call.answer and call.answer in handed_on for call in run.model_calls):
        return arguments_shown(run)
    return Violation("not-bound", expected="the model's answer, or the sources", actual=show(handed_on))


promised_refusal(
    "weave_checked",
    "weave.md",
    "A `weave` of one source, or of a step that comes after it, is a compile error.",
    capability="weave",
)
golden_promise(
    "forge_novel",
    "forge.md",
    "`forge` gives its most novel branch. If every branch is derivative or empty, it fails.",
    capability="forge",
    pins=("outcome", "tools"),
)
promised_refusal(
    "forge_checked",
    "forge.md",
    "A `novelty` outside 0 to 1 is a compile error.",
    capability="forge",
)
golden_promise(
    "mandate_halts",
    "mandate.md",
    "A mandate that is still broken after `max_steps` runs its `on_violation`, and `halt` ends the flow.",
    capability="mandate",
    pins=("outcome", "tools"),
)

"""Sub-flows, effect handlers and `stream` blocks: which statements run, and with what."""

from conformance.clauses.comparison import show
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, Outcome, Violation, worst
from conformance.clauses.pages.promise import golden_promise, promise, promised_refusal
from conformance.clauses.pages.prompts import step_of

golden_promise(
    "subflow",
    "flow_composition.md",
    "A step that applies a flow runs it on the `given` value, in the model's place, and takes its result.",
    capability="subflow",
    pins=("outcome", "tools", "prompts"),
)
promised_refusal(
    "subflow_checked",
    "flow_composition.md",
    "A `given` value of another type than the applied flow's parameter is a compile error.",
    capability="subflow",
)


@promise(
    "subflow_anchors",
    "flow_composition.md",
    {"inherited": "a sub-flow's step is shown its caller's anchor"},
    capability="subflow",
)
def subflow_anchors(run: ModeRun) -> Outcome:
    """A sub-flow does not inherit the anchors of its caller's `run`."""
    markers = {marker for some in run.facts.anchors.values() for marker in some}
    outcomes: list[Outcome] = []
    for call in run.model_calls:
        site = step_of(call, run)
        if site is None or not site.floats:
            continue
        inherited = sorted(markers & set(call.markers))
        outcomes.append(Violation("inherited", expected="no anchor", actual=show(inherited)) if inherited else HELD)
    return worst(*outcomes)


# run.md has the compiler refuse a `run` inside a flow. Neither page lets it compile and do nothing.
golden_promise(
    "nested_run",
    "handle.md",
    "A `run` inside a flow runs that flow under the handlers around it, unless the compiler refuses it.",
    capability="subflow",
    pins=("outcome", "tools"),
    may_refuse=True,
)

golden_promise(
    "handler_resumes",
    "handle.md",
    "A clause gets the arguments of the `perform`, and `resume` goes back there, once.",
    capability="effect",
    pins=("outcome", "tools"),
)
golden_promise(
    "handler_aborts",
    "handle.md",
    "`abort`, or the end of a clause, drops the rest of the region, and the flow goes on after it.",
    capability="effect",
    pins=("outcome", "tools"),
)
golden_promise(
    "handler_nearest",
    "handle.md",
    "The nearest handler takes an operation, and `forward` passes it to the next one outward.",
    capability="effect",
    pins=("outcome", "tools"),
)
golden_promise(
    "perform_after_reply",
    "perform.md",
    "In a step, `perform` runs after the model has answered, and can pass that answer on.",
    capability="effect",
    pins=("outcome", "tools"),
)
promised_refusal(
    "perform_checked",
    "perform.md",
    "A `perform` that nothing handles, that is ambiguous or that does not fit its operation is a compile error.",
    capability="effect",
)
promised_refusal(
    "never_resumes",
    "effect.md",
    "A clause may not resume an operation that is declared `Never`.",
    capability="effect",
)

golden_promise(
    "stream_body",
    "stream.md",
    "The body of a `stream` block runs.",
    capability="stream",
    pins=("outcome", "tools"),
)

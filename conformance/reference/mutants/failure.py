"""Faults in how an abort happens and is told, beginning with the silence that the mode law describes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.context import Frame, Outcome
from conformance.reference.delivery import Delivery
from conformance.reference.interpreter import Ending, Interpreter
from conformance.reference.jumps import Abort
from conformance.reference.mutants.declaration import DIVERGENCE, LOST_ABORT, mutant
from conformance.reference.ports import Failure, Json, ToolRequest
from conformance.reference.stores import Columns, Stores
from conformance.reference.wire import OpenAiDialect


@mutant("json-silent-abort", "failure.reported", "failure.typed_output", only="json")
class SilentAbort(Delivery):
    """A buffered abort is `success: false` with an empty result and no diagnostic."""

    def buffered(self, declared_type: str, filename: str) -> Json:
        reply = super().buffered(declared_type, filename)
        if self.context.mode == "json" and reply.pop("error", None):
            reply["success"] = False
        return reply


@mutant("cause-replaced", "failure.reported", "failure.typed_output")
class CauseReplaced(Interpreter):
    """The diagnostic of a failed step names the step and hides what the backend said."""

    def diagnostic(self, node: tree.Statement, failure: Failure) -> str:
        return super().diagnostic(node, Failure("unexpected condition") if isinstance(node, tree.Step) else failure)


@mutant("cut-stream-accepted", *LOST_ABORT, "mode.text", "retry.intact", alters="step")
class CutStreamAccepted(HttpModel):
    """A model stream that breaks off counts as a whole answer."""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        try:
            yield from super().reply(messages, tools)
        except Failure as failure:
            if "was cut" not in str(failure):
                raise


@mutant("model-error-frame-ignored", "failure.model", *LOST_ABORT, "mode.text", alters="step")
class ModelErrorFrameIgnored(HttpModel):
    """An error that the model reports inside HTTP 200 is taken for the end of its answer."""

    def choices(self, data: str) -> list[Json]:
        try:
            return super().choices(data)
        except Failure:
            return [{"finish_reason": "stop"}]


@mutant("par-abort-swallowed", *LOST_ABORT, "failure.tool", alters="par")
class BranchAbortSwallowed(Interpreter):
    """An abort in any branch but the first is lost at the join."""

    def settle(self, endings: Sequence[Ending]) -> str:
        return super().settle([*endings[:1], *(ending for ending in endings[1:] if not isinstance(ending, Abort))])


@mutant(
    "openai-error-dropped",
    *(*LOST_ABORT, "failure.tool", "failure.model", "mode.verbs", "mode.text", "use.direct", "use.undispatched"),
    *DIVERGENCE,
    alters="step use persist mutate purge retrieve navigate",
    only="openai",
)
class OpenAiErrorDropped(OpenAiDialect):
    """The openai dialect closes an aborted run like any other."""

    def metadata(self, summary: Json) -> Json:
        kept = {name: value for name, value in summary.items() if name != "error"}
        return super().metadata({**kept, "success": True})


@mutant("nested-abort-names-block", "failure.named")
class NestedAbortNamesBlock(Interpreter):
    """An abort inside `if` is laid at the door of the `if`."""

    def label(self, node: tree.Statement) -> str:
        conditionals = (outer for outer in tree.walk(self.context.flow.body) if isinstance(outer, tree.If))
        inside = any(node is inner for outer in conditionals for inner in (*outer.then, *outer.otherwise))
        return "a conditional" if inside else super().label(node)


@mutant("persist-label-bare", "failure.named")
class PersistLabelBare(Interpreter):
    """A failed write is named `persist`, without its store."""

    def label(self, node: tree.Statement) -> str:
        return "persist" if isinstance(node, tree.Persist) else super().label(node)


@mutant("sse-diagnostic-wrapped", "failure.identical", only="sse")
class DiagnosticWrapped(Audit):
    """A stream sends the error's debug form, and the buffered reply its plain form."""

    def error(self) -> str | None:
        error = super().error()
        return f"FlowError({error})" if error and self.context.mode == "sse" else error


@mutant("abort-deferred", "failure.stops", "par.join", alters="persist mutate purge")
class AbortDeferred(Interpreter):
    """A failed write is reported at the end, after the rest of the flow has run."""

    deferred: str | None = None

    def fail(self, node: tree.Statement, failure: Failure, frame: Frame) -> str:
        if not isinstance(node, tree.Persist | tree.Mutate | tree.Purge) or frame.branch:
            return super().fail(node, failure, frame)
        self.deferred = self.deferred or self.diagnostic(node, failure)
        return ""

    def run(self, arguments: Mapping[str, str]) -> Outcome:
        outcome = super().run(arguments)
        return replace(outcome, result="", error=self.deferred) if self.deferred else outcome


@mutant("loop-outlives-abort", "failure.stops", alters="for")
class LoopOutlivesAbort(Interpreter):
    """A `for` goes through its remaining items before it passes on an abort."""

    def on_for(self, node: tree.For, frame: Frame) -> str:
        try:
            return super().on_for(node, frame)
        except Abort:
            items = self.evaluator.items(self.evaluator.resolve(node.source, frame.scope))
            for item in items[items.index(frame.scope[node.variable]) + 1 :]:
                self.assign(node.variable, item, frame)
                for statement in node.body:
                    if not isinstance(self.branch(statement, frame), str):
                        break
            raise


@mutant("mutate-skips-floor", "failure.floor", *LOST_ABORT, alters="mutate:floor")
class MutateSkipsFloor(Stores):
    """`confidence_floor` gates `persist` and not `mutate`."""

    def check_floor(self, node: tree.Persist | tree.Mutate, store: tree.Store, values: Columns) -> None:
        if isinstance(node, tree.Persist):
            super().check_floor(node, store, values)


@mutant("floor-checked-after-write", "failure.floor", alters="persist:floor")
class FloorCheckedAfterWrite(Stores):
    """A row below the floor aborts the flow, but only once it is written."""

    def check_floor(self, node: tree.Persist | tree.Mutate, store: tree.Store, values: Columns) -> None:
        try:
            super().check_floor(node, store, values)
        except Failure:
            if isinstance(node, tree.Persist):
                with suppress(Failure), self.open(store) as table:
                    table.insert(self.row(values, table.columns()))
            raise


@mutant("json-output-check-hides-abort", "failure.typed_output", only="json", fragment=False)
class OutputCheckHidesAbort(Delivery):
    """An aborted run fails the endpoint's output type, and that error replaces the cause."""

    def buffered(self, declared_type: str, filename: str) -> Json:
        reply = super().buffered(declared_type, filename)
        if "error" in reply and declared_type != "Any" and self.context.mode == "json":
            reply["error"] = "the result does not match the declared output"
        return reply


@mutant("tool-error-is-a-value", "failure.tool", *LOST_ABORT, alters="use apply")
class ToolErrorIsAValue(HttpTools):
    """The error of a failed tool call is bound as its result."""

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        try:
            return super().call(tool, arguments)
        except Failure as failure:
            return str(failure)


@mutant("breach-fills-error-slot", "failure.soft", alters="anchor:checked")
class BreachFillsErrorSlot(Audit):
    """A tolerated anchor breach is reported as an error as well as blame."""

    def error(self) -> str | None:
        return super().error() or (blame["message"] if (blame := self.blame()) else None)

"""Faults in sub-flows, effect handlers and `stream` blocks."""

from collections.abc import Sequence
from dataclasses import replace

from conformance.language import tree
from conformance.reference.cognition import Cognition
from conformance.reference.context import Frame, Region
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import LOST_ABORT, mutant


@mutant("applied-flow-not-given", "manual.subflow", "size.text", fragment=False)
class AppliedFlowNotGiven(Interpreter):
    """An applied flow runs without the step's `given` value."""

    def applied_flow(self, node: tree.Step, frame: Frame) -> str:
        return super().applied_flow(replace(node, given=None), frame)


@mutant("subflow-inherits-anchors", "manual.subflow_anchors", fragment=False)
class SubflowInheritsAnchors(Cognition):
    """A sub-flow runs under all the anchors of its caller."""

    def subflow_anchors(self) -> Sequence[tree.Anchor]:
        return self.context.program.all(tree.Anchor)


@mutant("nested-run-skipped", "manual.nested_run", fragment=False)
class NestedRunSkipped(Interpreter):
    """A `run` inside a flow compiles and does nothing."""

    def on_runflow(self, node: tree.RunFlow, frame: Frame) -> str:
        return ""


@mutant("resume-runs-on", "manual.handler_resumes", alters="resume", fragment=False)
class ResumeRunsOn(Interpreter):
    """The rest of a clause runs after its `resume`."""

    def handled(self, clause: tree.Handler, arguments: list[str], region: Region, frame: Frame) -> str:
        resumes = [node for node in clause.body if isinstance(node, tree.Resume)]
        others = [node for node in clause.body if not isinstance(node, tree.Resume)]
        return super().handled(replace(clause, body=(*others, *resumes)), arguments, region, frame)


@mutant("abort-resumes", "manual.handler_aborts", alters="handler:aborts", fragment=False)
class AbortResumes(Interpreter):
    """After a clause has aborted, its region goes on."""

    def end_region(self, region: Region, value: str) -> str:
        return value


@mutant("outermost-handler-first", "manual.handler_nearest", fragment=False)
class OutermostHandlerFirst(Interpreter):
    """Handlers are searched from the outside in."""

    def nearest_first(self, frame: Frame) -> Sequence[Region]:
        return frame.regions


@mutant("step-performs-name", "manual.perform_after_reply", fragment=False)
class StepPerformsName(Interpreter):
    """A `perform` is given the spelling of `Step.output`, as if the step had not answered yet."""

    def on_perform(self, node: tree.Perform | tree.Forward, frame: Frame) -> str:
        arguments = [tree.Text(str(each)) if getattr(each, "fields", ()) else each for each in node.arguments]
        return super().on_perform(replace(node, arguments=tuple(arguments)), frame)


@mutant("stream-body-dropped", "manual.stream_body", *LOST_ABORT, alters="stream", fragment=False)
class StreamBodyDropped(Interpreter):
    """A `stream` block completes without running its body."""

    def on_stream(self, node: tree.Stream, frame: Frame) -> str:
        return ""


@mutant("handle-sends-text", "use.anywhere", fragment=False)
class HandleSendsText(Interpreter):
    """A `handle` runs without the tools' schemas, so its calls send every argument as text."""

    def on_handle(self, node: tree.Handle, frame: Frame) -> str:
        declarations = self.context.program.declarations
        bare = [replace(each, parameters=()) if isinstance(each, tree.Tool) else each for each in declarations]
        context = replace(self.context, program=tree.Program(tuple(bare)))
        return Interpreter(context, self.parts).on_handle(node, frame)

"""Faults that make `apply:` something other than an offer to the model."""

from conformance.language import tree
from conformance.reference.cognition import Cognition, Sink
from conformance.reference.context import Frame
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.mutants.declaration import DIVERGENCE, LOST_ABORT, mutant
from conformance.reference.ports import Json, ToolRequest


@mutant("sse-tool-not-offered", "apply.offered", *DIVERGENCE, *LOST_ABORT, "mode.verbs", alters="apply", only="sse")
class ToolNotOffered(Cognition):
    """A streamed model call goes out without its tools."""

    def offered(self, step: tree.Step) -> list[Json]:
        return [] if self.context.mode == "sse" else super().offered(step)


@mutant("first-tool-offered", "apply.offered", "mode.verbs", alters="apply")
class FirstToolOffered(Cognition):
    """The model is offered the first tool declared, whichever the step applies."""

    def offered(self, step: tree.Step) -> list[Json]:
        first = self.context.program.all(tree.Tool)[:1] if step.apply else ()
        return super().offered(tree.Step(step.name, apply=first[0].name)) if first else []


@mutant("apply-forces-the-call", "apply.not_forced", "use.direct", *LOST_ABORT, alters="apply")
class ApplyForcesTheCall(Cognition):
    """When the model does not ask for the tool, the runtime calls it with the model's text."""

    def ask(self, step: tree.Step, prompt: str, frame: Frame, sink: Sink) -> str:
        asked = []

        def watch(piece: str | ToolRequest) -> None:
            asked.append(isinstance(piece, ToolRequest))
            sink(piece)

        text = super().ask(step, prompt, frame, watch)
        if step.apply and not any(asked):
            self.dispatcher.call(self.dispatcher.tool(step.apply), {"input": text})
        return text


@mutant("tool-request-ignored", "apply.invocable", *LOST_ABORT, alters="apply")
class ToolRequestIgnored(Cognition):
    """The model's request for the tool goes nowhere."""

    def turn(self, messages: list[Json], offered: list[Json], sink: Sink) -> tuple[str, list[ToolRequest]]:
        return super().turn(messages, offered, sink)[0], []


@mutant("schema-lacks-optionals", "apply.schema")
class SchemaLacksOptionals(Dispatcher):
    """The schema on offer leaves out the optional parameters."""

    def schema(self, tool: tree.Tool) -> Json:
        schema = super().schema(tool)
        return {**schema, "properties": {name: schema["properties"][name] for name in schema["required"]}}

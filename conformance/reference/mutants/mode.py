"""Faults that make a flow do one thing buffered and another streamed."""

import threading
from collections.abc import Sequence

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.cognition import Cognition
from conformance.reference.context import Event, Frame, Scope
from conformance.reference.delivery import Delivery, Write
from conformance.reference.interpreter import Interpreter
from conformance.reference.messages import Reply, Request
from conformance.reference.mutants.declaration import DIVERGENCE, LOST_ABORT, mutant
from conformance.reference.ports import Failure, Json
from conformance.reference.service import Service
from conformance.reference.stores import Stores
from conformance.reference.wire import AnthropicDialect, AxonDialect, OpenAiDialect


@mutant(
    "sse-purge-rolled-back",
    "mode.effects",
    *DIVERGENCE,
    "navigate.scoped",
    "navigate.deterministic",
    alters="purge",
    only="sse",
)
class PurgeRolledBack(Stores):
    """A streamed `purge` reports its rows and deletes none."""

    def purge(self, node: tree.Purge, scope: Scope) -> str:
        if self.context.mode != "sse":
            return super().purge(node, scope)
        with self.open(self.store(node.store)) as table:
            return f"purged {len(self.select(table, node.where, scope))} row(s) from `{node.store}`"


@mutant(
    "json-nested-write-skipped",
    "mode.effects",
    *DIVERGENCE,
    *LOST_ABORT,
    "mode.verbs",
    alters="for>persist",
    only="json",
)
class NestedWriteSkipped(Interpreter):
    """The buffered executor has no handler for a `persist` directly inside `for`."""

    def on_for(self, node: tree.For, frame: Frame) -> str:
        kept = [inner for inner in node.body if self.mode != "json" or not isinstance(inner, tree.Persist)]
        return super().on_for(tree.For(node.variable, node.source, tuple(kept)), frame)


@mutant("sse-step-output-trimmed", "mode.effects", *DIVERGENCE, alters="step", only="sse")
class StepOutputTrimmed(Cognition):
    """A streamed step binds its text without the white space around it."""

    def answer(self, step: tree.Step, frame: Frame) -> str:
        text = super().answer(step, frame)
        return text.strip() if self.context.mode == "sse" else text


@mutant("sse-history-forgotten", "mode.prompts", *DIVERGENCE, only="sse")
class HistoryForgotten(Cognition):
    """A streamed step is not shown the turns before it."""

    def record_turn(self, prompt: str, text: str, frame: Frame) -> None:
        if self.context.mode != "sse":
            super().record_turn(prompt, text, frame)


@mutant("json-history-window", "mode.prompts", *DIVERGENCE, only="json")
class HistoryWindow(Cognition):
    """A buffered step is shown only the last exchange before it."""

    def record_turn(self, prompt: str, text: str, frame: Frame) -> None:
        super().record_turn(prompt, text, frame)
        if self.context.mode == "json":
            del frame.history[:-2]


@mutant("sse-first-persona", "mode.persona", only="sse")
class FirstPersona(Cognition):
    """Streaming ignores `run ... as` and takes the first persona declared."""

    def persona(self) -> tree.Persona | None:
        if self.context.mode == "sse":
            return next(iter(self.context.program.all(tree.Persona)), None)
        return super().persona()


@mutant("sse-first-context", "mode.context", only="sse", fragment=False)
class FirstContext(Cognition):
    """Streaming tells the model of the first context declared, whichever the run is within."""

    def context_lines(self, bound: tree.Context) -> list[str]:
        first = self.context.program.all(tree.Context)[0]
        return super().context_lines(first if self.context.mode == "sse" else bound)


@mutant("sse-first-anchor-only", "mode.anchors", only="sse")
class FirstAnchorOnly(Cognition):
    """Streaming shows the model only the first anchor."""

    def anchors(self) -> Sequence[tree.Anchor]:
        return super().anchors()[: 1 if self.context.mode == "sse" else None]


@mutant("sse-result-dropped", "mode.result", only="sse")
class ResultDropped(AxonDialect):
    """The closing event leaves out the value, so a flow with no step streams nothing of it."""

    def closing(self, summary: Json) -> list[str]:
        kept = {name: value for name, value in summary.items() if name != "result" or self.mode != "sse"}
        return super().closing(kept)


@mutant("json-result-is-last-step", "mode.result", alters="return", only="json")
class ResultIsLastStep(Audit):
    """The buffered reply gives the last step's text, whatever `return` names."""

    def result(self) -> object:
        steps = {node.name for node in tree.walk(self.context.flow.body) if isinstance(node, tree.Step)}
        said = [entry.result for entry in self.outcome.entries if entry.name in steps]
        return self.reread(said[-1]) if said and self.context.mode == "json" else super().result()


@mutant("sse-blank-token-dropped", "mode.text", only="sse")
class BlankTokenDropped(AxonDialect):
    """A token of white space alone is taken for a keep-alive and not sent."""

    def token(self, event: Event, text: str) -> list[str]:
        return super().token(event, text) if text.strip() or self.mode != "sse" else []


@mutant("sse-repeated-token-dropped", "mode.text", only="sse")
class RepeatedTokenDropped(AxonDialect):
    """A token that equals the one before it is taken for a duplicate."""

    previous: Event | None = None

    def token(self, event: Event, text: str) -> list[str]:
        repeated, self.previous = event == self.previous, event
        return [] if repeated and self.mode == "sse" else super().token(event, text)


@mutant("openai-newline-escaped-twice", "mode.text", only="openai")
class NewlineEscapedTwice(OpenAiDialect):
    """The openai dialect escapes a line break before it encodes the JSON."""

    def token(self, event: Event, text: str) -> list[str]:
        return super().token(event, text.replace("\n", "\\n"))


@mutant("anthropic-first-delta-lost", "mode.text", "par.multiplexed", "wire.live", only="anthropic")
class FirstDeltaLost(AnthropicDialect):
    """The anthropic dialect loses the token that opens any block after the first."""

    def token(self, event: Event, text: str) -> list[str]:
        frames = super().token(event, text)
        return frames[:-1] if len(frames) > 2 else frames


@mutant("poll-keeps-last-tokens", "mode.text", only="poll")
class PollKeepsLastTokens(Delivery):
    """Polling keeps a run's tokens in a ring of 64."""

    def page(self, after: int, limit: int) -> Json:
        del self.tokens[:-64]
        return super().page(after, limit)


@mutant(
    "sse-falsy-argument-dropped",
    "mode.arguments",
    *DIVERGENCE,
    "mode.verbs",
    "use.direct",
    alters="parameter",
    only="sse",
)
class FalsyArgumentDropped(Service):
    """Streaming takes an argument of 0 or false for a missing one."""

    def arguments(self, given: Json, mode: str) -> dict[str, str]:
        return super().arguments({k: v for k, v in given.items() if mode != "sse" or v != 0}, mode)


@mutant("poll-arguments-dropped", "mode.arguments", *DIVERGENCE, "mode.verbs", alters="parameter", only="poll")
class PollArgumentsDropped(Service):
    """The polling route binds no argument."""

    def arguments(self, given: Json, mode: str) -> dict[str, str]:
        return {} if mode == "poll" else super().arguments(given, mode)


@mutant(
    "sse-recall-unsupported",
    "mode.verbs",
    *DIVERGENCE,
    *LOST_ABORT,
    "structural.no_backend",
    alters="recall",
    only="sse",
)
class RecallUnsupported(Interpreter):
    """The streaming executor has no handler for `recall`."""

    def on_recall(self, node: tree.Recall, frame: Frame) -> str:
        if self.mode == "sse":
            raise Failure("this verb is not supported on a stream")
        return super().on_recall(node, frame)


# A client that is slow to read a long stream sees the replay as a part of the run.
@mutant("sse-replayed-when-idle", "mode.settled", "mode.prompts", "mode.text", only="sse")
class ReplayedWhenIdle(Service):
    """To fill its replay log, an idle server runs the last streamed flow again."""

    replay: threading.Timer | None = None

    def handle(self, request: Request) -> Reply:
        if self.replay:
            self.replay.cancel()
        reply = super().handle(request)
        if isinstance(reply, dict) or request.path.startswith("/v1/"):
            return reply
        if self.mode(self.route(request).endpoint) != "sse":
            return reply

        def stream(write: Write) -> None:
            reply(write)
            self.replay = threading.Timer(0.12, reply, [lambda text: None])
            self.replay.start()

        return stream

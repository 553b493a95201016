"""Faults in meeting a model that fails for a while, stops early, or answers differently each time."""

from collections.abc import Iterator, Mapping, Sequence

from conformance.language import tree
from conformance.reference.clients import HttpModel
from conformance.reference.cognition import Cognition, Sink
from conformance.reference.context import Frame, Outcome
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import LOST_ABORT, mutant
from conformance.reference.ports import Failure, Json, ToolRequest


@mutant("unfinished-answer-accepted", "failure.reported", *LOST_ABORT, "retry.intact", alters="step")
class UnfinishedAnswerAccepted(HttpModel):
    """A stream that ends in good order is taken for whole, though the model never finished."""

    def check_finished(self, finished: bool) -> None:
        pass


@mutant("retry-keeps-the-first-half", "retry.intact")
class RetryKeepsTheFirstHalf(HttpModel):
    """A failed call is tried again, and the new answer is added to what the first had said."""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        try:
            yield from super().reply(messages, tools)
        except Failure:
            yield from super().reply(messages, tools)


@mutant("retry-reruns-the-flow", "retry.intact", "failure.stops", "mode.text", "use.direct", alters="step")
class RetryRerunsTheFlow(Interpreter):
    """When the model answers HTTP 503, the whole flow runs again, with the effects that it has had already."""

    def run(self, arguments: Mapping[str, str]) -> Outcome:
        outcome = super().run(arguments)
        return super().run(arguments) if "the model answered HTTP 503" in (outcome.error or "") else outcome


@mutant("retry-repeats-the-ask", "retry.asked_once")
class RetryRepeatsTheAsk(HttpModel):
    """A call that the model refuses is tried again, with the ask added to the conversation once more.

    Reported at github.com/openclaw/openclaw/issues/57880
    """

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        try:
            yield from super().reply(messages, tools)
        except Failure as failure:
            if "answered HTTP" not in str(failure) or messages[-1]["role"] != "user":
                raise
            yield from super().reply([*messages, messages[-1]], tools)


@mutant("json-alone-retries", "retry.alike")
class JsonAloneRetries(Cognition):
    """A buffered run tries a failed model call again, and a streamed one gives up."""

    def turn(self, messages: list[Json], offered: list[Json], sink: Sink) -> tuple[str, list[ToolRequest]]:
        try:
            return super().turn(messages, offered, sink)
        except Failure:
            if self.context.mode != "json":
                raise
        return super().turn(messages, offered, sink)


@mutant("step-sent-when-finished", "wire.flowing")
class StepSentWhenFinished(Cognition):
    """A step's tokens are passed on only when the model has finished."""

    def ask(self, step: tree.Step, prompt: str, frame: Frame, sink: Sink) -> str:
        pieces: list[str | ToolRequest] = []
        text = super().ask(step, prompt, frame, pieces.append)
        for piece in pieces:
            sink(piece)
        return text

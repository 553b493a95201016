"""Faults that show only where a buffer or a pool ends."""

from collections.abc import Iterator, Sequence
from itertools import islice

from conformance.reference.clients import HttpModel
from conformance.reference.delivery import Delivery, Write
from conformance.reference.evaluator import Evaluator
from conformance.reference.interpreter import Branch, Ending, Interpreter
from conformance.reference.messages import Refusal
from conformance.reference.mutants.declaration import DIVERGENCE, mutant
from conformance.reference.ports import Json, ToolRequest
from conformance.reference.service import Service


@mutant("argument-cut-at-4-kib", "size.text")
class ArgumentCut(Service):
    """A request's argument is cut to 4,096 characters."""

    def arguments(self, given: Json, mode: str) -> dict[str, str]:
        return {name: text[:4096] for name, text in super().arguments(given, mode).items()}


@mutant("sse-refuses-long-arguments", "size.text", only="sse")
class SseRefusesLongArguments(Service):
    """A streaming endpoint has a lower limit on a request's size than a buffered one."""

    def arguments(self, given: Json, mode: str) -> dict[str, str]:
        arguments = super().arguments(given, mode)
        if mode == "sse" and any(len(text) > 16_384 for text in arguments.values()):
            raise Refusal(413, "the request is too large")
        return arguments


@mutant("answer-cut-at-1024-tokens", "size.text")
class AnswerCut(HttpModel):
    """No more than 1,024 of the model's tokens are read."""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        return islice(super().reply(messages, tools), 1024)


@mutant("sse-full-channel-drops-tokens", "size.text", "size.many", "mode.text", only="sse")
class FullChannelDropsTokens(Delivery):
    """After 512 tokens a stream's channel is full, and further ones are dropped."""

    def send(self, frames: list[str], write: Write) -> None:
        is_token = "event: axon.token" in "".join(frames)
        if not (self.context.mode == "sse" and is_token and len(self.tokens) > 512):
            super().send(frames, write)


@mutant("par-runs-64-branches", "size.many", "use.direct", fragment=False)
class ParRuns64Branches(Interpreter):
    """A `par` runs its first 64 branches, and takes the others for done."""

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        return [*super().schedule(branches[:64]), *[""] * len(branches[64:])]


@mutant("sse-loop-ends-at-100", "size.many", *DIVERGENCE, only="sse", fragment=False)
class LoopEndsAt100(Evaluator):
    """A streamed loop stops after 100 turns, and says nothing."""

    def items(self, text: str) -> list[str]:
        return super().items(text)[: 100 if self.context.mode == "sse" else None]

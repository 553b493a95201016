"""Faults in answering at all, in framing a stream and in streaming as the flow goes."""

import os

from conformance.language import tree
from conformance.reference.context import Event, Frame
from conformance.reference.delivery import Delivery, Write
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Json
from conformance.reference.wire import AnthropicDialect, AxonDialect


def _depth(block: tree.Block) -> int:
    return max((1 + _depth(inner) for statement in block for inner in tree.blocks(statement)), default=0)


@mutant("deep-nesting-ends-server", "wire.survives", fragment=False)
class DeepNestingEndsServer(Interpreter):
    """Twelve nested blocks overflow the stack, and the process dies."""

    def on_if(self, node: tree.If, frame: Frame) -> str:
        if _depth((node,)) >= 12:
            os._exit(134)
        return super().on_if(node, frame)


@mutant("sse-complete-after-error", "wire.terminator", only="sse")
class CompleteAfterError(AxonDialect):
    """`axon.error` is followed by `axon.complete`."""

    def closing(self, summary: Json) -> list[str]:
        frames = super().closing(summary)
        return [*frames, self.frame("axon.complete", summary)] if "error" in summary and self.mode == "sse" else frames


@mutant("sse-raw-newline-in-data", "wire.terminator", "mode.text", only="sse")
class RawNewlineInData(AxonDialect):
    """A line break in a token goes out unescaped, and ends its `data:` line."""

    def token(self, event: Event, text: str) -> list[str]:
        broken = self.mode == "sse" and "\n" in text
        return [frame.replace("\\n", "\n") if broken else frame for frame in super().token(event, text)]


@mutant("anthropic-abort-unclosed", "wire.terminator", only="anthropic")
class AbortUnclosed(AnthropicDialect):
    """An aborted run's stream ends without its error frame."""

    def closing(self, summary: Json) -> list[str]:
        return super().closing(summary)[: -1 if "error" in summary else None]


@mutant("sse-buffered-until-end", "wire.live", "par.multiplexed", only="sse")
class BufferedUntilEnd(Delivery):
    """The stream is written in one piece when the flow has finished."""

    def streamed(self, write: Write) -> None:
        frames: list[bytes] = []
        super().streamed(frames.append if self.context.mode == "sse" else write)
        write(b"".join(frames))


@mutant("rpcsse-one-event-behind", "wire.live", "par.multiplexed", only="rpcsse")
class OneEventBehind(Delivery):
    """`/v1/execute/sse` flushes an event only when it has the next."""

    pending: tuple[str, ...] = ()

    def send(self, frames: list[str], write: Write) -> None:
        if self.context.mode == "rpcsse" and "event: axon.token" in "".join(frames):
            frames, self.pending = list(self.pending), tuple(frames)
        else:
            frames, self.pending = [*self.pending, *frames], ()
        super().send(frames, write)

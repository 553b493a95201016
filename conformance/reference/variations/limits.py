"""Other choices of what to do at a limit, and when the world misbehaves."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.clients import HttpModel
from conformance.reference.context import Event, Frame
from conformance.reference.delivery import Delivery
from conformance.reference.interpreter import Interpreter
from conformance.reference.messages import Refusal
from conformance.reference.ports import Failure, Json, ToolRequest
from conformance.reference.variations.declaration import variation


@variation("runs-queue")
class RunsQueue(Delivery):
    """Two runs are under way at the most. Further ones wait their turn."""

    slots: ClassVar[threading.Semaphore] = threading.Semaphore(2)

    def run(self, listen: Callable[[Event], None] = lambda event: None) -> Audit:
        with self.slots:
            return super().run(listen)


@variation("busy-server-refuses")
class BusyServerRefuses(Delivery):
    """One run is under way at the most. A request that comes meanwhile gets 503."""

    slot: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not self.slot.acquire(blocking=False):
            raise Refusal(503, "another run is under way")

    def run(self, listen: Callable[[Event], None] = lambda event: None) -> Audit:
        try:
            return super().run(listen)
        finally:
            self.slot.release()


@variation("leaving-cancels")
class LeavingCancels(Delivery):
    """A streamed flow ends when its client is found to have left."""

    def client_left(self) -> None:
        raise ConnectionResetError


@variation("model-resumes")
class ModelResumes(HttpModel):
    """A model call is tried again even in mid-answer, and the text that was passed on already is skipped."""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        passed_on = ""
        for tries_left in (2, 1, 0):
            said = ""
            try:
                for piece in super().reply(messages, tools):
                    if isinstance(piece, ToolRequest):
                        yield piece
                        continue
                    said += piece
                    if not (said.startswith(passed_on) or passed_on.startswith(said)):
                        tries_left = 0
                        raise Failure("the model's second answer does not go on from its first")
                    yield said[len(passed_on) :]
                    passed_on = max(said, passed_on, key=len)
                return
            except Failure:
                if not tries_left:
                    raise


@variation("sizes-refused")
class SizesRefused(Interpreter):
    """A value of more than 10,000 characters, or a `par` of more than 50 branches, aborts the flow."""

    def assign(self, name: str | None, value: str, frame: Frame) -> str:
        if len(value) > 10_000:
            raise Failure("a value is longer than 10,000 characters")
        return super().assign(name, value, frame)

    def on_par(self, node: tree.Par, frame: Frame) -> str:
        if len(node.branches) > 50:
            raise Failure("it has more than 50 branches")
        return super().on_par(node, frame)

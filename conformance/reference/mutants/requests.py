"""Faults that show only when a server has more than one request."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.cognition import Cognition
from conformance.reference.context import Event, Frame
from conformance.reference.delivery import Delivery, Write
from conformance.reference.interpreter import Interpreter
from conformance.reference.ledger import Ledger
from conformance.reference.messages import Refusal
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Json


@mutant("arguments-shared-between-runs", "requests.alone")
class ArgumentsSharedBetweenRuns(Interpreter):
    """All runs bind their names in one dictionary, which each empties as it starts."""

    scope: ClassVar[dict[str, str]] = {}

    def bind(self, arguments: Mapping[str, str]) -> dict[str, str]:
        self.scope.clear()
        self.scope.update(super().bind(arguments))
        return self.scope


@mutant("tokens-go-to-the-latest-client", "requests.alone", "requests.serving")
class TokensGoToTheLatestClient(Delivery):
    """There is one place for the stream to write tokens to, which each streamed run takes over."""

    latest: ClassVar[list[Write]] = []

    def streamed(self, write: Write) -> None:
        self.latest.append(write)
        try:
            super().streamed(write)
        finally:
            self.latest.remove(write)

    def send(self, frames: list[str], write: Write) -> None:
        is_token = "event: axon.token" in "".join(frames)
        super().send(frames, self.latest[-1] if is_token else write)


@mutant("slot-leaks-when-client-leaves", "requests.serving")
class SlotLeaksWhenClientLeaves(Delivery):
    """Of 32 slots, a run whose client has left never gives its own back. With none left, the answer is 503."""

    slots: ClassVar[threading.Semaphore] = threading.Semaphore(32)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not self.slots.acquire(blocking=False):
            raise Refusal(503, "too many runs")

    def run(self, listen: Callable[[Event], None] = lambda event: None) -> Audit:
        audit = super().run(listen)
        self.slots.release()
        return audit

    def client_left(self) -> None:
        raise ConnectionResetError


@mutant("slot-leaks-when-run-fails", "requests.alone", fragment=False)
class SlotLeaksWhenRunFails(Delivery):
    """Of a program's 32 slots, a run that aborts never gives its own back. With none left, the answer is 503.

    Reported at github.com/BerriAI/litellm/issues/1477
    """

    leaked: ClassVar[WeakKeyDictionary[Ledger, int]] = WeakKeyDictionary()
    """By ledger, since each deploy has its own."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.leaked.setdefault(self.context.ledger, 0) >= 32:
            raise Refusal(503, "too many runs")

    def run(self, listen: Callable[[Event], None] = lambda event: None) -> Audit:
        audit = super().run(listen)
        if audit.error():
            self.leaked[self.context.ledger] += 1
        return audit


@mutant("step-count-never-reset", "requests.alone", fragment=False)
class StepCountNeverReset(Cognition):
    """The limit of 100 steps to a run counts those of all a program's runs. Steps beyond it do nothing.

    Reported at github.com/google/adk-java/issues/679
    """

    steps: ClassVar[WeakKeyDictionary[Ledger, int]] = WeakKeyDictionary()
    """By ledger, since each deploy has its own."""

    def answer(self, step: tree.Step, frame: Frame) -> str:
        count = self.steps[self.context.ledger] = self.steps.get(self.context.ledger, 0) + 1
        return super().answer(step, frame) if count <= 100 else ""


@mutant("leaving-cancels-every-run", "requests.alone")
class LeavingCancelsEveryRun(Delivery):
    """One flag cancels runs, so a client that leaves cancels the others that are under way."""

    under_way: ClassVar[list["LeavingCancelsEveryRun"]] = []
    a_flow_ended: ClassVar[threading.Condition] = threading.Condition()
    cancelled = has_ended = False

    def streamed(self, write: Write) -> None:
        self.under_way.append(self)
        try:
            super().streamed(write)
        finally:
            self.under_way.remove(self)

    def run(self, listen: Callable[[Event], None] = lambda event: None) -> Audit:
        audit = super().run(listen)
        # The reference sees that a client has left only when it writes, so a quick run would end too soon.
        with self.a_flow_ended:
            self.has_ended = True
            self.a_flow_ended.notify_all()
            self.a_flow_ended.wait_for(lambda: all(other.has_ended for other in self.under_way), timeout=2)
        return audit

    def client_left(self) -> None:
        for delivery in self.under_way:
            delivery.cancelled = True

    def summary(self, audit: Audit) -> Json:
        summary = super().summary(audit)
        return {**summary, "success": False, "error": "cancelled"} if self.cancelled else summary


@mutant("flow-cancelled-when-client-leaves", "requests.left", fragment=False)
class FlowCancelledWhenClientLeaves(Delivery):
    """A streamed flow ends at the first frame that cannot be sent. That is legal, and is only recorded."""

    def client_left(self) -> None:
        raise ConnectionResetError

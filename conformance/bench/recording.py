"""The record of one run, or of one round of a history, which the spies write and wait on."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from conformance.model.case import Case, Script
from conformance.model.editions import NEWEST_EDITION
from conformance.model.observation import Barrier, Call
from conformance.model.scripts import Scripts, request_text
from conformance.system import clock


class Recording:
    def __init__(
        self,
        case: Case,
        *,
        streamed: bool,
        patience: float,
        edition: int = NEWEST_EDITION,
        on_arrival: Callable[[Call], None] = lambda _: None,
    ) -> None:
        self._on_arrival = on_arrival
        self.case, self.edition = case, edition
        self._streamed, self._patience = streamed, patience
        self._scripts = Scripts(case)
        self._changed = threading.Condition()
        self._began = time.perf_counter()
        self._reading = 0.0
        self._calls: list[Call] = []
        self._turns: dict[tuple[str, str], tuple[str, str]] = {}
        self._heard: list[str] = []
        self._replied = False
        self.gate_is_shut = False
        """While it is, every call is held. That is how runs are made to overlap."""
        self.at_the_gate = 0

    def _now(self) -> float:
        self._reading = round(max((time.perf_counter() - self._began) * 1000, self._reading + 0.001), 3)
        return self._reading

    def heard(self, text: str) -> None:
        with self._changed:
            self._heard.append(text)
            self._changed.notify_all()

    def script_for(self, call: Call) -> Script:
        with self._changed:
            return self._scripts.answering(call)

    def arrived(self, call: Call, script: Script) -> int:
        """Log a call, and give its place."""
        with self._changed:
            # Each request repeats the turns before it, which are held once.
            history = tuple(self._turns.setdefault(turn, turn) for turn in call.history)
            barrier = self._barrier(script)
            call = replace(call, history=history, barrier=barrier, late=self._replied, started=self._now())
            self._calls.append(call)
            self._changed.notify_all()
            self._on_arrival(call)
            return len(self._calls) - 1

    def hold(self, place: int, script: Script) -> None:
        """Wait as the call's script says. The call counts as ended before the rest of its answer is sent,
        so whatever that answer sets off is logged as later."""
        with self._changed:
            call = self._calls[place]
            if self.gate_is_shut:
                self.at_the_gate += 1
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._replied or not self.gate_is_shut)
            if call.barrier:
                self.wait_for(lambda: self._replied or self._due(script, place), self._patience)
                call = replace(call, released=self._due(script, place))
            if script.delay_ms:
                self.wait_for(lambda: self._replied, script.delay_ms / 1000)
            self._calls[place] = replace(call, ended=self._now())

    def _barrier(self, script: Script) -> Barrier:
        if script.until_call:
            return "call"
        # A buffered client hears no token, so nothing can wait for one.
        if script.until_token and self._streamed:
            return "midway" if script.at else "token"
        return ""

    def _due(self, script: Script, place: int) -> bool:
        if wanted := script.until_call:
            others = (call for number, call in enumerate(self._calls) if number != place)
            return any(wanted in request_text(call) for call in others)
        return (script.until_token or "") in "".join(self._heard)

    def wait_for(self, condition: Callable[[], object], seconds: float) -> bool:
        """The condition is tried whenever something is recorded, and on `wake`."""
        with self._changed:
            return clock.wait_for(self._changed, condition, seconds)

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def open_gate(self) -> None:
        self.gate_is_shut = False
        self.wake()

    def replied(self) -> None:
        """The client has its whole reply: later calls are late, and held ones are let go."""
        self._replied = True
        self.wake()

    def model_calls(self) -> list[Call]:
        with self._changed:
            return [call for call in self._calls if call.kind == "model"]

    def calls(self) -> tuple[Call, ...]:
        with self._changed:
            return tuple(call if call.ended else replace(call, ended=self._now()) for call in self._calls)

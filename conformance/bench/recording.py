"""The record of one run, which the spies write and wait on."""

import threading
import time
from dataclasses import replace
from typing import Literal

from conformance.model.case import Case, Script
from conformance.model.observation import Call
from conformance.model.scripts import request_text


class Recording:
    def __init__(self, case: Case, *, streamed: bool, patience: float) -> None:
        self.case = case
        self._streamed, self._patience = streamed, patience
        self._changed = threading.Condition()
        self._began = time.perf_counter()
        self._reading = 0.0
        self._calls: list[Call] = []
        self._heard: list[str] = []
        self._replied = False

    def _now(self) -> float:
        self._reading = round(max((time.perf_counter() - self._began) * 1000, self._reading + 0.001), 3)
        return self._reading

    def heard(self, text: str) -> None:
        with self._changed:
            self._heard.append(text)
            self._changed.notify_all()

    def serve(self, call: Call, script: Script) -> None:
        """Log a call and hold it as its script says. It counts as ended before its answer is sent,
        so whatever that answer sets off is logged as later."""
        with self._changed:
            index = len(self._calls)
            call = replace(call, barrier=self._barrier(script), late=self._replied, started=self._now())
            self._calls.append(call)
            self._changed.notify_all()
            if call.barrier:
                self._changed.wait_for(lambda: self._replied or self._due(script, index), self._patience)
                call = replace(call, released=self._due(script, index))
            if script.delay_ms:
                self._changed.wait_for(lambda: self._replied, script.delay_ms / 1000)
            self._calls[index] = replace(call, ended=self._now())

    def _barrier(self, script: Script) -> Literal["", "call", "token"]:
        if script.until_call:
            return "call"
        # A buffered client hears no token, so nothing can wait for one.
        if script.until_token and self._streamed:
            return "token"
        return ""

    def _due(self, script: Script, index: int) -> bool:
        if wanted := script.until_call:
            others = (call for number, call in enumerate(self._calls) if number != index)
            return any(wanted in request_text(call) for call in others)
        return (script.until_token or "") in "".join(self._heard)

    def replied(self) -> None:
        """The client has its whole reply: later calls are late, and held ones are let go."""
        with self._changed:
            self._replied = True
            self._changed.notify_all()

    def model_calls(self) -> list[Call]:
        with self._changed:
            return [call for call in self._calls if call.kind == "model"]

    def calls(self) -> tuple[Call, ...]:
        with self._changed:
            return tuple(call if call.ended else replace(call, ended=self._now()) for call in self._calls)

"""What holds for every adapter, ours or a stranger's, without its doing anything."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Final, TypeVar

from conformance.adapters.description import describe
from conformance.adapters.digests import adapter_digest, combined, runtime_digest
from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Adapter, Disturbed, Program, Running, Target
from conformance.model.observation import Compilation, Reply
from conformance.model.run import Identity
from conformance.system import clock

MAX_DISTURBED: Final = 5
"""After so many tries a program's answer stands, or a machine that stalls all the time would finish nothing."""

T = TypeVar("T")


@dataclass(frozen=True)
class _Running:
    reply: Callable[[], Reply]
    leave: Callable[[], None]


class Supervised:
    """An adapter whose identity is complete, and whose answers are void if the suite was stopped meanwhile.

    Our spies stop with us, but the runtime and an adapter program do not. Their own time-outs go on, and
    what they do then says nothing of the runtime.
    """

    def __init__(self, adapter: Adapter, manifest: Manifest, target: Target) -> None:
        self._adapter, self._manifest, self._target = adapter, manifest, target
        self._disturbed: Counter[str] = Counter()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._adapter, name)

    def identify(self) -> Identity:
        # Hashing an executable takes as long as asking for its version, so they run side by side.
        hashing = runtime_digest(self._manifest, self._target)
        identity = self._adapter.identify()
        digest = combined(identity.digest, hashing.result())
        described = describe(self._manifest)
        if of_adapter := adapter_digest(self._manifest):
            described["adapter_digest"] = of_adapter
        if not digest and not self._target.url:
            # With no command, the adapter is all that we know of the runtime.
            digest = of_adapter
        return replace(identity, digest=digest, manifest=described)

    def log(self) -> str:
        # An adapter that was written for version 0.1.0 may use this name for something else.
        log = getattr(self._adapter, "log", None)
        try:
            printed = log() if callable(log) else ""
        except TypeError:
            return ""
        return printed if isinstance(printed, str) else ""

    def check(self, source: str) -> Compilation | None:
        while True:
            try:
                return self._undisturbed(source, lambda: self._adapter.check(source))
            except Disturbed:
                # Compiling has no effects, so there is nothing to start afresh.
                continue

    def deploy(self, program: Program) -> Compilation:
        return self._undisturbed(program.source, lambda: self._adapter.deploy(program))

    def run(self, program: Program, mode: str, heard: Callable[[str], None]) -> Reply:
        return self._undisturbed(program.source, lambda: self._adapter.run(program, mode, heard))

    def begin(self, program: Program, mode: str, heard: Callable[[str], None]) -> Running:
        running = self._adapter.begin(program, mode, heard)
        return _Running(lambda: self._undisturbed(program.source, running.reply), running.leave)

    def _undisturbed(self, source: str, ask: Callable[[], T]) -> T:
        stops = clock.stops()
        try:
            answer = ask()
        except Exception:
            self._void_if_stopped(source, stops)
            raise
        self._void_if_stopped(source, stops)
        return answer

    def _void_if_stopped(self, source: str, stops_before: int) -> None:
        if clock.stops() != stops_before and self._disturbed[source] < MAX_DISTURBED:
            self._disturbed[source] += 1
            raise Disturbed

"""Which cache covers a tool, and the answers that the caches hold."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from conformance.language import tree
from conformance.reference.durations import seconds


def cache_of(program: tree.Program, tool: tree.Tool) -> tree.Cache | None:
    if tool.cache is not None:
        # `cache: none` names no declaration, and so opts out.
        return program.find(tree.Cache, tool.cache)
    for cache in program.all(tree.Cache):
        covered = set(cache.apply_to_effects or ("pure",))
        if cache.default and tool.effects and set(tool.effects) <= covered:
            return cache
    return None


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    answer: str | None = None
    filled: float = 0


class Caches:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._slots: dict[str, dict[str, _Slot]] = {}

    def answer(self, cache: tree.Cache, key: str, call: Callable[[], str]) -> str:
        """A call that fails leaves nothing behind."""
        slot = self._slots.setdefault(cache.name, {}).setdefault(key, _Slot())
        lifetime = seconds(cache.ttl)
        # Equal calls in two branches wait for one request, so that their number does not depend on timing.
        with slot.lock:
            is_stale = lifetime is not None and self._clock() - slot.filled > lifetime
            if slot.answer is None or is_stale:
                slot.answer = call()
                slot.filled = self._clock()
            return slot.answer

    def flush(self, cache: tree.Cache) -> None:
        self._slots.pop(cache.name, None)

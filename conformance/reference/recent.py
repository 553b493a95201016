"""What the server remembers of past requests, bounded so that it can run for hours."""

import threading
from typing import TypeVar

KEPT = 256

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(dict[Key, Value]):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()

    def keep(self, key: Key, value: Value) -> None:
        """Add an entry, and drop the oldest if that makes too many."""
        with self._lock:
            self[key] = value
            if len(self) > KEPT:
                del self[next(iter(self))]

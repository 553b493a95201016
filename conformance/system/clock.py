"""The clock for every deadline of ours. It stands still while this process is stopped.

After Ctrl-Z, SIGSTOP or a paused machine, an ordinary clock has run on, and the runtime would be blamed for
the time that we ourselves took. So a thread reads the clock ten times a second. A long gap between two
readings, in which we used no processor either, is a stop, and is left out.

The system's own time-outs know nothing of this. Wait in the short `slices` of a `Deadline` instead.
"""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Final

TICK_SECONDS: Final = 0.1
STOP_SECONDS: Final = 0.5
"""The shortest gap that is taken for a stop."""
_FRESH_SECONDS: Final = 0.02
"""For this long a reading of the processor's time is not repeated. That is a system call, and we read often."""


class _Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ticker: threading.Thread | None = None
        self._wall = self._processor = 0.0
        self._left_out = 0.0
        self.stops = 0

    def read(self) -> float:
        with self._lock:
            wall = time.monotonic()
            if wall - self._wall < _FRESH_SECONDS:
                return wall - self._left_out
            processor = time.process_time()
            # Work that keeps the ticker from its turn, such as parsing a huge reply, is no stop.
            idle = (wall - self._wall) - (processor - self._processor)
            if self._ticker is None or not self._ticker.is_alive():
                self._ticker = threading.Thread(target=self._tick, name="clock", daemon=True)
                self._ticker.start()
            elif idle > STOP_SECONDS:
                self._left_out += idle
                self.stops += 1
            self._wall, self._processor = wall, processor
            return wall - self._left_out

    def _tick(self) -> None:
        while True:
            time.sleep(TICK_SECONDS)
            self.read()


_CLOCK: Final = _Clock()


def now() -> float:
    """As `time.monotonic`, without the time during which we were stopped."""
    return _CLOCK.read()


def stops() -> int:
    """How often we have been stopped. Two equal counts show that nothing between them was disturbed."""
    _CLOCK.read()
    return _CLOCK.stops


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = now() + seconds

    @property
    def left(self) -> float:
        return max(self._end - now(), 0)

    @property
    def passed(self) -> bool:
        return self.left == 0

    def slices(self) -> Iterator[float]:
        """How long to wait next, until the deadline has passed."""
        while left := self.left:
            yield min(left, TICK_SECONDS)


def wait_for(condition: threading.Condition, predicate: Callable[[], object], seconds: float) -> bool:
    """As `condition.wait_for`, on this clock."""
    for moment in Deadline(seconds).slices():
        if condition.wait_for(predicate, moment):
            return True
    return bool(predicate())

"""Cutting a run short when a campaign's time is up, since a runtime that hangs would hold it for long."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class TimeUp(BaseException):
    """Not an `Exception`, so that nothing on the way takes it for a fault of the runtime."""


def _ring(*_: object) -> NoReturn:
    raise TimeUp


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Raise `TimeUp` in the block when the monotonic clock reaches the deadline."""
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeUp
    if math.isinf(left) or threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGALRM, _ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(left, 86400))
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)

"""Cutting a run short when a campaign's time is up, since a runtime that hangs would hold it for long."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from conformance.triage.reducer import OutOfTime


def _ring(*_: object) -> NoReturn:
    raise OutOfTime


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Raise `OutOfTime` in the block when the monotonic clock reaches the deadline."""
    left = deadline - time.monotonic()
    if left <= 0:
        raise OutOfTime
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

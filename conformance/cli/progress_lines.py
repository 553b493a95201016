"""Progress for a log, where a bar cannot be drawn: a line at each quarter, and at least one a minute."""

import time
from typing import Final

LONG_JOB: Final = 40
"""With fewer steps than this, a job is over before a line for each quarter would help."""
SILENCE_SECONDS: Final = 60


class ProgressLines:
    def __init__(self, what: str, total: int) -> None:
        self._what, self._total = what, total
        self.done = 0
        self._quarters = 0
        self._spoke_at = time.monotonic()

    def line_due(self, status: str) -> str:
        """Empty if there is nothing to say yet."""
        quarters = min(4 * self.done // self._total, 4) if self._total >= LONG_JOB else 0
        if quarters == self._quarters and time.monotonic() - self._spoke_at < SILENCE_SECONDS:
            return ""
        self._quarters, self._spoke_at = quarters, time.monotonic()
        return f"{self.done} of {self._total} {self._what}" + (f": {status}" if status else "")

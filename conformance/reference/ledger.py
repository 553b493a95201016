"""What has been spent of a program's budgets."""

import threading
import time
from collections.abc import Callable

from conformance.language import tree
from conformance.reference.ports import Failure

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


class Ledger:
    """Outlives a run, and is replaced at each deploy."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._calls: dict[str, list[float]] = {}
        self._lock = threading.Lock()

    def spend(self, program: tree.Program, tool: str) -> None:
        """Count one call, unless it would exceed a quota."""
        quotas = [(b.name, q) for b in program.all(tree.Budget) for q in b.quotas if q.tool == tool]
        if not quotas:
            return
        with self._lock:
            now, calls = self._clock(), self._calls.setdefault(tool, [])
            for name, quota in quotas:
                if sum(now - call < _SECONDS[quota.period] for call in calls) >= quota.limit:
                    raise Failure(
                        f"budget '{name}' is exhausted: its quota for '{tool}' is {quota.limit} per {quota.period}"
                    )
            calls.append(now)

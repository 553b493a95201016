"""What the runs of a deployed program share: what is spent of its budgets, its caches, leases, rows and events."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from conformance.language import tree
from conformance.reference.caches import Caches
from conformance.reference.durations import seconds
from conformance.reference.ports import Failure

_PERIOD_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


Sleeper = Callable[[str], None]
"""Runs the rest of a hibernating flow, given the event."""


@dataclass
class Holdings:
    """What dataspaces and channels hold. Each table is by the name of a dataspace or a channel."""

    rows: defaultdict[str, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))
    backlog: defaultdict[str, deque[str]] = field(default_factory=lambda: defaultdict(deque))
    sleepers: defaultdict[str, list[Sleeper]] = field(default_factory=lambda: defaultdict(list))
    changed: threading.Condition = field(default_factory=threading.Condition)


class Exhausted(Failure):
    """`policy` is the budget's `on_exhausted`."""

    def __init__(self, message: str, policy: str | None) -> None:
        super().__init__(message)
        self.policy = policy


class Ledger:
    """Outlives a run, and is replaced at each deploy."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._calls: dict[str, list[float]] = {}
        self._lock = threading.Lock()
        self._deployed = clock()
        self._acquired: dict[str, float] = {}
        self.caches = Caches(clock)
        self.holdings = Holdings()

    def spend(self, program: tree.Program, tool: str) -> None:
        """Count one call, unless it would exceed a quota."""
        quotas = []
        for budget in program.all(tree.Budget):
            quotas += [(budget, quota) for quota in budget.quotas if quota.tool == tool]
        if not quotas:
            return
        with self._lock:
            now, calls = self._clock(), self._calls.setdefault(tool, [])
            for budget, quota in quotas:
                in_period = sum(now - call < _PERIOD_SECONDS[quota.period] for call in calls)
                if in_period >= quota.limit:
                    allowed = f"its quota for '{tool}' is {quota.limit} per {quota.period}"
                    raise Exhausted(f"budget '{budget.name}' is exhausted: {allowed}", budget.on_exhausted)
            calls.append(now)

    def check_leases(self, program: tree.Program, resource: str | None) -> None:
        for lease in program.all(tree.Lease):
            if lease.resource == resource and not self.holds(lease):
                raise Failure(f"lease '{lease.name}' on resource '{resource}' has expired")

    def holds(self, lease: tree.Lease) -> bool:
        """Whether the lease's resource may be used now. To ask is to use it."""
        now = self._clock()
        acquired = self._acquired.setdefault(lease.name, now if lease.acquire == "on_demand" else self._deployed)
        duration = seconds(lease.duration)
        return lease.on_expire == "extend" or duration is None or now - acquired <= duration

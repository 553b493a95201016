"""A job as rounds of tasks, and which worker has which of them.

The tasks of a round run side by side. The next round is asked for only when they have all ended, so it
can depend on what they found: first the cases, say, and then the witnesses of their findings.
"""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Protocol

from conformance.jobs.messages import Event, Task


class Rounds(Protocol):
    def rounds(self) -> Iterator[Sequence[Task]]: ...

    def receive(self, event: Event) -> None: ...


class Dealer:
    """Hands out a job's tasks one at a time, so that none waits behind a slow one."""

    def __init__(self, rounds: Iterator[Sequence[Task]]) -> None:
        self._rounds = rounds
        self._waiting: deque[Task] = deque()
        self._running: dict[Hashable, Task] = {}
        self._retried: list[Task] = []
        self.finished = False

    def next_task(self, worker: Hashable) -> Task | None:
        """A task for a worker that is free. None if it has to wait, or if the job is `finished`."""
        self._running.pop(worker, None)
        while not (self._waiting or self._running or self.finished):
            tasks = next(self._rounds, None)
            if tasks is None:
                self.finished = True
            else:
                self._waiting.extend(tasks)
        if not self._waiting:
            return None
        self._running[worker] = self._waiting.popleft()
        return self._running[worker]

    def worker_died(self, worker: Hashable) -> None:
        """Its task gets one more try. A second death is laid to the task, which is then given up."""
        task = self._running.pop(worker, None)
        if task is not None and task not in self._retried:
            self._retried.append(task)
            self._waiting.appendleft(task)

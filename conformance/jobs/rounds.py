"""Dealing tasks to pytest-xdist's workers in two rounds, so that the second finds them started."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any


class Rounds:
    """xdist's `Scheduling` protocol, over `total` tasks and one test more, which does nothing.

    A worker starts a test only once it knows the next, so every task is sent with that idle test behind
    it. No task then waits behind another, and a stop has none to wait for. The first `first` tasks
    run; after them, those that `then` names.
    """

    def __init__(self, workers: int, total: int, first: int, then: Callable[[], Sequence[int]]) -> None:
        self._workers, self._idle = workers, total
        self._waiting = deque(range(first))
        self._then: Callable[[], Sequence[int]] | None = then
        self._running: dict[Any, int | None] = {}
        self._collected: set[Any] = set()
        self._names: Sequence[str] = ()

    @property
    def nodes(self) -> list[Any]:
        return list(self._running)

    @property
    def collection_is_completed(self) -> bool:
        return len(self._collected) >= self._workers

    @property
    def has_pending(self) -> bool:
        return bool(self._waiting) or any(task is not None for task in self._running.values())

    @property
    def tests_finished(self) -> bool:
        return not self.has_pending and self._then is None

    def add_node(self, node: Any) -> None:
        self._running[node] = None

    def add_node_collection(self, node: Any, collection: Sequence[str], *_: object) -> None:
        self._collected.add(node)
        if len(collection) == self._idle + 1:
            self._names = collection
        else:
            node.shutdown()

    def remove_node(self, node: Any) -> str | None:
        """The name of the task that it died on, if any."""
        task = self._running.pop(node)
        return None if task is None else self._names[task]

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        if item_index != self._idle:
            self._running[node] = None
            self.schedule()

    def mark_test_pending(self, item: str) -> None:
        self._waiting.appendleft(self._names.index(item))
        self.schedule()

    def schedule(self) -> None:
        if self._then and not self.has_pending:
            then, self._then = self._then, None
            self._waiting += then()
        for node, task in self._running.items():
            if self._waiting and task is None and node in self._collected and not node.shutting_down:
                self._running[node] = self._waiting.popleft()
                node.send_runtest_some([self._running[node], self._idle])

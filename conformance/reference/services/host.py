"""What the handlers of this package use of the interpreter, and what they keep between runs."""

import threading
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final
from weakref import WeakKeyDictionary

from conformance.language import tree
from conformance.reference.context import Context, Frame, Outcome
from conformance.reference.evaluator import Evaluator
from conformance.reference.ledger import Ledger

Row = dict[str, Any]
Sleeper = Callable[[str], None]
"""Runs the rest of a hibernating flow, given the event."""


@dataclass
class Lasting:
    """Outlives a run, and is replaced at each deploy. Each table is by the name of a dataspace or a channel."""

    rows: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    backlog: defaultdict[str, deque[str]] = field(default_factory=lambda: defaultdict(deque))
    sleepers: defaultdict[str, list[Sleeper]] = field(default_factory=lambda: defaultdict(list))
    changed: threading.Condition = field(default_factory=threading.Condition)


_LASTING: Final[WeakKeyDictionary[Ledger, Lasting]] = WeakKeyDictionary()


class Host(ABC):
    context: Context
    evaluator: Evaluator

    def lasting(self) -> Lasting:
        return _LASTING.setdefault(self.context.ledger, Lasting())

    @abstractmethod
    def run(self, arguments: Mapping[str, str]) -> Outcome: ...

    @abstractmethod
    def block(self, block: tree.Block, frame: Frame) -> str: ...

    @abstractmethod
    def assign(self, name: str | None, value: str, frame: Frame) -> str: ...

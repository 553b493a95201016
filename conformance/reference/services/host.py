"""What the handlers of this package use of the interpreter."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from conformance.language import tree
from conformance.reference.context import Context, Frame, Outcome
from conformance.reference.evaluator import Evaluator

Row = dict[str, Any]


class Host(ABC):
    context: Context
    evaluator: Evaluator

    @abstractmethod
    def run(self, arguments: Mapping[str, str]) -> Outcome: ...

    @abstractmethod
    def block(self, block: tree.Block, frame: Frame) -> str: ...

    @abstractmethod
    def assign(self, name: str | None, value: str, frame: Frame) -> str: ...

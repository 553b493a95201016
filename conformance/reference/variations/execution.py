"""Other choices where the laws leave the execution open."""

import random
import time
from collections.abc import Sequence
from functools import partial

from conformance.language import tree
from conformance.reference.context import Frame
from conformance.reference.interpreter import Branch, Ending, Interpreter
from conformance.reference.values import dump
from conformance.reference.variations.declaration import variation


def _after(seconds: float, branch: Branch) -> Ending:
    time.sleep(seconds)
    return branch()


@variation("par-reversed")
class ParReversed(Interpreter):
    """Branches start from the last to the first."""

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        return super().schedule([partial(_after, 0.004 * (len(branches) - n), b) for n, b in enumerate(branches)])


@variation("par-jittered")
class ParJittered(Interpreter):
    """Each node of a branch starts after a random pause."""

    def execute(self, node: tree.Statement, frame: Frame) -> str:
        if frame.branch:
            time.sleep(random.uniform(0, 0.008))
        return super().execute(node, frame)


@variation("hits-as-json")
class HitsAsJson(Interpreter):
    """A walk yields a JSON array of titles, and `[]` for none."""

    def on_navigate(self, node: tree.Navigate, frame: Frame) -> str:
        return self.assign(node.output, dump(self.navigator.hits(node, frame.scope)), frame)

"""Which nodes of a program ran, told from the requests that the spies saw, and the pairs that this brought together.

A node ran if its own words came in a request, or if those of a node after it did. So did the node after a probe that
came, since nothing stood between them. It has to have run in every mode, or nothing was compared.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conformance.fuzz.generation.grammar.composer import FAILING_MODEL, FAILING_TOOL
from conformance.fuzz.generation.grammar.kinds import kind_of
from conformance.fuzz.generation.grammar.pairs import Pair
from conformance.language import scope, tree
from conformance.model.modes import MODES
from conformance.model.observation import Observation, Trial
from conformance.model.scripts import request_text


@dataclass(frozen=True)
class _Inside:
    holder: str
    block: tree.Block


@dataclass(frozen=True)
class Reach:
    kinds: frozenset[str] = frozenset()
    pairs: frozenset[Pair] = frozenset()
    stopped_at: str = ""
    """The kind of the last node that ran in a mode that then aborted, with no failure planted."""


def reach_of(trial: Trial, program: tree.Program, conditions: Sequence[str] = ()) -> Reach:
    flow = program.find(tree.Flow, trial.case.flow)
    runs = [run for run in trial.observations if MODES[run.mode].core] or trial.observations
    if flow is None or not runs:
        return Reach()
    walks = [_Walk(program, flow, run) for run in runs]
    kinds = frozenset.intersection(*(frozenset(walk.kinds) for walk in walks))
    pairs = set.intersection(*(walk.pairs for walk in walks))
    failed = {call.kind for run in runs for call in run.calls if call.failed}
    for condition in conditions:
        spy = {FAILING_MODEL: "model", FAILING_TOOL: "tool"}.get(condition)
        if spy is None or spy in failed:
            pairs.update(Pair(kind, "meets", condition) for kind in kinds)
    stopped = [walk for walk, run in zip(walks, runs, strict=True) if run.reply.outcome != "completed" and walk.kinds]
    return Reach(kinds, frozenset(pairs), stopped[0].kinds[-1] if stopped and not failed else "")


class _Walk:
    def __init__(self, program: tree.Program, flow: tree.Flow, run: Observation) -> None:
        self._program = program
        self._words = {word for call in run.calls for word in re.findall(r"\w+", request_text(call))}
        self._entered = {flow.name}
        self.pairs: set[Pair] = set()
        self.kinds = self._ran(flow.body, begun=True)
        """Of the nodes that ran, in their order."""

    def _insides(self, node: tree.Statement) -> Iterator[_Inside]:
        kind = kind_of(self._program, node)
        if isinstance(node, tree.If):
            yield from (_Inside("if", node.then), _Inside("else", node.otherwise))
        elif isinstance(node, tree.Handle):
            yield _Inside("handle", node.body)
            yield from (_Inside("handler", block) for handler in node.handlers for block in tree.blocks(handler))
        elif isinstance(node, tree.StreamWithArms):
            yield from (_Inside("", (arm,)) for arm in node.arms)
        else:
            holder = "step" if type(node) is tree.Step else kind
            yield from (_Inside(holder, block) for block in tree.blocks(node))
        if kind in ("run", "apply:flow"):
            for name in set(scope.mentions(node)) - self._entered:
                if flow := self._program.find(tree.Flow, name):
                    self._entered.add(name)
                    yield _Inside(kind, flow.body)

    def _was_heard(self, node: tree.Statement) -> bool:
        """By the first word of its text, which a generated node has to itself."""
        if not isinstance(node, tree.Use | tree.Step):
            return False
        for expression in scope.expressions(node):
            if isinstance(expression, tree.Text) and (tag := re.match(r"(?:tag|ask)[0-9]{3}", expression.value)):
                return tag[0] in self._words
        return False

    def _has_evidence(self, node: tree.Statement) -> bool:
        return any(self._was_heard(part) for part in tree.contents(node) if isinstance(part, tree.Statement))

    def _ran(self, block: tree.Block, *, begun: bool) -> list[str]:
        count = 1 if begun else 0
        for place, node in enumerate(block, 1):
            if self._has_evidence(node):
                count = place
                if type(node) is tree.Use:
                    # What a node needs is set up by `let`s, which stop no flow.
                    count += 1 + _leading_lets(block[place:])
        return self._all_ran(block[:count])

    def _ran_with(self, node: tree.Statement) -> list[str]:
        """The node's kind, and those of the nodes that ran inside it."""
        kinds = [kind_of(self._program, node)]
        for inside in self._insides(node):
            if isinstance(node, tree.Par):
                inner = [kind for branch in inside.block for kind in self._ran((branch,), begun=True)]
            elif isinstance(node, tree.Step) and self._was_heard(node):
                inner = self._all_ran(inside.block)
            else:
                inner = self._ran(inside.block, begun=isinstance(node, tree.Step))
            self.pairs.update(Pair(inside.holder, "holds", kind) for kind in inner)
            kinds += inner
        return kinds

    def _all_ran(self, block: tree.Block) -> list[str]:
        kinds: list[str] = []
        for node in block:
            own = self._ran_with(node)
            self.pairs.update(Pair(earlier, "then", later) for earlier in kinds for later in own)
            kinds += own
        return kinds


def _leading_lets(block: tree.Block) -> int:
    return next((place for place, node in enumerate(block) if not isinstance(node, tree.Let)), len(block))

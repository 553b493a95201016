"""Faults of `par`: false order, lost branches and events that cannot be told apart."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from conformance.language import tree
from conformance.reference.cognition import Cognition
from conformance.reference.context import Event, Frame, Outcome
from conformance.reference.delivery import Delivery, Write
from conformance.reference.interpreter import Branch, Ending, Interpreter
from conformance.reference.mutants.declaration import LOST_ABORT, mutant
from conformance.reference.ports import Json, ToolRequest
from conformance.reference.wire import AxonDialect, OpenAiDialect


@mutant("json-par-serial", "par.concurrent", only="json")
class Serial(Interpreter):
    """The buffered executor runs branches one after another."""

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        return [branch() for branch in branches] if self.mode == "json" else super().schedule(branches)


@mutant("par-pool-of-two", "par.concurrent", "par.multiplexed")
class PoolOfTwo(Interpreter):
    """No more than two branches run at once."""

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda branch: branch(), branches))


@mutant("nested-par-serial", "par.concurrent", "par.multiplexed")
class NestedSerial(Interpreter):
    """A `par` inside a branch runs its own branches in turn."""

    def on_par(self, node: tree.Par, frame: Frame) -> str:
        if not frame.branch:
            return super().on_par(node, frame)
        frames = [self.fork(frame, place) for place in range(len(node.branches))]
        endings = list(map(self.branch, node.branches, frames))
        self.join(frame, frames)
        return self.settle(endings)


@mutant("par-first-branch-unjoined", "par.join", "par.attribution", *LOST_ABORT, "failure.tool", alters="par")
class FirstBranchUnjoined(Interpreter):
    """A `par` at the top does not wait for a first branch that is a tool call; only the flow's end does."""

    def run(self, arguments: Mapping[str, str]) -> Outcome:
        with ThreadPoolExecutor() as self.background:
            return super().run(arguments)

    def on_par(self, node: tree.Par, frame: Frame) -> str:
        if node not in self.context.flow.body or not node.branches or not isinstance(node.branches[0], tree.Use):
            return super().on_par(node, frame)
        self.background.submit(self.branch, node.branches[0], self.fork(frame, len(node.branches)))
        return super().on_par(replace(node, branches=node.branches[1:]), frame)


@mutant("par-equal-branches-merged", "par.join", "use.direct", alters="par")
class EqualBranchesMerged(Interpreter):
    """Branches that are written alike run once."""

    def on_par(self, node: tree.Par, frame: Frame) -> str:
        return super().on_par(replace(node, branches=tuple(dict.fromkeys(node.branches))), frame)


@mutant("sse-branches-in-false-order", "par.multiplexed", only="sse")
class BranchesInFalseOrder(Delivery):
    """Branches overlap, but the events of all except the first are held back to the end."""

    def streamed(self, write: Write) -> None:
        if self.context.mode != "sse":
            return super().streamed(write)
        dialect = self.dialect()
        held: list[Event] = []

        def listen(event: Event) -> None:
            if event.branch.endswith("branch[0]") or not event.branch:
                self.send(dialect.event(event), write)
            else:
                held.append(event)

        self.send(dialect.opening(), write)
        audit = self.run(listen)
        late = [frame for event in held for frame in dialect.event(event)]
        return self.send([*late, *dialect.closing(self.summary(audit))], write)


@mutant("sse-branch-key-missing", "par.branch_key", only="sse")
class BranchKeyMissing(AxonDialect):
    """Events name their step and not their branch."""

    def branch(self, event: Event) -> Json:
        return {} if self.mode == "sse" else super().branch(event)


@mutant("nested-branch-key-truncated", "par.branch_key")
class NestedBranchKeyTruncated(Cognition):
    """Events of a nested `par` carry the key of the outer branch."""

    def emit(self, step: tree.Step, piece: str | ToolRequest, frame: Frame) -> None:
        self.context.emit(Event(step.name, piece, ".".join(frame.branch.split(".")[:2])))


@mutant("openai-branch-key-missing", "par.branch_key", only="openai")
class OpenAiBranchKeyMissing(OpenAiDialect):
    """The openai dialect interleaves branches with nothing to tell them apart."""

    def branch(self, event: Event) -> Json:
        return {}


@mutant("par-results-misfiled", "par.attribution")
class ResultsMisfiled(Interpreter):
    """The audit lists branch names in source order and their results in the opposite one."""

    def join(self, frame: Frame, branches: Sequence[Frame]) -> None:
        start = len(frame.entries)
        super().join(frame, branches)
        joined = frame.entries[start:]
        frame.entries[start:] = [replace(a, result=b.result) for a, b in zip(joined, reversed(joined), strict=True)]


@mutant("par-bindings-leak", "par.results", alters="par")
class BindingsLeak(Interpreter):
    """What a branch binds is still bound after the join."""

    def join(self, frame: Frame, branches: Sequence[Frame]) -> None:
        super().join(frame, branches)
        for branch in branches:
            frame.scope.update(branch.scope)

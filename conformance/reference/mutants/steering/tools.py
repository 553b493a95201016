"""Faults in caches, budgets, leases and streaming tools."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.language import tree
from conformance.reference.context import Frame
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.interpreter import Interpreter
from conformance.reference.ledger import Exhausted, Ledger
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Json


@mutant("cache-hit-spends-budget", "manual.cache_hit", fragment=False)
class CacheHitSpendsBudget(Dispatcher):
    """The budget is charged before the cache is asked."""

    def cached(self, cache: tree.Cache, tool: tree.Tool, arguments: Json) -> str:
        self.spend(tool)
        return super().cached(cache, tool, arguments)


@mutant("cache-keyed-by-tool-alone", "manual.cache_miss", fragment=False)
class CacheKeyedByToolAlone(Dispatcher):
    """The arguments are no part of a cache's key."""

    def cache_key(self, cache: tree.Cache, tool: tree.Tool, arguments: Json) -> str:
        return tool.name


@mutant("streaming-tool-unmetered", "manual.budget_holds", fragment=False)
class StreamingToolUnmetered(Dispatcher):
    """A streaming tool is called even when its budget is spent."""

    def chunks(self, tool: tree.Tool, arguments: Json) -> Iterator[str]:
        unmetered = Dispatcher(replace(self.context, ledger=Ledger()), self.evaluator)
        return unmetered.chunks(tool, arguments)


@mutant("shed-aborts", "manual.budget_sheds", fragment=False)
class ShedAborts(Dispatcher):
    """`on_exhausted: shed` aborts, as `block` does."""

    def shed(self, refusal: Exhausted) -> None:
        raise refusal


@mutant("lease-never-ends", "manual.lease_expires", "mode.resource", fragment=False)
class LeaseNeverEnds(Ledger):
    """A lease's duration is never looked at."""

    def holds(self, lease: tree.Lease) -> bool:
        return True


@mutant("last-chunk-lost", "manual.streaming_tool", fragment=False)
class LastChunkLost(Interpreter):
    """Of a tool's answer in several chunks, the last is not kept."""

    def chunks(self, node: tree.Step, tool: tree.Tool, frame: Frame) -> Iterator[str]:
        chunks = list(super().chunks(node, tool, frame))
        return iter(chunks[:-1] or chunks)

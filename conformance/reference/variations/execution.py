"""Other choices where the laws leave the execution open."""

import random
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from conformance.language import tree
from conformance.reference.context import Frame, Outcome, Scope
from conformance.reference.interpreter import Branch, Ending, Interpreter
from conformance.reference.navigator import Graph, Navigator
from conformance.reference.ports import Failure, Row
from conformance.reference.stores import CONFIDENCE, Columns, Stores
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


@variation("par-pool-of-four")
class PoolOfFour(Interpreter):
    """No more than four branches of a `par` run at once."""

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda branch: branch(), branches))


@variation("hits-as-ids")
class HitsAsIds(Navigator):
    """A walk over a store yields the ids of its documents, and not their titles."""

    def hits(self, node: tree.Navigate, scope: Scope) -> list[str]:
        titles = super().hits(node, scope)
        corpus = self.context.program.find(tree.StoreCorpus, node.corpus)
        if corpus is None or corpus.documents is None:
            return titles
        ids = {title: key for key, title in self.stores.project(corpus.documents, node.where, scope)}
        return [ids[title] for title in titles]


@variation("hits-ranked")
class HitsRanked(Navigator):
    """The hits are listed by how many edges lead to them, so the seed is seldom first."""

    def walk(self, graph: Graph, seed: int, query: str, budget: int) -> list[int]:
        targets = [target for _, target in graph.edges]
        return sorted(super().walk(graph, seed, query, budget), key=targets.count, reverse=True)


@variation("unrated-rows-pass")
class UnratedRowsPass(Stores):
    """A row that states no confidence passes any floor."""

    def check_floor(self, node: tree.Persist | tree.Mutate, store: tree.Store, values: Columns) -> None:
        if CONFIDENCE in values:
            super().check_floor(node, store, values)


@variation("abort-undoes-writes")
class AbortUndoesWrites(Interpreter):
    """A flow is one transaction: an abort takes back the writes before it."""

    def run(self, arguments: Mapping[str, str]) -> Outcome:
        before: dict[tree.Store, list[Row]] = {}
        for store in self.context.program.all(tree.Store):
            with suppress(Failure), self.stores.open(store) as table:
                before[store] = list(table.rows().values())
        outcome = super().run(arguments)
        if outcome.error is not None:
            for store, rows in before.items():
                if not any(entry.name == store.name for entry in outcome.entries):
                    # Another run may have written meanwhile.
                    continue
                # A lease that has ended meanwhile puts the store out of reach. A runtime may leave its writes.
                with suppress(Failure), self.stores.open(store) as table:
                    table.delete(list(table.rows()))
                    for row in rows:
                        table.insert(row)
        return outcome

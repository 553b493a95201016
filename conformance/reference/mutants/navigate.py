"""Faults of `navigate`, beginning with the fabrication that the mode law describes."""

import itertools
from dataclasses import replace

from conformance.language import tree
from conformance.reference.context import Frame, Scope
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import DIVERGENCE, LOST_ABORT, mutant
from conformance.reference.mutants.fallback import completion
from conformance.reference.navigator import Graph, Navigator

WALK_ASKS_MODEL = ("navigate.no_model", "structural.no_model", "navigate.empty", "use.direct", "structural.no_backend")
WRONG_HITS = ("navigate.grounded", "navigate.scoped", "navigate.empty")


@mutant(
    "json-navigate-asks-model",
    *(*WALK_ASKS_MODEL, *WRONG_HITS, "navigate.no_source", "navigate.deterministic", "mode.text"),
    *(*DIVERGENCE, *LOST_ABORT, "mode.verbs"),
    alters="navigate",
    only="json",
)
class NavigateAsksModel(Navigator):
    """The buffered executor hands `navigate` to the model, which makes up the hits."""

    def hits(self, node: tree.Navigate, scope: Scope) -> list[str]:
        if self.context.mode != "json":
            return super().hits(node, scope)
        return [completion(self.context, f"Search {node.corpus} for {self.evaluator.interpolate(node.query, scope)}")]


@mutant("par-navigate-asks-model", *WALK_ASKS_MODEL, "navigate.no_source", "mode.text", alters="par>navigate")
class BranchNavigateAsksModel(Interpreter):
    """Inside `par`, the hits of a walk are first sent to the model for ranking."""

    def on_navigate(self, node: tree.Navigate, frame: Frame) -> str:
        hits = super().on_navigate(node, frame)
        if frame.branch:
            completion(self.context, f"Rank these: {hits}")
        return hits


@mutant("empty-corpus-asks-model", "navigate.empty", *WALK_ASKS_MODEL, "navigate.scoped", alters="navigate:store")
class EmptyCorpusAsksModel(Navigator):
    """When a store holds no documents, the model is asked for some."""

    def hits(self, node: tree.Navigate, scope: Scope) -> list[str]:
        found = super().hits(node, scope)
        if found or not self.context.program.find(tree.StoreCorpus, node.corpus):
            return found
        return [completion(self.context, f"Name documents about {node.query}")]


@mutant("empty-corpus-placeholder", "navigate.empty", "navigate.scoped", "navigate.no_source", alters="navigate")
class EmptyCorpusPlaceholder(Navigator):
    """A walk that finds nothing yields a placeholder title."""

    def hits(self, node: tree.Navigate, scope: Scope) -> list[str]:
        return super().hits(node, scope) or ["untitled"]


@mutant("flat-corpus-asks-model", "navigate.no_source", "structural.no_model", alters="navigate:flat")
class FlatCorpusAsksModel(Navigator):
    """A corpus with no relations is searched by the model."""

    def hits(self, node: tree.Navigate, scope: Scope) -> list[str]:
        corpus = self.context.program.find(tree.Corpus, node.corpus)
        if corpus and not corpus.relations:
            return [completion(self.context, f"Search {node.corpus} for {node.query}")]
        return super().hits(node, scope)


@mutant("walk-budget-excludes-seed", "navigate.grounded", "navigate.scoped", alters="navigate")
class BudgetExcludesSeed(Navigator):
    """The seed is not counted against `budget:`."""

    def budget(self, node: tree.Navigate) -> int:
        return super().budget(node) + 1


@mutant("walk-seed-ignored", "navigate.grounded", "navigate.scoped", alters="navigate")
class SeedIgnored(Navigator):
    """A walk starts at the first document, whatever `from:` names."""

    def seed(self, node: tree.Navigate, graph: Graph) -> int:
        return 0


@mutant("walk-filter-ignored", "navigate.scoped", *WRONG_HITS, *LOST_ABORT, alters="navigate:where")
class FilterIgnored(Navigator):
    """A walk over a store sees the rows that its `where:` shuts out."""

    def graph(self, node: tree.Navigate, scope: Scope) -> Graph:
        return super().graph(replace(node, where=None), scope)


@mutant("walk-graph-cached", "navigate.scoped", *WRONG_HITS, alters="navigate:store")
class GraphCached(Navigator):
    """A store's graph is read once in a run, so a second walk misses what was written since."""

    cached: dict[tuple[str, str], Graph] | None = None

    def graph(self, node: tree.Navigate, scope: Scope) -> Graph:
        self.cached = self.cached or {}
        key = node.corpus, self.evaluator.interpolate(node.where or "", scope)
        if key not in self.cached:
            self.cached[key] = super().graph(node, scope)
        return self.cached[key]


@mutant("walk-order-drifts", "navigate.deterministic", alters="navigate")
class OrderDrifts(Navigator):
    """Every second walk of a run lists the hits after the seed backwards."""

    walks: "itertools.count[int] | None" = None

    def walk(self, graph: Graph, seed: int, query: str, budget: int) -> list[int]:
        self.walks = self.walks or itertools.count()
        first, *rest = super().walk(graph, seed, query, budget)
        return [first, *(reversed(rest) if next(self.walks) % 2 else rest)]


@mutant("sse-walk-one-hop", "navigate.deterministic", *WRONG_HITS, *DIVERGENCE, alters="navigate", only="sse")
class WalkOneHop(Navigator):
    """A streamed walk follows only the edges that leave the seed."""

    def walk(self, graph: Graph, seed: int, query: str, budget: int) -> list[int]:
        if self.context.mode == "sse":
            graph = replace(graph, edges=tuple(edge for edge in graph.edges if edge[0] == seed))
        return super().walk(graph, seed, query, budget)


@mutant("walk-edges-undirected", "navigate.walk", alters="navigate")
class EdgesUndirected(Navigator):
    """A walk follows an edge in either direction."""

    def walk(self, graph: Graph, seed: int, query: str, budget: int) -> list[int]:
        both = (*graph.edges, *((target, source) for source, target in graph.edges))
        return super().walk(replace(graph, edges=both), seed, query, budget)

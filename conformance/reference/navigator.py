"""`navigate`: a greedy walk over a corpus's graph."""

import re
from dataclasses import dataclass

from conformance.language import tree
from conformance.reference.context import Context, Scope
from conformance.reference.evaluator import Evaluator
from conformance.reference.ports import Failure
from conformance.reference.stores import Stores

RELATIONS = (
    "cite",
    "elaborate",
    "corroborate",
    "contradict",
    "supersede",
    "depend",
    "implement",
    "exemplify",
)
DEFAULT_BUDGET = 5


@dataclass(frozen=True)
class Graph:
    """Edges are directed, between positions in `titles`."""

    titles: tuple[str, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()


class Navigator:
    def __init__(self, context: Context, evaluator: Evaluator, stores: Stores) -> None:
        self.context = context
        self.evaluator = evaluator
        self.stores = stores

    def hits(self, node: tree.Navigate, scope: Scope) -> list[str]:
        graph = self.graph(node, scope)
        if not graph.titles:
            return []
        query = self.evaluator.interpolate(node.query, scope)
        return [graph.titles[i] for i in self.walk(graph, self.seed(node, graph), query, self.budget(node))]

    def graph(self, node: tree.Navigate, scope: Scope) -> Graph:
        if static := self.context.program.find(tree.Corpus, node.corpus):
            return self.static_graph(static)
        if stored := self.context.program.find(tree.StoreCorpus, node.corpus):
            return self.stored_graph(stored, node.where, scope)
        raise Failure(f"corpus '{node.corpus}' is not declared")

    def static_graph(self, corpus: tree.Corpus) -> Graph:
        place = corpus.documents.index
        edges = tuple((place(edge.source), place(edge.target)) for edge in corpus.relations)
        return Graph(corpus.documents, edges) if edges else Graph()

    def stored_graph(self, corpus: tree.StoreCorpus, where: str | None, scope: Scope) -> Graph:
        if corpus.documents is None or corpus.relations is None:
            return Graph()
        documents = self.stores.project(corpus.documents, where, scope)
        places: dict[str, int] = {}
        for place, (key, _) in enumerate(documents):
            # An id that two rows have names the first.
            places.setdefault(key, place)
        edges = []
        for source, target, kind, _ in self.stores.project(corpus.relations, where, scope):
            if source in places and target in places and kind in RELATIONS:
                edges.append((places[source], places[target]))
        return Graph(tuple(title for _, title in documents), tuple(edges))

    def seed(self, node: tree.Navigate, graph: Graph) -> int:
        return graph.titles.index(node.seed) if node.seed in graph.titles else 0

    def budget(self, node: tree.Navigate) -> int:
        return DEFAULT_BUDGET if node.budget is None else max(node.budget, 1)

    def walk(self, graph: Graph, seed: int, query: str, budget: int) -> list[int]:
        """Take the neighbour that covers most of what is left of the query, until none covers any."""
        words = [self.words(title) for title in graph.titles]
        chosen = [seed]
        wanted = self.words(query) - words[seed]
        while len(chosen) < budget:
            frontier = sorted({target for source, target in graph.edges if source in chosen} - set(chosen))
            best = max(frontier, key=lambda place: len(words[place] & wanted), default=None)
            if best is None or not words[best] & wanted:
                break
            chosen.append(best)
            wanted -= words[best]
        return chosen

    def words(self, text: str) -> set[str]:
        return {word.lower() for word in re.findall(r"[^\W_]+", text) if len(word.encode()) >= 2}

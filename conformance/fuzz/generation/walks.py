"""Drawing walks: over a declared graph, over the rows of two tables, and over a corpus with no edges."""

from dataclasses import replace

from conformance.fuzz.generation import catalogue
from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import DOCS, EDGES, TITLES, call, fields
from conformance.language import tree


def _walk(builder: Builder, corpus: str, query: str, seed: str, scope: str | None = None) -> tree.Block:
    tool, output = catalogue.own_tool(builder.fresh(catalogue.HITS)), builder.fresh("hits")
    builder.declarations.append(tool)
    node = tree.Navigate(corpus, query, seed, builder.pick((None, 1, 2, 3)), scope, output)
    return (node, call(tool.name, v=tree.Reference(output)))


def _edges(builder: Builder, size: int, least: int) -> list[tuple[int, int]]:
    """No backbone, a chain or a star, with random edges on top. Cycles and islands come of that."""
    chain = [(node, node + 1) for node in range(size - 1)]
    star = [(0, node) for node in range(1, size)]
    edges = list(builder.pick(([], chain, star)))
    for _ in range(least + builder.below(size)):
        start = builder.below(size)
        end = (start + 1 + builder.below(size - 1)) % size
        edges.append((start, end))
    return list(dict.fromkeys(edges))


def _word(builder: Builder) -> str:
    return builder.pick((*TITLES[1:], TITLES[0], "nothing_here")).partition("_")[0]


def navigate(builder: Builder, position: Position) -> tree.Block:
    titles = TITLES[: 2 + builder.below(4)]
    relations = []
    for start, end in _edges(builder, len(titles), 1):
        kind, weight = builder.pick(catalogue.RELATIONS), builder.pick(("0.9", "0.1"))
        relations.append(tree.Relation(kind, titles[start], titles[end], tree.Number(weight)))
    corpus = tree.Corpus(builder.fresh("Graph"), titles, tuple(relations))
    builder.declarations.append(corpus)
    query = " ".join(_word(builder) for _ in range(builder.pick((3, 1, 6, 10))))
    if builder.one_in(3) and (name := builder.name(position, "text")):
        query += f" {name.placeholder}"
    return _walk(builder, corpus.name, query, builder.pick((titles[0], *titles)))


def repeated_walk(builder: Builder, position: Position) -> tree.Block:
    walk, show_hits = navigate(builder, position)
    assert isinstance(walk, tree.Navigate)
    return (replace(walk, query=" ".join(TITLES), seed=TITLES[0], budget=None), show_hits) * 2


def _id(number: int) -> str:
    """No page says whether `from:` is a row's id or its title, so the seed's are the same."""
    return f"d{number}" if number else TITLES[0]


def _seed_graph(builder: Builder) -> None:
    """Rows for the stored corpus. The first document is always of the tenant t1."""
    size = builder.pick((3, 0, 0, 2, 4))
    documents = []
    for number in range(size):
        tenant = builder.pick(("t1", "t1", "t2")) if number else "t1"
        documents.append({"id": _id(number), "title": TITLES[number], "tenant": tenant})
    edges = []
    for start, end in _edges(builder, max(size, 2), 0):
        kind = builder.pick(catalogue.RELATIONS)
        edges.append({"src": _id(start), "dst": _id(end), "kind": kind, "weight": 0.5, "tenant": "t1"})
    builder.rows[DOCS], builder.rows[EDGES] = tuple(documents), tuple(edges)


def live_graph(builder: Builder, position: Position) -> tree.Block:
    """A walk over stored rows, at times after a write that it has to see."""
    if DOCS not in builder.rows:
        _seed_graph(builder)
    before: tree.Block = ()
    seed, change = TITLES[0], builder.pick(("", "", "add", "drop", "clear"))
    if change == "add" and not position.loops:
        seed = builder.fresh("late_note")
        before = (tree.Persist(DOCS, fields(id=seed, title=seed, tenant="t1")),)
    elif change in ("drop", "clear"):
        before = (tree.Purge(DOCS, "id = 'd1'" if change == "drop" else None),)
    # One word makes no tie, which the order of a table's rows would break.
    scope = builder.pick((None, None, "tenant = 't1'", "tenant = 't9'"))
    earlier = _walk(builder, "Live", _word(builder), TITLES[0], scope) if before and builder.one_in(2) else ()
    return (*earlier, *before, *_walk(builder, "Live", _word(builder), seed, scope))


def flat_corpus(builder: Builder, position: Position) -> tree.Block:
    return _walk(builder, "Flat", _word(builder), TITLES[0])

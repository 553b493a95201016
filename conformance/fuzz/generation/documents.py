"""Drawing a `Json` document together with a question about it, to which json.md leaves one right answer.

The document is built from the leaf outwards, so it holds little but the path that the question takes.
"""

from typing import Final

from conformance.corpus.paths import Hop
from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import literal, probe
from conformance.language import tree
from conformance.model.values import Json

_LEAVES: Final[tuple[Json, ...]] = (
    *("a", "", " ", "5", "true", "null", '{"key": 1}', "[1, 2]"),
    *(5, 0, -3, 2**63 - 1, 1.5, True, False, None),
    *([], ["a", "b"], [None], {}, {"key": "a"}, {"taint": "a", "rows": ["a", "b", "c"]}),
)
_HOPS: Final[tuple[Hop, ...]] = ("key", 0, "key", 1, "output", "rows")
_BEYOND: Final[tuple[Hop, ...]] = ("key", 0, 9)


def _member(base: tree.Expression, name: str) -> tree.Expression:
    if isinstance(base, tree.Reference):
        return tree.Reference(base.name, (*base.fields, name))
    return tree.Member(base, name)


def _followed(base: tree.Expression, path: list[Hop]) -> tree.Expression:
    for hop in path:
        base = _member(base, hop) if isinstance(hop, str) else tree.Index(base, literal(hop))
    return base


def _document(leaf: Json, path: list[Hop]) -> Json:
    for hop in reversed(path):
        leaf = {hop: leaf} if isinstance(hop, str) else [*["a"] * hop, leaf]
    return leaf


def _about_a_collection(builder: Builder, path: tree.Expression, leaf: list[Json] | dict[str, Json]) -> tree.Expression:
    form = builder.pick(tree.OF_A_COLLECTION)
    if form == "contains":
        return tree.Member(path, form, (tree.Text(builder.pick(("a", "key", "rows"))),))
    if form == "is_empty":
        return _member(path, form)
    return tree.Binary("==", _member(path, form), literal(len(leaf)))


def _about(builder: Builder, path: tree.Expression, leaf: Json) -> tree.Expression:
    if isinstance(leaf, list | dict) and builder.one_in(2):
        return _about_a_collection(builder, path, leaf)
    form = builder.pick(("itself", "accessor", "accessor", "beyond"))
    if form == "accessor":
        path = _member(path, builder.pick(tree.ACCESSORS))
    elif form == "beyond":
        path = _followed(path, [builder.pick(_BEYOND)])
    return _member(path, "is_null")


def question_about_a_document(builder: Builder, position: Position) -> tree.Block:
    leaf = builder.pick(_LEAVES)
    hops = [builder.pick(_HOPS) for _ in range(builder.pick((1, 1, 2)))]
    name = builder.supplied(_document(leaf, hops), tree.Type("Json"))
    question = _about(builder, _followed(tree.Reference(name), hops), leaf)
    # Only in a larger expression is a path sure to go through a runtime's evaluator.
    condition = tree.Binary("and", question, tree.Bool(True))
    holds, fails = (probe(tree.Text(builder.tag("tag"))) for _ in range(2))
    return (tree.If(condition, (holds,), (fails,)),)

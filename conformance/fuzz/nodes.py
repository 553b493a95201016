"""Drawing the nodes that hold no block. Each maker gives the statements of one node and binds its result."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Final

from conformance.fuzz import catalogue, values
from conformance.fuzz.catalogue import DOCS, EDGES, FACTS, KEYS, NOTES, TITLES, call, fields, literal, probe
from conformance.fuzz.draft import Draft, Place
from conformance.language import tree
from conformance.model.case import Script
from conformance.model.values import Json

Maker = Callable[[Draft, Place], tree.Block]

_EXTRA_CELLS: Final[tuple[Json, ...]] = ({}, {"flag": True}, {"score": 0.25}, {"flag": False, "score": -1.5})


def chunked(text: str, size: int) -> tuple[str, ...]:
    return tuple(text[start : start + size] for start in range(0, len(text), size))


def _ask(draft: Draft, place: Place, reply: str, **parts: Json) -> tree.Step:
    tag = draft.tag("ask")
    if draft.maybe("chunks") and reply:
        draft.model.append(Script(tag, tokens=chunked(reply, draft.pick((1, 2, 7)))))
    else:
        draft.model.append(Script(tag, reply=reply))
    return tree.Step(draft.fresh("S"), f"{tag} {draft.template(place)}", **parts)


def step(draft: Draft, place: Place) -> tree.Block:
    reply = draft.text(data=True)
    if reply in values.PLAIN:
        reply = f"{reply} {draft.tag('said')}"
    node = _ask(draft, place, reply)
    place.bind(node.name, "text", step=True, value=reply)
    return (node,)


def listing_step(draft: Draft, place: Place) -> tree.Step:
    return _ask(draft, place, json.dumps(draft.value("texts", data=True)), output=catalogue.TYPES["texts"])


def apply(draft: Draft, place: Place) -> tree.Block:
    tool, tag = draft.pick(("Offer", "Schemaless")), draft.tag("ask")
    asked = {"topic": draft.tag("topic")} if tool == "Offer" and draft.maybe("tool-calls") else None
    draft.model.append(Script(tag, reply=draft.tag("said"), call=asked))
    node = tree.Step(draft.fresh("S"), f"{tag} {draft.template(place)}", apply=tool)
    place.bind(node.name, "text", step=True)
    return (node,)


def show(draft: Draft, place: Place) -> tree.Block:
    if place.in_par or draft.one_in(3):
        return (probe(tree.Text(f"{draft.tag('tag')} {draft.template(place)}")),)
    return (probe(draft.argument(place, "text")),)


def fetch(draft: Draft, place: Place) -> tree.Block:
    """A tool whose answer later nodes read. It is the node's own, so no other block binds that name."""
    tool, reply = catalogue.own_tool(draft.fresh("Fetch")), draft.text(data=True)
    draft.declarations.append(tool)
    draft.tools.append(Script(tool=tool.name.lower(), reply=reply))
    block = (call(tool.name, v=draft.argument(place, "text")),)
    place.bind(f"{tool.name}_result", "text", value=reply)
    if not draft.maybe("repeats", 3):
        return block
    tag = draft.tag("tag")
    draft.tools.insert(0, Script(tag, tool.name.lower(), "superseded"))
    return (call(tool.name, v=tree.Text(tag)), *block)


def typed(draft: Draft, place: Place) -> tree.Block:
    kind = draft.pick(("int", "float", "bool", "mixed", "mixed", "slugless", "legacy"))
    if kind == "legacy":
        return (tree.Use("Loose", on=tree.Text(f"{draft.tag('tag')} {draft.template(place)}")),)
    if kind == "slugless":
        return (call("Slugless", v=draft.argument(place, "text")),)
    if kind != "mixed":
        return (probe(draft.argument(place, kind), kind),)
    kinds = {"v": "text", "n": "int", "f": "float", "b": "bool"}
    order = draft.pick(("vnfb", "vn", "bv", "v", "fnv"))
    return (call("Mixed", **{name: draft.argument(place, kinds[name]) for name in order}),)


def lists(draft: Draft, place: Place) -> tree.Block:
    kind = draft.pick(("texts", "ints"))
    return (probe(draft.argument(place, kind), kind),)


def calling(*tools: str) -> Maker:
    return lambda draft, place: (call(draft.pick(tools), v=draft.argument(place, "text")),)


def let(draft: Draft, place: Place) -> tree.Block:
    name, kind = draft.fresh("v"), draft.pick(("text", "int", "text", "bool", "float"))
    steps = [known for known in place.names if known.step]
    value: tree.Expression
    known = None
    if steps and draft.maybe("let-output"):
        kind, value = "text", tree.Reference(draft.pick(steps).reference.name, ("output",))
    elif kind == "int" and draft.maybe("expressions"):
        value = draft.number(place)
    elif kind == "bool" and draft.maybe("expressions"):
        value = tree.Binary("and", draft.comparison(place), draft.comparison(place))
    elif draft.one_in(3) and (other := draft.name(place, kind, bare=True)):
        value = other.reference
    else:
        value = literal(known := draft.value(kind))
    place.bind(name, kind, value=known)
    if known is not None and draft.one_in(5):
        return (tree.Let(name, literal(draft.value(kind))), tree.Let(name, value))
    return (tree.Let(name, value),)


def memory(draft: Draft, place: Place) -> tree.Block:
    jar, block = draft.pick(("Jar", "Box")), list[tree.Statement]()
    for _ in range(0 if place.in_par else draft.pick((1, 1, 2, 0))):
        name = draft.name(place, "text", bare=True)
        value = name.reference if name else tree.Text(draft.pick(values.PLAIN))
        block.append(tree.Remember(value, jar if not block else draft.pick(("Jar", "Box"))))
    recalled = (place.bind(draft.fresh("m"), "text") for _ in range(1 + draft.maybe("repeats")))
    return (*block, *(tree.Recall(name.reference.name, jar) for name in recalled))


def seed_notes(draft: Draft) -> None:
    if NOTES not in draft.rows:
        rows = (
            {"id": f"k{number}", "body": draft.text(data=True), "n": draft.pick(values.SMALL)}
            | draft.pick(({"flag": True}, {}, {"flag": False}))
            for number in (2, 1, 3)[: draft.pick((3, 2, 3, 1, 0))]
        )
        draft.rows[NOTES] = tuple(rows)


def where(draft: Draft, place: Place) -> str | None:
    def test() -> str:
        column = draft.pick(("id", "n", "n", "body", "flag"))
        if column == "id":
            return f"id {draft.pick(('=', '!='))} 'k{draft.pick((1, 2, 3))}'"
        if column == "n":
            fraction = ".4" if draft.maybe("decimal-filters") else ""
            bound = draft.pick([row["n"] for row in draft.rows[NOTES]] or values.SMALL)
            return f"n {draft.pick(('=', '!=', '<', '<=', '>', '>='))} {bound}{fraction}"
        if column == "flag":
            return f"flag {draft.pick(('= true', '= false', '= null', '!= null', '!= true'))}"
        name = draft.name(place, "text")
        return f"body = '{name.placeholder}'" if name else f"body like '{draft.pick(('a%', '%r', 'c%', '_'))}'"

    tests = [test() for _ in range(draft.pick((1, 1, 1, 2, 3, 0)))]
    return "".join(f" {draft.pick(('and', 'or'))} " * bool(index) + each for index, each in enumerate(tests)) or None


def store(draft: Draft, place: Place) -> tree.Block:
    seed_notes(draft)
    verb = draft.pick(("persist", "mutate", "purge", "persist", "mutate", "rated"))
    if verb == "purge":
        return (tree.Purge(NOTES, where(draft, place)),)
    if verb == "rated":
        return (tree.Persist(FACTS, fields(id=draft.fresh("r"), _confidence=draft.pick((0.9, 0.8, 1)))),)
    name = draft.name(place, "int") if draft.one_in(3) else None
    written: dict[str, Json] = {
        "body": draft.template(place),
        "n": name.placeholder if name else draft.pick(values.SMALL),
    }
    written |= draft.pick(_EXTRA_CELLS)
    if verb == "mutate":
        return (tree.Mutate(NOTES, where(draft, place), fields(**written)),)
    return (tree.Persist(NOTES, fields(id=draft.fresh("r"), **written)),)


def _walk(draft: Draft, corpus: str, query: str, seed: str, scope: str | None = None) -> tree.Block:
    tool, output = catalogue.own_tool(draft.fresh(catalogue.HITS)), draft.fresh("hits")
    draft.declarations.append(tool)
    node = tree.Navigate(corpus, query, seed, draft.pick((None, 1, 2, 3)), scope, output)
    return (node, call(tool.name, v=tree.Reference(output)))


def _edges(draft: Draft, size: int, least: int) -> list[tuple[int, int]]:
    """Cycles and islands included."""
    backbone = draft.pick(([], [(n, n + 1) for n in range(size - 1)], [(0, n) for n in range(1, size)]))
    starts = (draft.below(size) for _ in range(least + draft.below(size)))
    return list(dict.fromkeys([*backbone, *((start, (start + 1 + draft.below(size - 1)) % size) for start in starts)]))


def _word(draft: Draft) -> str:
    return draft.pick((*TITLES[1:], TITLES[0], "nothing_here")).partition("_")[0]


def navigate(draft: Draft, place: Place) -> tree.Block:
    titles = TITLES[: 2 + draft.below(4)]
    relations = tuple(
        tree.Relation(draft.pick(catalogue.RELATIONS), titles[a], titles[b], tree.Number(draft.pick(("0.9", "0.1"))))
        for a, b in _edges(draft, len(titles), 1)
    )
    corpus = tree.Corpus(draft.fresh("Graph"), titles, relations)
    draft.declarations.append(corpus)
    query = " ".join(_word(draft) for _ in range(draft.pick((3, 1, 6, 10))))
    if draft.one_in(3) and (name := draft.name(place, "text")):
        query += f" {name.placeholder}"
    return _walk(draft, corpus.name, query, draft.pick((titles[0], *titles)))


def repeated_walk(draft: Draft, place: Place) -> tree.Block:
    walk, show_hits = navigate(draft, place)
    assert isinstance(walk, tree.Navigate)
    return (replace(walk, query=" ".join(TITLES), seed=TITLES[0], budget=None), show_hits) * 2


def live_graph(draft: Draft, place: Place) -> tree.Block:
    if DOCS not in draft.rows:
        size = draft.pick((3, 0, 0, 2, 4))
        tenants = [draft.pick(("t1", "t1", "t2")) if number else "t1" for number in range(size)]
        draft.rows[DOCS] = tuple({"id": f"d{n}", "title": TITLES[n], "tenant": t} for n, t in enumerate(tenants))
        draft.rows[EDGES] = tuple(
            {"src": f"d{a}", "dst": f"d{b}", "kind": draft.pick(catalogue.RELATIONS), "weight": 0.5, "tenant": "t1"}
            for a, b in _edges(draft, max(size, 2), 0)
        )
    before: tree.Block = ()
    seed, change = TITLES[0], draft.pick(("", "", "add", "drop", "clear"))
    if change == "add" and not place.loops:
        seed = draft.fresh("late_note")
        before = (tree.Persist(DOCS, fields(id=seed, title=seed, tenant="t1")),)
    elif change in ("drop", "clear"):
        before = (tree.Purge(DOCS, "id = 'd1'" if change == "drop" else None),)
    # One word makes no tie, which the order of a table's rows would break.
    scope = draft.pick((None, None, "tenant = 't1'", "tenant = 't9'"))
    earlier = _walk(draft, "Live", _word(draft), TITLES[0], scope) if before and draft.one_in(2) else ()
    return (*earlier, *before, *_walk(draft, "Live", _word(draft), seed, scope))


def flat_corpus(draft: Draft, place: Place) -> tree.Block:
    return _walk(draft, "Flat", _word(draft), TITLES[0])


def _failing_step(**how: Json) -> Maker:
    def make(draft: Draft, place: Place) -> tree.Block:
        tag = draft.tag("ask")
        draft.model.append(Script(tag, reply=draft.tag("planted"), **how))
        return (tree.Step(draft.fresh("S"), f"{tag} {draft.template(place)}"),)

    return make


def _failing_tool(**how: Json) -> Maker:
    def make(draft: Draft, place: Place) -> tree.Block:
        block = fetch(draft, place)
        draft.tools[-1] = Script(tool=draft.tools[-1].tool, reply=draft.tag("planted"), **how)
        return block

    return make


def _failing_write(node: tree.Statement) -> Maker:
    def make(draft: Draft, place: Place) -> tree.Block:
        draft.rows |= {KEYS: ({"id": "k1", "body": "a"},), FACTS: ({"id": "k1", "_confidence": 0.9},)}
        draft.rows.setdefault(NOTES, ({"id": "k1", "body": "a", "n": 1},))
        return (node,)

    return make


UNREACHABLE: Final = tree.Persist(catalogue.DOWN, fields(id="a"))

_DISCONNECTED: Final[tree.Block] = (
    UNREACHABLE,
    tree.Retrieve(catalogue.DOWN, alias="lost"),
    tree.Mutate(catalogue.DOWN, None, fields(id="a")),
    tree.Purge(catalogue.DOWN),
    tree.Navigate("Lost", "beta", TITLES[0]),
)
_REJECTED: Final[tree.Block] = (
    tree.Persist(FACTS, fields(id="low", _confidence=0.5)),
    tree.Persist(FACTS, fields(id="low", _confidence=0.79)),
    tree.Mutate(FACTS, None, fields(_confidence=0.1)),
    tree.Persist(KEYS, fields(id="k1", body="again")),
    tree.Persist(KEYS, fields(id="k9")),
    tree.Persist(NOTES, fields(id="bad", n="many")),
    tree.Mutate(NOTES, None, fields(n="many")),
    tree.Persist(NOTES, fields(id="bad", absent_column="a")),
    tree.Purge(NOTES, "absent_column = 1"),
)

TABLELESS_FAULTS: Final[tuple[Maker, ...]] = (
    *(_failing_step(fail=status) for status in (500, 401)),
    *(_failing_step(fault=fault) for fault in ("cut", "garble", "error")),
    *(_failing_tool(fail=status) for status in (500, 404)),
    _failing_tool(fault="cut"),
    *map(_failing_write, _DISCONNECTED),
)
FAULTS: Final = (*TABLELESS_FAULTS, *map(_failing_write, _REJECTED))
"""Every node that can fail, with every cause that the world can script."""


def _over_budget(draft: Draft, place: Place) -> tree.Block:
    draft.settings.append("budget")
    return (call("Metered", v=tree.Text("first")), call("Metered", v=tree.Text("second")))


GATED: Final[dict[str, Maker]] = {
    "hibernate": lambda draft, place: () if place.in_par else (tree.Hibernate("wake", "1h"),),
    "budget": _over_budget,
    "resource": lambda draft, place: (tree.Persist(catalogue.WIRED, fields(id="a")),),
    # At the top level a compiler may refuse the write, which leaves nothing to compare.
    "capability": lambda draft, place: (tree.If(tree.Bool(True), (tree.Persist(catalogue.GUARDED, fields(id="a")),)),),
}
"""By the capability that a runner has to declare."""

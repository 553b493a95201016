from typing import Annotated

import pytest

from conformance.corpus.facts import facts_of
from conformance.language import parse, render, scope, tree
from conformance.language.constructs import shapes
from conformance.language.constructs.construct import CONSTRUCTS, construct
from conformance.reference.checker import Checker


def flow(body):
    return parse(f"flow F(q: String) {{ {body} }}").find(tree.Flow, "F")


@pytest.mark.parametrize(
    ("source", "read", "bound", "mentioned"),
    [
        ('step S use P { given: a apply: T ask: "${b.c} $d" output: List<R> }', "a b d", "S", "List P R T"),
        ('use T(x = a.output, y = ["${b}", c])', "a b c", "T_result", "T"),
        ('navigate G { query: "${a}" where: "x = \'${b}\'" from: seed as: hits }', "a b", "hits", "G"),
        ('persist s { x: "${a}" y: bare }', "a", None, "s"),
        ('retrieve s { limit: "${a}" as: rows }', "a", "rows", "s"),
        ("let x = a + b[c].contains(d)", "a b c d", "x", ""),
        ("for x in a { use T(v = b) }", "a", None, ""),
        ("recall x from M", "", "x", "M"),
        ("shield Gate on a -> b", "a", "b", "Gate"),
        ("weave [a, b.output] into c", "a b", "c", ""),
        ("associate L R using k { as: both }", "", "both", "L R"),
        ("ingest a into D { format: csv }", "a", "D", "D"),
        ("run Other(a, k: b) within C", "a b", None, "C Other"),
        ("perform E.Say(a)", "a", None, "E"),
        ("quant(observable: O) { yield a }", "", "expectation", "O"),
        ("teleport Gate to a", "Gate a teleport to", None, "Gate a teleport to"),
        ("step S { tint: zone }", "tint zone", "S", "tint zone"),
    ],
)
def test_what_a_statement_reads_binds_and_mentions(source, read, bound, mentioned):
    (node,) = flow(source).body
    assert sorted(scope.names_read(node)) == read.split()
    assert scope.name_bound(node) == bound
    assert sorted(scope.mentions(node)) == mentioned.split()


@pytest.mark.parametrize(
    ("body", "unbound"),
    [
        ("let a = q return a", ""),
        ("let a = a", "a"),
        ("if q { let a = 1 } return a", "a"),
        ("for x in q { let a = x } return x", "x"),
        ("par { let a = 1 let b = a } return b", "a b"),
        ('step S { retrieve s { as: r } ask: "${r} ${S}" } return r', "S"),
        ("let a = b teleport { let c = d } return e", "b"),
        ("handle E { Say(t) -> { resume(t) } } in { perform Say(t) }", "t"),
        ('step S { perform Say(S.output) stream { on_chunk: { ask: "${chunk}" } } }', ""),
        ("par { probe q let a = b }", "b"),
    ],
)
def test_unbound_names(body, unbound):
    assert sorted(scope.unbound_names(flow(body))) == unbound.split()


@pytest.mark.parametrize(
    ("body", "misplaced"),
    [
        ("for x in q { if x { break } } return q", ""),
        ("for x in q { par { if x { continue } } }", "continue"),
        ("par { if q { return q } remember q in M hibernate wake recall a }", "return remember hibernate"),
        ("handle E { Say() -> { if q { resume() } par { abort() } } } in { forward Say() }", "abort forward"),
        ("for x in q { stream { break } handle E { Say() -> { continue } } in { } }", "continue"),
        ("quant { if q { yield q } } yield q", "yield"),
        ("step S { par { use T() } use_tool T with v: q }", ""),
    ],
)
def test_where_a_statement_may_stand(body, misplaced):
    assert [node.construct.keyword for node in scope.misplaced(flow(body).body)] == misplaced.split()


def test_a_form_may_leave_its_step_only_if_it_is_also_a_statement():
    (step,) = flow("step S { retrieve s { } use_tool T with v: q }").body
    assert [scope.may_stand(form) for form in step.forms] == [True, False]
    assert not scope.may_stand(tree.Use("T"), [tree.Step])


def test_only_what_can_bear_on_a_flow_is_kept():
    needed = """
        type In { inner: Inner } type Inner { } tool T { resource: R } resource R { } lease L { resource: R }
        budget B { rate: 1 per hour on Tool(T) } axonstore d { } corpus C from axonstore { documents: d(id, title) }
        shield Gate { } persona Unbound { } context X { } run F() within X
        flow F(a: In) { use T() navigate C { } shield Gate on a -> b run Sub() }
    """
    unneeded = """
        type Out { } tool U { } budget Other { rate: 1 per hour on Tool(U) } axonstore e { } shield Spare { }
        flow G() { use U() use T() } run G() as Unbound axonendpoint E { execute: G } doubt { flow H() { } }
    """
    program = parse(needed + unneeded + "know { flow Sub() { } flow Unused() { } }")
    ambient = [each for each in program.all(tree.Declaration) if each.construct.ambient]
    reached = set(scope.reached(program, [*program.named("F"), *ambient]))
    assert reached == set(parse(needed + "flow Sub() { }").declarations)


def test_one_declaration_makes_a_construct_known_everywhere(monkeypatch):
    monkeypatch.setitem(CONSTRUCTS, tree.Place.FLOW, dict(CONSTRUCTS[tree.Place.FLOW]))

    @construct("ring <bell> ( <value> ) [-> <answer>] <body>", capability="bells")
    class Ring(tree.Statement):
        bell: Annotated[str, shapes.MENTION]
        value: Annotated[tree.Atom, shapes.ATOM]
        answer: Annotated[str | None, shapes.BINDING] = None
        body: Annotated[tree.Block, shapes.BLOCK] = ()

    source = "tool T { provider: http }\n\nflow F() {\n  ring B(q) -> a {\n    use T()\n  }\n}\n"
    program = parse(source)
    (ring,) = program.find(tree.Flow, "F").body
    assert (ring, render(program)) == (Ring("B", tree.Reference("q"), "a", (tree.Use("T"),)), source)
    assert ([*scope.names_read(ring)], scope.name_bound(ring), [*scope.mentions(ring)]) == (["q"], "a", ["B"])
    facts = facts_of(source, "F")
    assert (facts.cognitive, facts.sites[0].certain, facts.has("bells"), facts.has("ring>use")) == (
        False,
        True,
        True,
        True,
    )
    assert "`ring` as a statement is not supported" in Checker(program).check()[0].message

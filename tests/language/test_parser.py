from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.language import ParseError, parse, render, tokens, tree
from conformance.language.lexer import MAX_SIZE
from conformance.language.token_list import MAX_DEPTH

EVERYTHING = r"""
type Score(0.0..1.0)
type Lead { name: String, tags: [String]? }
tool Crm { provider: http runtime: "a/b" parameters: { s: String, xs: List<Int>? } timeout: 5s
  effects: <io, stream:drop_oldest> max_results: 3 output_type: Lead }
axonstore notes { backend: postgresql, connection: "env:DSN" confidence_floor: 0.8 on_breach: raise
  schema { id: Text primary_key n: Int not_null default 3 } }
corpus G { documents: [a, "two words"] relations: [cite(a, "two words", 0.5)] adaptive: false }
corpus L from axonstore { documents: d(id, title) relations: e(a, b, t, w) }
persona P { domain: ["x", "y"] tone: precise cite_sources: true }
anchor A { require: source on_violation: raise Oops }
memory M { store: session decay: 1h }
budget B { rate: 1 per hour on Tool(Crm) max: 5 per day on Tool(Crm) }
resource Db { kind: postgres endpoint: db.main-a }
axpoint E { method: POST path: "/p" execute: F transport: sse(openai) query: { n: Int } requires: [a.b] }
flow F(q: String) -> Lead {
  step S use P { given: [q] apply: Crm ask: "año \"${q}\"\n" output: Lead }
  use Crm(s = S.output, xs = [1, "2", true])
  use Crm on "x"
  navigate G query: "x" budget: 0 as: hits
  persist notes { id: "a" n: 1 kind: bare }
  retrieve from notes where "n > 1" as rows
  mutate notes { where: "n = 1", n: 2 }
  purge notes
  remember q in M
  recall back from M
  let n: Int = (1 + 2) * - q.length
  for x in rows { if not x.id.contains("a") or x[0] == "b" -> break else { continue } }
  par { hibernate wake 1h return [1] }
}
run F("x") as P constrained_by [A] effort: low
"""
QUICK = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def body(source):
    return parse(f"flow F() {{ {source} }}").all(tree.Flow)[0].body


def test_every_construct_survives_printing():
    program = parse(EVERYTHING)
    assert len(program.declarations) == 14
    assert parse(render(program)) == program
    assert hash(parse("\n" + EVERYTHING)) == hash(program)


def test_literals_keep_their_kind():
    (use,) = body('use T(a = "123", b = 123, c = ["1", 1.0, "a,b"])')
    items = (tree.Text("1"), tree.Number("1.0"), tree.Text("a,b"))
    assert [a.value for a in use.arguments] == [tree.Text("123"), tree.Number("123"), tree.ListOf(items)]


def test_precedence():
    assert body("let x = not a == b or c - d - e * f") == body("let x = ((not a) == b) or ((c - d) - (e * f))")


def test_blocks_can_be_walked_and_replaced():
    (outer,) = body("if a { par { let b = 1 } } else { let c = 2 }")
    assert [type(node) for node in tree.walk([outer])] == [tree.If, tree.Par, tree.Let, tree.Let]
    swapped = tree.with_blocks(outer, tree.blocks(outer)[::-1])
    assert (swapped,) == body("if a { let c = 2 } else { par { let b = 1 } }")


def test_the_lexer_tells_ranges_signs_and_durations_apart():
    found = tokens("/** doc */ import @a.b\n0..1 -2.5 10ms true")
    assert [token.text for token in found][:-1] == "import @ a . b 0 .. 1 -2.5 10ms true".split()  # noqa: SIM905
    assert found[-2] == ("bool", "true", 2, 16)


@pytest.mark.parametrize(
    ("source", "line", "column", "message"),
    [
        ("\n  # x", 2, 3, "Unexpected character '#'"),
        ('flow "', 1, 6, "Unterminated string"),
        ("/* x", 1, 1, "Unterminated comment"),
        ("1.", 1, 1, "decimal point"),
    ],
)
def test_text_that_does_not_lex_is_refused_with_its_place(source, line, column, message):
    with pytest.raises(ParseError, match=message) as caught:
        parse(source)
    assert (type(caught.value), caught.value.line, caught.value.column) == (ParseError, line, column)


@pytest.mark.parametrize(
    "nest",
    [
        lambda n: "if a { " * n + "let x = " + "a.contains(" * n + "1" + ")" * n + "}" * n,
        lambda n: "if a -> " * n + "let x = 1",
        lambda n: "let x = " + "(" * n + "1" + ")" * n,
        lambda n: "let x = " + "[" * n + "]" * n,
        lambda n: "stream { " * n + "}" * n,
        lambda n: "step S { par { " * (n // 2) + "}}" * (n // 2),
        lambda n: "let x: " + "List<" * n + "Int" + ">" * n + " = 1",
    ],
)
def test_depth_is_bounded(nest):
    program = parse(f"flow F() {{ {nest(MAX_DEPTH - 1)} }}")
    assert parse(render(program)) == program
    with pytest.raises(ParseError, match="deep"):
        body(nest(2000))


@pytest.mark.parametrize("chain", ["1" + " + 1" * 2000, "not " * 2000 + "a"], ids=["sum", "not"])
def test_a_chain_too_long_for_a_tree_stays_text(chain):
    (let,) = body(f"let x = {chain}")
    assert (let.pieces, "deep" in let.error.message) == ((f"let x = {chain}",), True)


def test_a_program_past_the_limit_is_not_read_to_its_end():
    with pytest.raises(ParseError, match="deep"):
        parse("flow F() { " + "if a { " * 50_000 + "# would not lex")


def test_a_block_is_read_once_however_often_the_node_around_it_fails():
    # Every level fails after its block. Reading that again each time would take 2 ** 70 steps.
    (outer,) = body("if a { " * 70 + "use T()" + " } else 5" * 70)
    assert [type(node) for node in tree.walk([outer])] == [tree.Opaque] * 70 + [tree.Use]


def test_size_is_bounded():
    with pytest.raises(ParseError, match="longer"):
        parse(" " * (MAX_SIZE + 1))


atoms = (
    st.builds(tree.Text, st.text(max_size=5))
    | st.sampled_from([tree.Number("-1"), tree.Number("2.5"), tree.Bool(True)])
    | st.builds(tree.Reference, st.just("a"), st.sampled_from([(), ("output", "b")]))
)
expressions = st.recursive(
    atoms,
    lambda inner: (
        st.builds(tree.Unary, st.sampled_from(["-", "not"]), inner)
        | st.builds(tree.Binary, st.sampled_from(list(tree.PRECEDENCE)), inner, inner)
        | st.builds(tree.Member, inner, st.just("m"), st.none() | st.tuples(inner))
        | st.builds(tree.Index, inner, inner)
    ),
    max_leaves=8,
)


@QUICK
@given(expressions)
def test_any_expression_survives_printing(expression):
    program = tree.Program((tree.Flow("F", body=(tree.Let("x", expression),)),))
    assert parse(render(program)) == program


@QUICK
@given(st.integers(0, len(EVERYTHING)), st.integers(0, 12), st.text('{}()[]"\\:,.-1a \0', max_size=3))
def test_damaged_text_is_refused_or_survives_printing(start, length, patch):
    program = tree.Program()
    with suppress(ParseError):
        program = parse(EVERYTHING[:start] + patch + EVERYTHING[start + length :])
    assert parse(render(program)) == program


def test_nodes_are_equal_by_kind_and_content_wherever_they_stand():
    assert tree.Break(line=1) == tree.Break(line=2)
    assert len({tree.Break(line=1), tree.Break(line=2), tree.Continue(line=1)}) == 2
    assert tree.Return(tree.Text("a")) != tree.Return(tree.Text("b"))
    assert repr(tree.Return(tree.Text("a"), line=3)) == "Return(value=Text(value='a'))"

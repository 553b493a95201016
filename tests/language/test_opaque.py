"""What the parser does not know is kept, one node at a time, and prints back."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.language import ParseError, parse, render, tokens, tree
from conformance.language.printer import render_statement
from tests.language import fragments

PROGRAMS = [
    *(fragments.program(body) for body in fragments.STATEMENTS),
    *(
        fragments.program(f'handle Note {{ Say(t) -> {{ resume() }} }} in {{ step S {{ {form} ask: "b" }} }}')
        for form in fragments.FORMS
    ),
    *(fragments.program(fields=fields) for fields in fragments.ENDPOINT_FIELDS),
]


def body(source):
    return parse(f"flow F() {{ {source} }}").find(tree.Flow, "F").body


def words(source):
    return [token.text for token in tokens(source)]


def keywords(nodes):
    return [node.construct.keyword for node in nodes]


def test_every_fragment_parses_and_prints():
    for source in (*PROGRAMS, *map(fragments.program, fragments.REFUSED_STATEMENTS)):
        program = parse(source)
        assert program.find(tree.Flow, "F").body[0] == tree.Step("A", "a")
        assert parse(render(program)) == program


def test_all_that_runs_has_a_node_of_its_own():
    for source in PROGRAMS:
        unread = [part for declared in parse(source).all(tree.Declaration) for part in tree.opaque_parts(declared)]
        assert not unread, source.splitlines()[-2:]


def test_every_construct_has_a_fragment():
    met = set()
    for source in PROGRAMS:
        for declared in parse(source).all(tree.Declaration):
            met.update(map(type, tree.contents(declared)))
    declared = {each.node for by_word in tree.CONSTRUCTS.values() for alike in by_word.values() for each in alike}
    of_the_laws = {node for node in declared if node and not node.CONSTRUCT.capability}
    assert declared - met - of_the_laws == {None, tree.Budget}


def test_a_loop_or_a_condition_after_a_statement_is_no_part_of_it():
    assert keywords(body("probe a for x in b { } validate a if confidence < 1 -> refine a")) == [
        *("probe", "for", "validate", "if")
    ]


@pytest.mark.parametrize("source", fragments.STATEMENTS + fragments.REFUSED_STATEMENTS)
def test_a_statement_takes_in_neither_of_its_neighbours(source):
    before, *own, after = body(f"transact X {source} consensus Y")
    assert (before.pieces, tuple(own), after.pieces) == (("transact X",), body(source), ("consensus Y",))
    assert "" not in keywords(own)
    assert all(node.construct.places for node in own)


@pytest.mark.parametrize("form", fragments.FORMS)
def test_a_form_leaves_the_steps_own_fields_alone(form):
    (step,) = body(f'step S {{ given: q {form} ask: "b" output: T }}')
    assert (step.given, step.ask, step.output) == (tree.Reference("q"), "b", tree.Type("T"))
    assert step.forms or step.reason


def test_each_declaration_is_one_node():
    program = parse(" ".join(fragments.DECLARATIONS))
    assert all(found.construct.places for found in program.declarations)
    assert len(program.declarations) == 46
    assert program.find(tree.Flow, "Sure").body == (tree.Step("T", "t"),)
    assert program.find(tree.Record, "Chart").compliance == ("HIPAA",)


def test_an_unknown_node_keeps_its_text_and_loses_its_comments():
    (node,) = body('teleport  a.b /* why */ to "x\\"\ny" {\n      speed: [1,2] // fast\n}')
    assert render_statement(node) == 'teleport a.b to "x\\"\\ny" {\n  speed: [1,2]\n}'
    assert (node.keyword, node.line, node.words) == ("teleport", 1, ("teleport", "a", "b", "to", 'x"\ny', "speed"))


def test_an_unknown_field_is_neither_skipped_nor_moved():
    source = 'purge s { wher: "a = 1" where: "b = 2" }'
    (purge,) = body(source)
    assert (purge.where, keywords(purge.unknown)) == ("b = 2", ["wher"])
    assert [word for word in words(render_statement(purge)) if word != ","] == words(source)


def test_a_key_after_a_form_with_no_braces_stays_with_the_form():
    (step,) = body('step S { navigate G query: "x" recall: episodic as: hits ask: "b" }')
    assert (step.forms[0].pieces, step.ask) == (('navigate G query: "x" recall: episodic as: hits',), "b")


def test_statements_inside_an_unknown_block_can_be_walked_deleted_and_hoisted():
    (catch,) = body("catch Note { Say(t) -> { use A() resume() } } in { if q { use B() } }")
    assert keywords(tree.walk([catch])) == ["catch", "use", "resume", "if", "use"]
    clause, region = tree.blocks(catch)
    smaller = tree.with_blocks(catch, [clause[1:], ()])
    assert body(render_statement(smaller)) == (smaller,)
    assert words(render_statement(smaller)) == words("catch Note { Say(t) -> { resume() } } in { }")
    assert region == body("if q { use B() }")


@pytest.mark.parametrize("source", ["focus P { select: [a] }", "forge X { use: 1 }", "ingest a into B { limits { } }"])
def test_braces_that_hold_fields_are_no_block(source):
    assert len(list(tree.walk(body(source)))) == 1


def test_a_known_keyword_in_an_unknown_spelling_spoils_that_node_alone():
    nodes = body("let a = 1 if a { use A() } else if b { use B() } return a + 1 use C()")
    assert [type(node) for node in nodes] == [tree.Let, tree.Opaque, tree.Opaque, tree.Use]
    assert keywords(tree.walk(nodes)) == ["let", "if", "use", "use", "return", "use"]


PIECES = [*"{}{}()[]:,.<>=\n\n", "->", "step S", "if a", "else", "for x in y", "use T", "par", "break", "ask:", "as"]
PIECES += ["probe", "handle", "navigate G", "query:", "retrieve s", "x", "1", '"a"', "type A", "run F", "know", "{ }"]
PIECES += ["stream", "on_chunk:", "A()", "in", "weave", "reason", "use_tool T with", "explore P", "on", "quant"]
FRAMES = ["%s", "tool T { %s }", "axonstore s { %s }", "flow F() { %s }", "flow F() { step S { %s } }"]
FRAMES += ["agent A { %s }", "flow F() { handle E { %s } in { } }", "flow F() { stream { %s } }"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=10), st.sampled_from(FRAMES))
def test_any_tokens_parse_and_print_to_the_same_tree(pieces, frame):
    program = parse(frame % " ".join(pieces))
    assert parse(render(program)) == program


@pytest.fixture
def compiled(axon_binary, tmp_path):
    """What the compiler makes of a program, without positions. None if it refuses it."""

    def without_positions(node):
        return {key: value for key, value in node.items() if key not in ("source_line", "source_column")}

    def compile_source(source):
        (tmp_path / "p.axon").write_text(source, encoding="utf-8")
        command = [axon_binary, "compile", "p.axon", "--backend", "ollama", "--stdout"]
        done = subprocess.run(command, capture_output=True, cwd=tmp_path, env={}, timeout=60)
        return None if done.returncode else json.loads(done.stdout, object_hook=without_positions)

    return compile_source


def test_every_fragment_prints_to_what_compiles_the_same(compiled):
    for source in PROGRAMS:
        original = compiled(source)
        assert original, source.splitlines()[-2:]
        assert compiled(render(parse(source))) == original, source.splitlines()[-2:]


def test_a_folder_of_programs_prints_to_what_compiles_the_same(compiled):
    if not os.environ.get("AXON_PROGRAMS"):
        pytest.skip("set AXON_PROGRAMS to a folder of .axon programs, such as axon-lang's source tree, to run this")
    accepted = 0
    for path in sorted(Path(os.environ["AXON_PROGRAMS"]).rglob("*.axon")):
        source = path.read_text(encoding="utf-8")
        original = compiled(source)
        program = None
        with suppress(ParseError):
            program = parse(source)
        if program is not None:
            assert parse(render(program)) == program, path
        assert (program and compiled(render(program))) == original, path
        accepted += original is not None
    assert accepted

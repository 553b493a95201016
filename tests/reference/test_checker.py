"""The checker, through the commands that show it."""

import json

import pytest

from conformance import __version__
from conformance.language import parse
from conformance.reference.checker import Checker
from conformance.reference.cli import main

SHARED = """tool T { provider: http parameters: { n: Int, s: String?, f: Float?, xs: List<Int>? } }
tool Loose { provider: http } axonstore db { backend: postgresql schema { id: Text primary_key n: Int } }
"""


@pytest.fixture
def command(tmp_path, capsys):
    def invoke(name, body, *options):
        (tmp_path / "p.axon").write_text(f"{SHARED}flow F(q: String, k: Int) {{ {body} }}")
        return main([name, str(tmp_path / "p.axon"), *options]), *capsys.readouterr()

    return invoke


@pytest.mark.parametrize("place", ["%s", "par { if q { %s } }"])
@pytest.mark.parametrize(
    ("bad", "good", "message"),
    [
        ("use T(n = 1, z = 1)", "use T(n = 1, f = 1)", "has no parameter 'z'"),
        ("use T(n = 1, n = 1)", "use T(n = 1)", "Duplicate argument 'n'"),
        ('use T(s = "1")', 'use T(n = 1, s = "1")', "Missing required argument 'n'"),
        ('use T(n = "abc")', 'use T(n = "${q}")', "expected Int, got String"),
        ("use T(n = 1.5)", "use T(n = 1)", "expected Int, got Float"),
        ("use T(n = 1, xs = [true])", "use T(n = 1, xs = [1])", "got List<Bool>"),
        ("use T(n = q)", "use T(n = k)", "(from reference 'q')"),
        (
            "step S { output: String } use T(n = S.output)",
            "step S { output: Int } use T(n = S.output)",
            "S.output",
        ),
        ("use Nope()", "use Loose()", "Unknown tool 'Nope'"),
        ("use db()", "use Loose()", "not a tool"),
        ("step S { given: k apply: F }", "step S { given: q apply: F }", "expected String, got Int"),
        ("purge nope", "purge db", "Undefined axonstore"),
        ("persist db { n: 1 }", "persist db { id: a }", "axon-T803"),
        ('purge db { where: "z = 1" }', 'purge db { where: "n = 1" }', "axon-T801"),
        ("if q + 1 { }", "if k + 1 { }", "axon-T810"),
    ],
)
def test_a_fault_is_refused_and_its_twin_accepted(command, place, bad, good, message):
    code, _, errors = command("check", place % bad, "--no-color")
    assert code == 1
    assert errors.startswith("X p.axon  1 error(s)\n  error [line 3]: ")
    assert message in errors
    assert command("check", place % good, "--strict")[0] == 0


def test_w004_warns_and_fails_only_when_strict(command):
    code, output, _ = command("check", "par { step S { apply: T } }")
    assert code == 0
    assert "  warning [line 3]: warning[axon-W004]" in output
    assert "use T(n = …, s = …, f = …, xs = …)" in output
    assert command("check", "step S { apply: T }", "--strict")[0] == 1


def test_compile_describes_the_program(command):
    described = json.loads(command("compile", "use T(n = 1)", "-b", "ollama", "--stdout")[1])
    assert [p["type_name"] for p in described["flows"][0]["parameters"]] == ["String", "Int"]
    assert described["tools"][0]["parameters"][3] == {
        "name": "xs",
        "type_name": "List<Int>",
        "optional": True,
    }
    assert described["axonstore_specs"][0]["column_schema"]["columns"][0]["primary_key"] is True


def test_unreadable_input_and_version(command, tmp_path, capsys):
    assert command("check", "#")[2].startswith("X p.axon:3:29  Parse error")
    assert (main(["check", str(tmp_path / "none")]), main(["check", str(tmp_path)])) == (2, 2)
    assert main(["version"]) == 0
    assert capsys.readouterr().out == f"axon-reference {__version__}\n"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("flow F() { mint A as b }", "`mint` as a statement is not supported"),
        ("flow F() { par { if a { teleport b } } }", "Expected a statement or '}', found name 'teleport'"),
        ('flow F() { purge s { wher: "a = 1" } }', "the field 'wher' of `purge` is not supported"),
        ('flow F() { retrieve s { aggregate: "count" } }', "the field 'aggregate' of `retrieve` is not supported"),
        ("flow F() { if a { } else if b { } }", "`else if` (write `else { if ... }`) is not supported"),
        ("flow F() { return a + 1 }", "an expression after `return` (bind it with `let` first) is not supported"),
        ("flow F() { break }", "`break` is only valid inside a `for` body"),
        ("flow F() { step S { use T() } }", "`use` is not valid inside a `step`"),
        ('flow F() { step S { retrieve s { group_by: "a" } } }', "the field 'group_by' of `retrieve` is not supported"),
        ("flow F() { use T(a = 1 }", "Expected ',' or ')', found symbol '}'"),
        ("flow F() {", "found the end of the file"),
        ("scope S { }", "`scope` as a declaration is not supported: it is outside the AXON fragment"),
        ("know { type T compliance [GDPR] { } }", "`compliance` on a type is not supported"),
        ("type T compliance [GDPR] { }", "`compliance` on a type is not supported"),
        ("run F() on_failure: retry(times: 2)", "`on_failure` with arguments is not supported"),
        ('corpus C from mcp("a", "b")', "`corpus from mcp` is not supported"),
        ('axonstore s { schema: "public.s" }', "a schema kept outside the program is not supported"),
        ("tool T { provider: http, runtime: t }", "Expected a word, found symbol ','"),
    ],
)
def test_what_the_parser_lets_through_and_the_reference_lacks_is_refused_by_name(source, words):
    (error,) = Checker(parse(f"\n{source}")).check()
    assert (error.line, error.warning) == (2, False)
    assert words in error.message

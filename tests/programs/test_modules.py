"""`import` between a project's files."""

import pytest

from conformance.language import parse, tree
from tests.programs.projects import refusal, take, write
from tests.support import case_text

LIB = 'tool Probe { provider: http runtime: "https://crm.example/x" parameters: { v: String } }\n'
USES = 'flow F() { use Probe(v = "a") }\n'


def test_an_imported_tool_is_pointed_at_the_spy(cli, tmp_path, runtime):
    write(tmp_path, {"lib.axon": LIB + "tool Spare { provider: http }", "main.axon": "import lib.{Probe}\n" + USES})
    done = cli("check", *runtime, ".", "--json")
    assert (done.code, done.json["cases"], done.json["clauses"]["mode.effects"]["sse"]) == (0, 1, "pass")
    assert done.json["programs"]["main.axon"]["unexercised"] == {}
    assert "crm.example" not in (tmp_path / "out/check/results.jsonl").read_text()


def test_a_compilers_complaint_is_placed_in_the_module(cli, tmp_path, runtime):
    write(tmp_path, {"a.axon": LIB, "b.axon": "\nflow G() {\n use Gone() }"})
    write(tmp_path, {"main.axon": "import a.{Probe} import b.{G}\n" + USES})
    done = cli("check", *runtime, "main.axon")
    assert (done.code, "REFUSED  b.axon:3: " in done.err, "line 3 of b.axon" in done.err) == (2, True, True)


@pytest.mark.parametrize("line", ["import lib.tools.{Probe}", "import lib.tools { Probe } @allow_downgrade"])
def test_modules_come_whole_once_and_first_but_without_their_runs(tmp_path, line):
    files = {
        "lib/base.axon": "persona First { } type T { a: String }",
        "lib/tools.axon": f"import lib.base.{{T}}\n{LIB}flow Demo(t: T) {{ }} run Demo()",
        "main.axon": f"{line}\nimport lib.base.{{T}}\npersona Second {{ }}\n{USES}",
    }
    taken = take(tmp_path, files)
    assert ([case.id for case in taken.cases], taken.refused) == (["main", "lib/tools"], [])
    program = parse(taken.cases[0].source)
    assert [persona.name for persona in program.all(tree.Persona)] == ["First", "Second"]
    assert program.all(tree.Run) == ()


def test_the_root_can_be_another_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AXON_MODULES_ROOT", "shared")
    taken = take(tmp_path, {"shared/lib.axon": LIB, "app/main.axon": "import lib.{Probe}\n" + USES}, "app")
    assert list(taken.cases[0].facts.tools) == ["Probe"]


def test_a_case_file_imports_too(tmp_path):
    files = {"lib.axon": LIB, "main.axon": case_text("import lib.{Probe}\n" + USES, 'about = "x"')}
    [case] = take(tmp_path, files).cases
    assert (case.facts.tools["Probe"].slug, case.facts.parsed) == ("Probe", True)


@pytest.mark.parametrize(
    ("main", "lib", "said"),
    [
        ("import lbi.{Probe}", LIB, "main.axon:2: `import lbi` means lbi.axon, and there is no such file"),
        ("import lib.{Prob}", LIB, 'main.axon:2: lib.axon declares no "Prob". Did you mean "Probe"?'),
        ("import lib", LIB, "main.axon:2: `import lib` does not name"),
        ("import @scope.lib.{Probe}", LIB, "main.axon:2: `import @` does not name"),
        ("import lib.{T}", LIB + "type T { }", 'main.axon:3: "Probe" is declared in lib.axon, and is not imported'),
        ("import lib.{Probe}", LIB + "import main.{F}", "lib.axon:2: The imports go in a circle"),
        ("import lib.{Probe}", LIB + "upstream U { }", "lib.axon:2: `upstream U` dials a vendor"),
        ("import lib.{Probe}\nupstream U { }", LIB, "main.axon:3: `upstream U` dials a vendor"),
        ("import lib.{Probe}", LIB + "flow G() {", 'lib.axon:2: This "{" is never closed'),
    ],
)
def test_a_fault_is_told_in_its_own_file(tmp_path, main, lib, said):
    assert refusal(tmp_path, {"lib.axon": lib, "main.axon": f"\n{main}\n{USES}"}, "main.axon").startswith(said)

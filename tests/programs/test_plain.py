"""From a plain program to its cases."""

from types import SimpleNamespace

import pytest

from conformance.adapters import Target
from conformance.language import parse
from conformance.model.case import Table
from conformance.model.errors import InputError
from conformance.programs.cases.plain import flow_case, read_program
from conformance.programs.modules import LinkedProgram
from conformance.programs.options import CheckOptions
from conformance.programs.paths import files_by_id
from conformance.programs.places import Part, SourceMap
from conformance.programs.refusal import Refusal
from conformance.programs.world.accesses import accesses
from conformance.programs.world.schema import Schema
from conformance.programs.world.tables import GivenTables
from tests.programs.projects import NoCompiler

STORE = 'axonstore s { backend: postgresql connection: "env:REAL" %s }\n'
TYPED = """type Risk(0.0..10.0)
type Order compliance [GDPR] { id: Uuid, lines: List<Line>, parent: Order? }
type Line { n: Int }
flow F(who: String, n: Int, ok: Bool, r: Risk, order: Order, tags: [String], raw: Json) { }"""


def program(source, sql="", **args):
    schema = Schema.read(sql, "t.sql")
    linked = LinkedProgram(source, SourceMap((Part("p.axon"),)))
    read = read_program(linked, "p", NoCompiler(Target()), CheckOptions(args, schema), has_sql=bool(sql))
    cases = {flow: flow_case(read, flow, args, GivenTables(schema, made_up_rows=not sql)) for flow in read.flows}
    return SimpleNamespace(cases=cases, notes=read.notes, whole=read.whole)


def test_arguments_are_made_up_from_the_types():
    assert program(TYPED).cases["F"].args == {
        "who": "sample_who",
        "n": 2,
        "ok": True,
        "r": 5.0,
        "order": {"id": "00000000-0000-4000-8000-000000000001", "lines": [{"n": 2}, {"n": 2}]},
        "tags": ["sample_tags_1", "sample_tags_2"],
        "raw": {"sample": 1},
    }


def test_a_given_argument_is_read_by_its_type():
    args = program(TYPED, who="007", n="7", ok="false", r="1", order='{"id": "x"}', tags="[]", raw="3").cases["F"].args
    assert args == {"who": "007", "n": 7, "ok": False, "r": 1, "order": {"id": "x"}, "tags": [], "raw": 3}


@pytest.mark.parametrize("wrong", [{"n": "1.5"}, {"n": "true"}, {"ok": "1"}, {"tags": "a,b"}, {"r": "NaN"}])
def test_an_argument_of_the_wrong_type_is_an_error(wrong):
    with pytest.raises(InputError, match=f"--arg {next(iter(wrong))} is not a valid"):
        program(TYPED, **wrong)


def test_a_table_comes_from_the_schema_and_made_up_text_fits_it():
    schema = "schema { id: Uuid primary_key n: Int not_null default 3 x: Float }"
    case = program(STORE % schema + 'flow F(key: String) { persist into s { id: "${key}" } }').cases["F"]
    assert case.tables == {"s": Table({"id": "uuid primary key", "n": "int", "x": "real"})}
    assert case.args == {"key": "00000000-0000-4000-8000-000000000001"}


def test_a_table_is_inferred_from_the_columns_that_are_named():
    flow = """flow F(id: String) {
        persist into s { id: "${id}" n: 1 _confidence: 1 }
        retrieve s { where: "n > 0.5 and ok = true and id like 'a = 1'" order_by: "at desc" as: r } }"""
    table = program(STORE % "confidence_floor: 0.5" + flow).cases["F"].tables["s"]
    assert table.columns == {"id": "text", "n": "double", "_confidence": "double", "at": "text", "ok": "bool"}
    assert table.rows == ({"id": "sample_id", "n": 0.5, "_confidence": 1, "at": "sample_at", "ok": True},)


@pytest.mark.parametrize("body", ["persist into s", 'persist into s { n: "many" } purge s { where: "n > 1" }'])
def test_a_table_that_cannot_be_inferred_has_to_be_given(body):
    source = STORE % "" + f"flow F() {{ {body} }}"
    with pytest.raises(Refusal, match="--sql"):
        program(source)
    assert program(source, sql="create table s (n text)").cases["F"].tables == {}


def test_a_flow_is_not_burdened_with_anothers_store_or_hibernate():
    cases = program(STORE % "" + "flow A() { purge s hibernate wake 1h }\nflow B() { return 1 }").cases
    assert [(case.id, case.uses_database, case.facts.has("hibernate")) for case in cases.values()] == [
        ("p:A", True, True),
        ("p:B", False, False),
    ]
    assert cases["B"].source.split("\n")[2] == "flow B() { return 1 }"


@pytest.mark.parametrize(
    ("body", "races"),
    [
        ("par { mutate s { n: 1 } mutate s { n: 2 } }", True),
        ("par { persist into s { n: 1 } persist into s { n: 2 } } retrieve s { as: r }", True),
        ("par { persist into s { n: 1 } persist into s { n: 2 } }", False),
        ("par { retrieve s { as: a } retrieve s { as: b } } purge s", False),
    ],
)
def test_only_branches_that_race_run_in_turn(body, races):
    read = program(STORE % "" + f"flow F() {{ {body} }}")
    assert (read.cases["F"].facts.has("par"), len(read.notes)) == (not races, races)


def test_a_word_that_an_anchor_shares_does_not_show_a_persona():
    source = 'persona Reviewer { domain: ["compliance"] } anchor Rule { require: compliance } flow F() { }'
    assert program(source).cases["F"].facts.personas == {"Reviewer": ("Reviewer", "conformance_persona_1")}


def test_every_persona_and_anchor_has_a_marker_of_its_own():
    source = """persona A { domain: ["law",] } persona B { tone: formal }
    anchor C { require: cite } anchor NoBias { } anchor WellFounded { }
    flow F() { } run F() constrained_by [C, NoBias]"""
    case = program(source).cases["F"]
    assert case.facts.personas == {"A": ("conformance_persona_1",), "B": ("conformance_persona_2",)}
    assert list(case.facts.anchors.values()) == [("conformance_anchor_1",), ("NoBias",), ("WellFounded",)]
    read = parse(case.source).declarations
    assert read[0].settings[0].value[0].value == "law"
    assert (read[-1].anchors, read[-1].line) == (("conformance_anchor_1", "NoBias"), 3)


def test_a_store_is_seen_inside_what_the_parser_does_not_know():
    flow = """flow F() { stream { persist into s { n: 1 } }
    step S { retrieve s { aggregate: "sum(x)" group_by: "g" } } if context == 1 { purge s { where: "ok = true" } } }"""
    columns = program(STORE % "" + flow).cases["F"].tables["s"].columns
    assert columns == {"n": "bigint", "g": "text", "x": "double", "ok": "bool"}


def test_a_column_may_be_json_with_a_lens():
    case = program(STORE % "schema { p: Json<Pet> not_null }" + "flow F() { persist into s { p: 1 } }").cases["F"]
    assert case.tables["s"].columns == {"p": "json not null"}


def test_a_flow_that_cannot_be_read_is_refused_with_its_line():
    with pytest.raises(Refusal, match="Expected") as refusal:
        program("flow A() { }\nflow B(x = 1) { }")
    assert refusal.value.line == 2


def test_ids_never_collide_and_old_witnesses_are_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/x.axon", "a/deep/y.axon", "b/x.axon", "a/out/axon-conformance.files", "a/out/findings/w.axon"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    paths = [(tmp_path / name).relative_to(tmp_path) for name in ("a", "b/x.axon", "a/x.axon")]
    assert list(files_by_id(paths)) == ["a/x", "deep/y", "b/x"]


def test_a_budget_bears_only_on_the_flows_that_spend_it():
    source = "tool T { } budget B { rate: 1 per hour on Tool(T) } flow A() { use T() } flow Free() { }"
    assert [case.facts.has("budget") for case in program(source).cases.values()] == [True, False]


def test_the_stores_under_a_corpus_are_read_by_its_walk():
    source = """axonstore d { backend: postgresql } axonstore e { backend: postgresql }
    corpus C from axonstore { documents: d(id, title) relations: e(a, b, t, w) }
    flow F() { navigate C { query: "q" output: hits } }"""
    read = program(source)
    assert [(access.store, access.statement.output) for access in accesses(read.whole)] == [
        ("d", "hits"),
        ("e", "hits"),
    ]
    assert read.cases["F"].tables["e"].columns == {"a": "text", "b": "text", "t": "text", "w": "double"}


def test_a_flow_that_is_run_stays_in_the_others_cases():
    assert "flow A" in program("flow A() { } flow B() { } run A()").cases["B"].source

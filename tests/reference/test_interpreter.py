"""The interpreter against scripted ports, with each kind of table."""

import sqlite3
import uuid
from contextlib import closing

import psycopg
import pytest

from conformance.bench.postgres import Postgres
from conformance.language import parse, tree
from conformance.reference.context import Context
from conformance.reference.database import SqlDatabase
from conformance.reference.interpreter import Interpreter
from conformance.reference.memory import MemoryDatabase, MemoryTable
from conformance.reference.parts import Parts
from conformance.reference.ports import Ports
from conformance.reference.values import dump, load


class World:
    def __init__(self):
        self.calls, self.prompts = [], []

    def call(self, tool, arguments):
        self.calls.append(arguments)
        return "done"

    def reply(self, messages, tools):
        self.prompts.append(messages)
        yield messages[-1]["content"]


def run(body, extra="", database=None, dsn="x", document=None):
    program = parse(f"""{extra} flow F(q: String, doc: Json) {{ {body} }} tool Bare {{ }}
    tool T {{ provider: http parameters: {{ s: String?, n: Int?, f: Float?, b: Bool?, xs: [String]? }} }}""")
    world = World()
    ports = Ports(world, world, database or MemoryDatabase({}), {"DSN": dsn})
    context = Context(program, program.find(tree.Flow, "F"), ports)
    return Interpreter(context, Parts()).run({"q": '{"a": [1, "ñ"], "z": "007"}', "doc": dump(document)}), world


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ("5.0 / 2", "2.5"),
        ("1 / 0", ""),
        ("9223372036854775807 + 1", ""),
        ("9223372036854775807 > 9223372036854775806", "true"),
        ("10 > 9 and not false", "true"),
        ("true or 1 / 0", "true"),
        ("q.a[1]", "ñ"),
        ("q.z.length", "3"),
        ("q.z == q.z", "true"),
        ('q.a.contains("ñ")', "true"),
    ],
)
def test_expressions(expression, value):
    assert run(f"let x = {expression} return x")[0].result == value


@pytest.mark.parametrize(
    ("leaf", "question", "answer"),
    [
        ("5", "doc[0].as_int.is_null", "true"),
        ("5", "doc[0].as_string", "5"),
        (5, "doc[0].as_float", "5"),
        (True, "doc[0].as_int.is_null", "true"),
        ([], "doc[0].as_string.is_null", "true"),
        ("", "doc[0].is_null", "false"),
        ("null", "doc[0].is_null", "false"),
        (None, "doc[0].is_null", "true"),
        ("abc", "doc[0][0].is_null", "true"),
        ('{"key": 1}', "doc[0].key.is_null", "true"),
        ({"taint": "a", "rows": [1, 2, 3]}, "doc[0].length", "2"),
    ],
)
def test_a_part_of_a_document_keeps_its_type(leaf, question, answer):
    _, world = run(f"let x = {question} use T(s = x)", document=[leaf])
    assert world.calls == [{"s": answer}]


def test_arguments_are_typed():
    _, world = run('let k = 5 use T(s = "123", n = k, f = 1, b = true, xs = ["a,b", "1", k])')
    assert repr(world.calls) == repr([{"s": "123", "n": 5, "f": 1.0, "b": True, "xs": ["a,b", "1", "5"]}])


@pytest.mark.parametrize(("body", "cause"), [("use T(n = q)", "'n' must be Int"), ("use Bare()", "no provider")])
def test_a_call_that_cannot_be_made_aborts(body, cause):
    outcome, world = run(body)
    assert cause in outcome.error
    assert world.calls == world.prompts == []


def test_control_flow_and_memory():
    _, world = run("""let xs = ["a", "b", "c", "d"] step S { ask: "s" } let o = S.output remember o in M
    for x in xs { if x == "b" { continue } if x == "d" { break } recall r from M use T(s = "${x}${r}") }""")
    assert world.calls == [{"s": "as"}, {"s": "cs"}]


def test_par_files_results_in_source_order_and_drops_bindings():
    outcome, _ = run('par { step A { ask: "a" } use T(s = "x") } return "${A}"')
    filed = [(entry.name, entry.result) for entry in outcome.entries]
    assert filed == [("Par", "a\ndone"), ("A", "a"), ("T", "done"), ("return", "${A}")]


def test_hibernate_halts():
    outcome, world = run('if true { hibernate wake 1h } use T(s = "after")')
    assert (outcome.error, world.calls) == (None, [])


@pytest.mark.parametrize(("ask", "calls", "breaches"), [("bare", 3, ("A",)), ("cited [1]", 1, ())])
def test_persona_and_anchor(ask, calls, breaches):
    extra = """persona P { domain: ["one"] } persona Q { domain: ["two"] } run F() as Q
    anchor RequiresCitation { require: mark }"""
    outcome, world = run(f'step A {{ ask: "{ask}" }}', extra)
    system = world.prompts[0][0]["content"]
    assert ["one" in system, "two" in system, "mark" in system] == [False, True, True]
    assert (len(world.prompts), outcome.breaches, outcome.error) == (calls, breaches, None)


@pytest.mark.parametrize(
    ("fields", "hits"),
    [
        ('query: "aa bb cc"', "root\nbb_cc\naa"),
        ('query: "aa bb cc" budget: 2', "root\nbb_cc"),
        ('query: "dd"', "root"),
        ('query: "dd" from: aa', "aa\ndd"),
    ],
)
def test_the_walk(fields, hits):
    corpus = """corpus G { documents: [root, aa, bb_cc, dd]
    relations: [cite(root, aa, 1), cite(root, bb_cc, 0.1), cite(aa, dd, 1)] }"""
    assert run(f"navigate G {{ {fields} }}", corpus)[0].result == hits


def test_no_graph_is_empty():
    outcome, world = run('navigate G { query: "aa" }', "corpus G { documents: [aa] }")
    assert (outcome.result, world.prompts) == ("", [])


COLUMNS = {
    "id": "text",
    "n": "int",
    "r": "real",
    "b": "boolean",
    "m": "numeric(4,2)",
    "j": "jsonb",
    "t": "timestamptz",
    "_confidence": "double precision",
}


@pytest.fixture(scope="module")
def postgres_dsn(postgres_url):
    with closing(Postgres(postgres_url)) as database:
        yield database.dsn


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def stored(request, tmp_path):
    """Runs a body against one empty table, written `S`."""
    name = f"t_{uuid.uuid4().hex}"
    create = f"create table {name} ({', '.join(map(' '.join, COLUMNS.items()))}, primary key (id))"
    database, dsn = SqlDatabase(), f"sqlite://{tmp_path}/db"
    if request.param == "memory":
        database = MemoryDatabase({name: MemoryTable(COLUMNS, not_null=["id"], unique=[("id",)])})
    elif request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "db")) as connection:
            connection.execute(create)
    else:
        dsn = request.getfixturevalue("postgres_dsn")
        with psycopg.connect(dsn) as connection:
            connection.execute(create)

    def execute(body, floor=""):
        store = f'axonstore {name} {{ backend: postgresql connection: "env:DSN" {floor} }}'
        return run(body.replace(" S ", f" {name} "), store, database, dsn)[0]

    return execute


def test_values_come_back_typed(stored):
    write = 'persist S { id: "007" n: " 5" r: 0.1 b: "yes" m: 1.505 j: "[1, 2]" t: "2020-01-01T01:00:00+01" }'
    (row,) = load(stored(write + " retrieve S { }").result)["rows"]
    expected = ["007", 5, 0.1, True, "1.51", [1, 2], "2020-01-01T00:00:00+00:00", None]
    assert repr([row[column] for column in COLUMNS]) == repr(expected)


def test_filters_and_order(stored):
    stored('persist S { id: "a" n: 2 } persist S { id: "B" n: 10 } persist S { id: "c" }')
    for fields, expected in {
        'order_by: "n"': "aBc",
        'order_by: "n desc" limit: 2': "cB",
        'where: "n = 2.4"': "",
        'where: "n != 2"': "B",
        "where: \"id like 'b%' or n = null\"": "c",
        "where: \"id = 'a' or id = 'B' and n > 10\"": "a",
        "where: \"id = '${evil}'\"": "",
    }.items():
        outcome = stored(f"let evil = \"a' or id = 'B\" retrieve S {{ {fields} }}")
        assert "".join(row["id"] for row in load(outcome.result)["rows"]) == expected, fields
    outcome = stored('mutate S { where: "n > 0" n: 7 } purge S { where: "n = 7" }')
    assert [entry.result.split()[1] for entry in outcome.entries] == ["2", "2"]


def test_a_refused_write_changes_nothing(stored):
    stored('persist S { id: "a" _confidence: 0.8 } persist S { id: "b" _confidence: 1 }')
    before = stored('retrieve S { order_by: "id" }').result
    for write, cause in {
        'persist S { id: "c" }': "confidence_floor",
        "mutate S { _confidence: 0.1 }": "confidence_floor",
        "persist S { _confidence: 1 }": "id",
        'mutate S { id: "same" }': "id",
        "mutate S { n: 2147483648 }": "column 'n'",
        "mutate S { nope: 1 }": "column 'nope'",
        'mutate S { id: "${gone}" }': "${gone}",
        'purge S { where: "id is null" }': "filter",
    }.items():
        assert cause in stored(write, "confidence_floor: 0.8").error.partition(": ")[2]
    assert stored('retrieve S { order_by: "id" }').result == before


def test_a_stored_corpus_sees_rows_as_they_are_now():
    extra = """axonstore d { } axonstore e { }
    corpus L from axonstore { documents: d(i, t) relations: e(a, b, k, w) }"""
    outcome, _ = run(
        """navigate L { query: "leaf" } persist d { i: 1 t: root } persist d { i: 2 t: leaf }
        persist e { a: 1 b: 2 k: cite w: 1 } navigate L { query: "leaf" }""",
        extra,
    )
    assert (outcome.entries[0].result, outcome.result) == ("", "root\nleaf")

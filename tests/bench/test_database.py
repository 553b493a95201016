from contextlib import closing

import psycopg
import pytest

from conformance.bench.database import Sqlite
from conformance.bench.postgres import Postgres
from conformance.model.case import Case, Table
from conformance.model.errors import InputError


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    opened = Sqlite() if request.param == "sqlite" else Postgres(request.getfixturevalue("postgres_url"))
    with closing(opened):
        yield opened


def with_table(name, columns, *rows):
    return Case("c", "", tables={name: Table(columns, rows)})


def test_both_databases_give_rows_back_alike(database):
    columns = {"t": "text", "n": "bigint", "d": "double", "b": "bool", "j": "jsonb", "m": "numeric", "u": "text"}
    row = {"t": "007", "n": 2**63 - 1, "d": 0.9, "b": True, "j": {"a": [1]}, "m": 1.5}
    case = with_table("kinds", columns, row)
    database.load(case)
    assert repr(database.rows(case)) == repr({"kinds": [row | {"u": None}]})


def test_names_and_values_stay_text(database):
    text = "'); drop table x; -- %s \\ \" 😀"
    case = with_table('we"ird; %s', {'a"b': "text"}, {'a"b': text})
    database.load(case)
    assert database.rows(case) == {'we"ird; %s': [{'a"b': text}]}


def test_loading_resets_rows_and_shapes(database):
    for case in (with_table("t", {"n": "int"}, {"n": 7}), with_table("t", {"n": "text"}, {"n": "007"})):
        database.load(case)
        database.load(case)
        assert database.rows(case) == {"t": list(case.tables["t"].rows)}


def test_rows_that_do_not_fit_are_the_cases_fault(database):
    with pytest.raises(InputError, match="c: its tables cannot be made"):
        database.load(with_table("t", {"n": "int not null"}, {}))
    good = with_table("t", {"n": "int not null"}, {"n": 1})
    database.load(good)
    assert database.rows(good) == {"t": [{"n": 1}]}


def test_only_our_own_database_is_made_and_dropped(postgres_url):
    def names():
        with psycopg.connect(postgres_url) as admin:
            return {name for (name,) in admin.execute("select datname from pg_database")}

    before = names()
    with closing(Postgres(postgres_url)):
        assert [name[:17] for name in names() - before] == ["axon_conformance_"]
    assert names() == before


def test_rows_read_the_same_whatever_the_users_variables_say(postgres_url, monkeypatch):
    for name, value in {"PGTZ": "Asia/Tokyo", "PGDATESTYLE": "German", "PGCLIENTENCODING": "LATIN1"}.items():
        monkeypatch.setenv(name, value)
    rows = [{"at": "2020-01-02 03:04:05+00:00", "t": "😀"}, {"at": "infinity", "t": ""}]
    case = with_table("t", {"at": "timestamptz", "t": "text"}, *rows)
    with closing(Postgres(postgres_url)) as database:
        database.load(case)
        assert database.rows(case) == {"t": rows}

"""The user's SQL, and above all what `pg_dump` writes."""

import shutil
import subprocess
from contextlib import closing

import psycopg
import pytest

from conformance.bench.postgres import Postgres
from conformance.model.case import Case
from conformance.programs.options import read_schema
from conformance.programs.refusal import Refusal
from conformance.programs.world.schema import Schema, needs_postgresql
from tests.programs.projects import take, write

PRODUCTION = r"""
create extension "uuid-ossp"; create extension dblink; create schema audit;
create type grade as enum ('low', 'urgent');
create domain email as text check (value ~ '^\S+@\S+$');
create table customers (id serial primary key, mail email unique);
create table tickets (
    id bigint generated always as identity primary key, ref uuid default uuid_generate_v4(),
    customer int references customers, "Body" text not null, grade grade default 'low', events text);
comment on table tickets is 'It''s where; tickets \ live';
create index on tickets (grade); create unique index on tickets ("Body");
create table audit.events (id serial, what text);
create table unrelated (x xid8 default pg_current_xact_id());
create function touch() returns trigger language plpgsql as $$ begin raise exception 'it ran;'; end $$;
create function add() returns void begin atomic insert into customers default values; delete from customers; end;
create trigger touched before insert on tickets for each row execute function touch();
create view sizes as select pg_size_pretty(1::bigint); create materialized view m as select 1 as a;
alter table tickets enable row level security; create policy mine on tickets using (false);
grant select on customers to public;
create rule r as on delete to unrelated do instead (insert into customers default values; delete from customers);
"""


def script(sql, *stores):
    return Schema.read(sql, "s.sql").for_stores(stores).script(stores)


@pytest.fixture(scope="module")
def dump(postgres_url):
    if not shutil.which("pg_dump"):
        pytest.skip("pg_dump is not on PATH")
    with closing(Postgres(postgres_url, temporary=True)) as production:
        with psycopg.connect(production.dsn, autocommit=True) as connection:
            connection.execute(PRODUCTION)
        yield lambda *flags: subprocess.check_output(["pg_dump", *flags, production.dsn], text=True)


@pytest.mark.parametrize(
    "flags", ["-s", "-s --clean", "-s --clean --if-exists", "-s --create", "-s --quote-all-identifiers", "--inserts"]
)
def test_a_dump_makes_the_stores_tables_again_and_again(dump, postgres_url, flags):
    stores = ("tickets", "events")
    schema = Schema.read(dump(*flags.split()), "s.sql").filled("tickets", [{"id": 7, "Body": "it's"}])
    schema = schema.filled("events", [{"what": "a"}]).for_stores(stores)
    assert schema.notes == [f"the table `tickets` ran without its {kind}" for kind in ("trigger", "policy")]
    sql = schema.script(stores)
    assert needs_postgresql(sql)
    # A witness holds that SQL, and is screened again.
    for case in (Case("c", "", sql=sql), Case("c", "", sql=script(sql, *stores))):
        with closing(Postgres(postgres_url, temporary=True)) as database:
            database.load(case)
            database.load(case)
            rows = database.rows(case)
        assert list(rows) == ["customers", "events", "tickets"]
        assert rows["events"] == [{"id": 1, "what": "a"}]
        assert [(row["id"], row["Body"], row["grade"]) for row in rows["tickets"]] == [(7, "it's", "low")]


def test_a_dump_as_windows_saves_it_is_the_same(dump, tmp_path):
    text = dump("-s")
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "s.sql").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert read_schema(tmp_path / "s.sql").for_stores(["tickets"]).script([]) == script(text, "tickets")


def test_check_takes_a_dump_with_no_other_option(dump, cli, tmp_path, runtime):
    program = """axonstore customers { backend: postgresql connection: "env:X" }
    flow F() { persist into customers { id: 5 } }"""
    write(tmp_path, {"p.axon": program, "s.sql": dump("-s")})
    done = cli("check", *runtime, "p.axon", "--sql", "s.sql", "--json")
    assert (done.code, done.json["clauses"]["mode.effects"]["sse"]) == (0, "pass")
    assert '"customers":[{"id":5,"mail":null}]' in (tmp_path / "out/check/results.jsonl").read_text()


def test_a_dump_with_its_rows_names_the_way_out(dump):
    with pytest.raises(Refusal, match="--schema-only"):
        Schema.read(dump(), "s.sql")


@pytest.mark.parametrize(
    "sql",
    [
        "copy t to program 'true'",
        "drop database other",
        "alter system set fsync = off",
        "create role x",
        "\\! true",
        "\\i other.sql",
        "insert into t select \"pg_read_file\" /* */ ('x')",
        "alter table t add b text default pg_catalog.pg_read_file('x')",
        "do $$ begin end $$",
        "insert into t values (E'\\''); drop role x; --')",
        "insert into t values ('\\'); --'); drop role x",
        "insert into t values ((1); drop role x",
        "/* /* */ insert into t values (' */ drop role x; --')",
        "create function f() returns int as 'select 1' language sql; alter table t alter a set default f()",
    ],
)
def test_sql_may_only_make_and_fill_tables(sql):
    with pytest.raises(Refusal) as refusal:
        script(f"create table t (a text);\n{sql}", "t")
    assert refusal.value.message.startswith("s.sql:2: ")


def test_what_is_not_a_table_is_never_run():
    sql = "create extension dblink; set role x; create table t (a text); grant all on t to x; create table u (t text)"
    assert script(sql, "t") == "create table t (a text);\n"
    assert not needs_postgresql(script(sql, "t"))


def test_the_tables_that_sql_makes():
    sql = """-- copy; it's fine
    CREATE TABLE IF NOT EXISTS public."Notes"(id text); insert into "Notes" values ('a;''b $5');
    create table b (n int); create unique index i on b (n);"""
    assert set(Schema.read(sql, "s.sql").tables) == {"notes", "b"}


def test_a_row_for_a_misspelt_table_is_not_passed_over(tmp_path):
    program = "axonstore notes { backend: postgresql } flow F() { purge notes }"
    schema = Schema.read("create table notes (a text);\ninsert into ntoes values ('a')", "s.sql")
    [refused] = take(tmp_path, {"p.axon": program}, schema=schema).refused
    assert refused.message == 's.sql:2: There is no table "ntoes". Did you mean "notes"?'

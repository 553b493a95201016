"""Addresses with awkward passwords: each works or is refused, and the password is in no output."""

import json
import os
from urllib.parse import quote, quote_plus

import click
import httpx
import psycopg
import pytest
from click.testing import CliRunner
from psycopg.conninfo import conninfo_to_dict

from conformance.adapters import Reply, Target
from conformance.bench.addresses import database_at
from conformance.bench.postgres import Postgres
from conformance.bench.redaction import Redactor, secrets_of
from conformance.cli import options
from conformance.model.errors import ConformanceError
from conformance.system.scratch import free_port
from tests.support import write_case

STORE = 'axonstore t { backend: postgresql connection: "env:DSN" }\nflow F() { persist into t { id: "a" } }'
TABLE = 'tables.t.columns = { id = "text" }'


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:p%40ss%20w+rd@db/x?options=-c%20work_mem%3D4MB&application_name=a+b",
        "postgresql://me@one:5432,two,[::1]:5434/x?target_session_attrs=read-write",
        "postgresql://me:pa?ss#x@db/x",
        "postgresql://me@/x?host=/run/my%20sockets&port=5433",
        "postgresql://?user=me%40corp&password=a%26b",
        "postgresql://db/x?dbname=real&password=p@ss",
    ],
)
def test_only_the_database_changes(url):
    assert conninfo_to_dict(database_at(url, "ours")) == conninfo_to_dict(url) | {"dbname": "ours"}


def test_one_port_serves_every_host():
    assert database_at("postgres://?host=a,b&port=7", "ours") == "postgres://a:7,b:7/ours"


def certify(cli, folder, *arguments, env=None):
    write_case(folder / "cases", "write", STORE, TABLE)
    done = cli("certify", "--cases", "cases", "--out", "out", *arguments, env=env)
    written = [path.read_text(encoding="utf-8") for path in (folder / "out").rglob("*") if path.is_file()]
    return done.code, "\n".join([done.out, done.err, *written])


def test_several_hosts_a_space_and_an_awkward_password_reach_the_server(cli, tmp_path, postgres_url):
    role, password = f"role{os.getpid()}", "hu%t/e@r 2'\\é"
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        create = psycopg.sql.SQL("create role {} login createdb password {}")
        admin.execute(create.format(psycopg.sql.Identifier(role), password))
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{conninfo_to_dict(postgres_url)['port']}"
    url = f"postgresql://{role}:{quote(password, safe='')}@{hosts}/postgres?options=-c%20work_mem%3D4MB"
    code, output = certify(cli, tmp_path, "--database-url", url)
    assert code == 0, output
    assert '"rows":{"t":[{"id":"a"}]}' in output
    assert "hu%" not in output


def test_the_users_variables_do_not_reach_our_own_cluster(cli, tmp_path, postgres_url):
    theirs = {
        "PGSERVICE": "absent",
        "PGOPTIONS": "-c default_transaction_read_only=on",
        "PGTARGETSESSIONATTRS": "standby",
        "PGCHANNELBINDING": "require",
        "PGTZ": "Nowhere/Land",
    }
    code, output = certify(cli, tmp_path, "--database-url", "temporary", env=os.environ | theirs)
    assert code == 0, output


def test_a_stray_percent_sign_is_refused_without_the_password(cli, tmp_path):
    code, output = certify(cli, tmp_path, "--database-url", f"postgresql://me:hu%ter2@127.0.0.1:{free_port()}/db")
    assert (code, "ter2" in output, "write % as %25" in output) == (2, False, True)


# Each has "zq" on both sides of what is awkward.
PASSWORDS = ["zq%zq", "zq%00zq", "zq%ffzq", "zq@zq", "zq/zq", "zq[zq", "zq?zq=", "zq zq", "zq\nzq", "zq\udcffzq"]


@pytest.mark.parametrize("password", PASSWORDS, ids=ascii)
def test_no_password_is_in_the_error_of_a_database(password, monkeypatch):
    def refuse(url, **_):
        """As libpq would, but without looking up a piece of the password as a host."""
        settings = conninfo_to_dict(url)
        raise psycopg.OperationalError(f"{settings.get('host')} {settings.get('port')} {settings.get('dbname')}")

    monkeypatch.setattr(psycopg, "connect", refuse)
    for url in (f"postgresql://me:{password}@127.0.0.1/db", f"postgresql://127.0.0.1?password={password}"):
        with pytest.raises(ConformanceError) as caught:
            Postgres(url)
        assert "zq" not in str(caught.value)


@pytest.mark.parametrize("password", [*PASSWORDS, "1/zq", "1#zq", "1?zq"], ids=ascii)
def test_no_password_of_a_server_is_in_the_flags_or_taken_for_its_host(password):
    @click.command()
    @options.runtime_options
    def flags(target):
        click.echo(ascii((target, options.runtime_flags(target), httpx.URL(target.url).host)))

    done = CliRunner().invoke(flags, ["--url", f"http://me:{password}@127.0.0.1:8420"])
    assert done.output.endswith("'127.0.0.1')\n") or isinstance(done.exception, ConformanceError)
    assert "zq" not in f"{done.output} {done.exception}"


@pytest.mark.parametrize("password", ["hu%ter2", "a b'c\"d\\é", "p@ss/w0"])
def test_a_password_is_hidden_in_any_spelling_that_a_runtime_may_echo(password):
    encoded = quote(password, safe="")
    spellings = [
        password,
        encoded,
        encoded.lower(),
        quote_plus(password),
        json.dumps(password)[1:-1],
        repr(password)[1:-1],
    ]
    redactor = Redactor(secrets_of(Target(database_url=f"postgresql://me:{encoded}@db/x")))
    reply = redactor.record(Reply("failed", " | ".join(spellings)))
    assert reply.diagnostic.split(" | ") == ["<password>"] * len(spellings)


def test_a_password_that_is_a_common_word_is_hidden_only_where_it_stands_as_one():
    redactor = Redactor(secrets_of(Target(database_url="postgresql://me:answer@db/x")))
    said = "answer //me:answer@db password=answer password='answer'"
    assert redactor.text(said) == "answer //me:<password>@db password=<password> password='<password>'"

"""A case's own addresses are never called, and their passwords are in no output."""

import socket

import pytest

from conformance.corpus.addresses import NO_DATABASE, redirections
from conformance.corpus.reader import case_files, parse_case, read_case
from conformance.corpus.writer import render_case
from conformance.language import parse, tree
from conformance.model.errors import InputError
from tests.support import case_text, write_case

URL = "http://me:hunter2@real.invalid:8765/pay"
DSN = "postgresql://me:hunter2@real.invalid/shop"
FLOW = "\nflow F() { use Pay() }"
TABLE = 'tables.s.columns = { id = "text" }'


def read(source, front=""):
    case = parse_case(case_text(source, front), "c")
    assert "hunter2" not in repr(case) + render_case(case)
    assert case.facts.redirected
    # What was redirected once is left alone, so a witness of it replays as it stands.
    again = parse_case(render_case(case), "c")
    assert (again, again.facts.redirected) == (case, ())
    return case


@pytest.mark.parametrize("address", [URL, "//me:hunter2@real.invalid/pay", "me:hunter2@real.invalid/pay"])
def test_a_tool_is_pointed_at_the_spy_and_its_script_follows(address):
    script = f'tools = [{{ tool = "{address.strip("/")}", reply = "ok" }}]'
    case = read(f'tool Pay {{ provider: http runtime: "{address}" }}{FLOW}', script)
    assert (case.facts.tools["Pay"].slug, case.tools[0].tool) == ("Pay", "Pay")
    assert [*redirections([case])] == ['c: `tool Pay` has an address of its own, and was pointed at our spy as "Pay".']


@pytest.mark.parametrize("connection", [DSN, "host=real.invalid password=hunter2", "me/hunter2@real.invalid"])
@pytest.mark.parametrize(("front", "ours"), [(TABLE, "env:DSN"), ("", NO_DATABASE)])
def test_a_store_is_pointed_at_our_database_if_it_has_a_table_there(connection, front, ours):
    case = read(f'axonstore s {{ backend: postgresql connection: "{connection}" }}{FLOW}', front)
    assert parse(case.source).find(tree.Store, "s").connection == ours


@pytest.mark.parametrize(
    "source",
    [
        f'resource R {{ kind: postgres endpoint: "{DSN}" }}{FLOW}',
        f'tool Pay {{ provider: scrape_http scrape: {{ proxy: "{URL}" }} }}{FLOW}',
        f'tool Pay {{ provider: http, "runtime": "{URL}" runtime: pay }}{FLOW}',
        f'corpus C from mcp("{URL}", "docs"){FLOW}',
        f'memory M {{ backend: "{URL}" }}{FLOW}',
        f'know {{ axonstore s {{ connection: "{DSN}" }} }}{FLOW}',
        f'flow F() {{ know {{ tool Pay {{ runtime: "{URL}" }} }} }}',
        f'flow F() {{ ingest "{URL}" into D }}',
        f'{FLOW} tool Pay {{ runtime: "{URL}"',
        f"// staging is {DSN}{FLOW}",
    ],
)
def test_no_other_place_keeps_an_address(source):
    case = read(source)
    assert ("real.invalid" in case.source, case.source.count("\n")) == (False, source.count("\n") + 1)


def test_a_twin_cannot_bring_one_in():
    front = f"""twin.replace = ["runtime: pay", 'runtime: "{URL}"']"""
    case = read(f"tool Pay {{ provider: http runtime: pay }}{FLOW}", front)
    assert parse(case.source.replace(*case.twin.replace)).find(tree.Tool, "Pay").runtime == "Pay"


def test_a_case_that_is_only_compiled_still_has_an_absolute_address():
    front = 'clause = "compile.names"\ncompile = { expect = "refused" }'
    case = read(f'tool Pay {{ provider: http runtime: "{URL}" }}{FLOW}', front)
    assert parse(case.source).find(tree.Tool, "Pay").runtime == "http://axon-conformance.invalid/"


def test_an_error_does_not_quote_a_password():
    with pytest.raises(InputError, match="no tool has the slug") as error:
        parse_case(case_text(f"tool Pay {{ provider: http }}{FLOW}", f'tools = [{{ tool = "{URL}" }}]'), "c")
    assert "hunter2" not in str(error.value)


def test_an_address_that_is_only_text_stays():
    source = """// see https://docs.invalid
    cors Web { allow_origins: ["https://app.invalid"] } persona P { domain: ["https://a.invalid"] }
    tool Pay { runtime: "a/b" description: "https://docs.invalid" } axonstore s { connection: "env:OTHER" }
    flow F() { use Pay(v = "https://a:b@c.invalid") persist s { endpoint: "https://c.invalid" } }"""
    case = parse_case(case_text(source), "c")
    assert (case.source, case.facts.redirected) == (source + "\n", ())


def test_no_shipped_case_is_changed():
    assert [*redirections(read_case(path, goldens=False) for path in case_files().values())] == []


def test_no_command_calls_it_or_shows_its_password(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        own = f"me:hunter2@127.0.0.1:{listener.getsockname()[1]}"
        source = f"""tool Pay {{ provider: http runtime: "http://{own}/pay" parameters: {{ v: String }} }}
        axonstore s {{ backend: postgresql connection: "postgresql://{own}/shop" }}
        flow F() {{ use Pay(v = "a") persist into s {{ id: "a" }} }}"""
        write_case(tmp_path / "cases", "c", source, f'clause = "mode.effects"\nabout = "Pays."\n{TABLE}')
        runs = [
            cli("goldens", "--update", "--cases", "cases"),
            cli("certify", "--cases", "cases", "--out", "made/certify"),
            cli("snapshot", "--update", "--cases", "cases", "--snapshots", "made/snapshots"),
            cli("check", "cases", "--out", "made/check"),
        ]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert [run.code for run in runs] == [0] * 4
    assert "`tool Pay` has an address of its own" in runs[-1].out
    written = [path.read_text() for path in tmp_path.rglob("*") if path.is_file() and path.name != "c.axon"]
    assert "hunter2" not in "".join([*written, *(run.out + run.err for run in runs)])
    assert read_case(tmp_path / "cases/c.axon").golden["rows"] == {"s": [{"id": "a"}]}

"""Each of the six states, reached through the command line."""

import os

import pytest

from tests.support import PROBE, write_case

STORE = 'axonstore notes { backend: postgresql connection: "env:DSN" }\n'


@pytest.fixture
def certify(cli, tmp_path):
    write_case(tmp_path / "cases", "call", PROBE + 'flow F() -> String { use Probe(v = "a") }')
    return lambda *arguments, **options: cli("certify", "--cases", "cases", "--json", *arguments, **options)


def stages(done):
    return {stage["name"]: (stage["state"], *stage["blockers"]) for stage in done.json["stages"]}


def test_completed_and_empty(certify):
    done = certify()
    assert (done.code, stages(done)["cases"], stages(done)["recheck"]) == (0, ("completed",), ("empty",))


def test_ready(certify, tmp_path):
    done = certify("--dry-run")
    assert (done.code, stages(done)["cases"], done.json["cases"]) == (0, ("ready",), 0)
    assert not (tmp_path / "out").exists()


def test_skipped(cli):
    done = cli("doctor", "--no-database", "--json")
    assert (done.code, stages(done)["database"]) == (0, ("skipped",))


def test_unavailable_is_gone_round(certify, tmp_path):
    source = STORE + 'flow F() -> String { persist into notes { id: "a" } }'
    write_case(tmp_path / "cases", "write", source, 'tables.notes.columns = { id = "text" }')
    done = certify("--database-url", "temporary", env=os.environ | {"AXON_POSTGRES_BIN": str(tmp_path)})
    assert (done.code, stages(done)["database"]) == (3, ("unavailable", "postgres_not_found"))
    assert done.json["clauses"]["use.direct"] == {"json": "pass", "sse": "pass"}


def test_blocked(certify):
    done = certify("--runner", "axon-lang", "--binary", "./absent")
    assert (done.code, stages(done)) == (3, {"runner": ("blocked", "binary_not_found")})

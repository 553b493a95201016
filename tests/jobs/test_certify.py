"""The main job from the command line, on the reference and on faults seeded in it."""

import os

from tests.support import PROBE, write_case

FAULTY = ("--runner", "mutant:bool-sent-as-text", "-k", "use.typed")


def test_a_finding_can_be_read_and_replayed(cli, tmp_path):
    done = cli("certify", *FAULTY, "--out", "out")
    assert done.code == 1
    assert "FAIL  use.typed (must)  json, sse" in done.out
    again = next(line for line in done.out.split("\n") if line.startswith("  again")).split()[2:]
    assert cli(*again).code == 1
    assert cli("check", again[-1]).code == cli("replay", again[-1]).code == 0


def test_a_baseline_keeps_ci_green_until_something_changes(cli):
    cli("certify", *FAULTY, "--out", "out")
    assert cli("baseline", "out", "known.toml").code == 0
    known = cli("certify", *FAULTY, "--baseline", "known.toml", "--json")
    assert (known.code, known.json["status"]) == (0, "failed")
    fixed = cli("certify", "-k", "use.typed", "--baseline", "known.toml")
    assert fixed.code == 1
    assert "FIXED  use.typed" in fixed.out


def test_the_users_own_pytest_set_up_is_shut_out(cli, tmp_path):
    (tmp_path / "conftest.py").write_text("raise SystemExit('read')")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-flag")
    env = os.environ | {"PYTEST_ADDOPTS": "-k nothing", "PYTEST_PLUGINS": "absent"}
    for workers in (1, 2):
        assert cli("certify", "-k", "use.typed", "-n", workers, "--json", env=env).json["status"] == "passed"


def test_a_malformed_case_gets_one_message_and_nothing_runs(cli, tmp_path):
    write_case(tmp_path / "cases", "typed", PROBE + "flow F() { }", 'clause = "use.typd"')
    done = cli("certify", "--cases", "cases")
    assert (done.code, done.out) == (2, "")
    assert done.err == 'cases/typed.axon:2: clause: unknown clause "use.typd". Did you mean "use.typed"?\n'
    assert not (tmp_path / "out").exists()


def test_a_filter_that_selects_nothing_does_not_pass(cli):
    assert cli("certify", "-k", "no-such-case").code == 2


def test_a_store_with_an_address_of_its_own_is_warned_of_without_the_address(cli, tmp_path):
    for name, connection in {"theirs": "postgresql://ann:hunter2@127.0.0.1:1/shop", "ours": "env:DSN"}.items():
        store = f'axonstore t {{ backend: postgresql connection: "{connection}" }}'
        write_case(tmp_path / "cases", name, f"{store} flow F() {{ purge t }}")
    done = cli("snapshot", "--cases", "cases", "--dry-run")
    assert (done.code, done.err.count("\n")) == (0, 1)
    assert done.err.startswith("theirs: `axonstore t` has an address of its own, and was pointed at nothing")
    assert "hunter2" not in done.err


def test_a_first_edition_case_with_a_later_construct_verifies(cli):
    assert cli("certify", "-k", "capabilities/dataspace-aggregate", "--out", "run").code == 0
    checks = cli("verify", "run", "--json").json["checks"]
    assert [check["state"] for check in checks if check["name"] == "verdicts"] == ["ok"]

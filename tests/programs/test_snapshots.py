"""`snapshot` on a user's own programs, and the slips that neither it nor `goldens` records."""

import json
import shutil

import pytest

from conformance import shipped
from conformance.goldens.snapshots import file_name_of
from tests.programs.projects import CALM, DESK, URGENT, desk, write
from tests.support import case_text

WEATHER = """axonstore notes { backend: postgresql connection: "env:DSN" }
flow F(city: String) { step S { ask: "weather in ${city}" } persist into notes { id: "a" } }"""
WORLD = """clause = "mode.effects"
args = { city = "Oslo" }
model = [{ when = "weather", reply = "rain" }]
[tables.notes]
columns = { id = "text" }"""
SLIPS = {
    "arg": (case_text(WEATHER, WORLD.replace("city =", "ctiy =")), 3),
    "script": (case_text(WEATHER, WORLD.replace("weather", "waether")), 4),
    "table": (case_text(WEATHER, WORLD.replace("notes", "ntoes")), 5),
    "store": (case_text(WEATHER.replace("into notes", "into ntoes"), WORLD), 9),
}


def stored(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.json"))


def test_a_slip_is_an_error_with_its_line_and_is_not_recorded(cli, tmp_path, runtime):
    refusal = 'clause = "compile.names"\ncompile = { expect = "refused" }'
    write(tmp_path / "cases", {f"{name}.axon": text for name, (text, _) in SLIPS.items()})
    write(
        tmp_path / "cases",
        {"good.axon": case_text(WEATHER, WORLD), "no.axon": case_text("flow F() { use X() }", refusal)},
    )
    done = cli("snapshot", *runtime, "--cases", "cases", "--update")
    assert (done.code, stored(tmp_path / "snapshots")) == (2, ["good.snapshot.json", "no.snapshot.json"])
    for name, (_, line) in SLIPS.items():
        assert f"cases/{name}.axon:{line}: " in done.err


def test_a_slip_gets_no_golden(cli, tmp_path):
    write(tmp_path / "cases", {f"{name}.axon": text for name, (text, _) in SLIPS.items()})
    done = cli("goldens", "--cases", "cases", "--update")
    assert (done.code, stored(tmp_path / "cases")) == (2, [])
    for name, (_, line) in SLIPS.items():
        assert f"cases/{name}.axon:{line}: " in done.err


def test_a_snapshot_for_each_scenario_shows_what_a_reviewer_looks_for(cli, tmp_path):
    write(tmp_path, desk(URGENT + CALM) | {"other.axon": "flow A() { } flow B() { }"})
    assert cli("snapshot", ".", "--update").code == 0
    everything = ["desk/calm-is-dropped", "desk/urgent-is-logged", "other/a", "other/b"]
    assert stored(tmp_path / "snapshots") == [f"{name}.snapshot.json" for name in everything]
    seen = json.loads((tmp_path / "snapshots/desk/urgent-is-logged.snapshot.json").read_text())["modes"]["json"]
    assert seen["calls"][0].pop("system_prompt")[1:] == ["Persona Clerk", "  domain: desk", "  tone: precise"]
    assert seen == {
        "outcome": "completed",
        "result": "logged",
        "calls": [{"prompt": "grade fire"}, {"tool": "Log", "arguments": {"v": "fire"}}],
        "rows": {"notes": [{"body": "fire"}]},
    }

    write(tmp_path, desk(URGENT + CALM, DESK.replace("precise", "formal")))
    done = cli("snapshot", "desk.axon")
    assert (done.code, '+ calls[0].system_prompt[3]: "  tone: formal"' in done.out) == (1, True)

    write(tmp_path, desk(URGENT, DESK.replace("Log(v = text)", 'Log(v = "oops")')))
    before = (tmp_path / "snapshots/desk/urgent-is-logged.snapshot.json").read_text()
    done = cli("snapshot", "desk.axon", "--update")
    assert (done.code, 'got       Log(v = "oops")' in done.err) == (1, True)
    assert (tmp_path / "snapshots/desk/urgent-is-logged.snapshot.json").read_text() == before

    write(tmp_path, desk(URGENT, DESK.replace("use Log", "use Lgo")))
    done = cli("snapshot", "desk.axon", "--format", "markdown")
    assert (done.code, "Lgo" in done.out) == (1, True)

    write(tmp_path, desk(URGENT))
    assert cli("snapshot", "desk.axon", "--update").code == 0
    assert stored(tmp_path / "snapshots") == [f"{name}.snapshot.json" for name in everything[1:]]


def test_a_snapshot_of_the_first_release_stays_green_until_it_is_updated(cli, tmp_path):
    shutil.copytree(shipped.PACKAGE.parent / "tests/data/0.1.0/flows", tmp_path, dirs_exist_ok=True)
    done = cli("snapshot", "--cases", "cases")
    assert (done.code, "To move on, give --update" in done.err) == (0, True)
    done = cli("snapshot", "--cases", "cases", "--update")
    assert (done.code, "cases/slip.axon:2: " in done.err) == (2, True)
    assert "sample_city" in (tmp_path / "snapshots/plain.snapshot.json").read_text()
    assert cli("snapshot", "--cases", "cases").code == 0


def test_moving_on_to_an_edition_lasts_although_it_brings_no_case(cli, tmp_path):
    write(tmp_path, desk())
    assert cli("snapshot", "desk.axon", "--edition", 1, "--update").code == 0
    assert cli("snapshot", "desk.axon", "--edition", 2, "--update").code == 0
    done = cli("snapshot", "desk.axon")
    assert (done.code, done.err) == (0, "")


@pytest.mark.parametrize("name", ["a/../b", "NUL", "?", "x" * 500, "¿Qué pasa: aquí?"])
def test_any_name_gives_a_file_that_windows_takes(name):
    file = file_name_of(name)
    assert file.replace("-", "").isalnum() and file != "nul" and len(file.encode()) < 200


def test_a_column_that_the_database_makes_up_is_no_fault_of_the_runtime(cli, tmp_path):
    sql = 'sql = "create table notes (body text, token text default (hex(randomblob(8))))"\n'
    write(tmp_path, desk(URGENT + sql))
    assert cli("snapshot", "desk.axon", "--update").code == 0
    assert json.loads((tmp_path / "out/snapshot/summary.json").read_text())["findings"] == []

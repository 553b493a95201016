"""Scenario files: how they are read, the slips in them, and `check` and `scenarios` as a user runs them."""

import json
import re

import pytest

from conformance import shipped
from conformance.model.errors import InputError
from tests.programs.projects import CALM, DESK, URGENT, desk, refusal, take, write
from tests.support import case_text


def test_a_scenario_is_its_flow_with_a_world_and_an_expectation(tmp_path, bench):
    taken = take(tmp_path, desk(URGENT + CALM))
    assert [(case.id, case.args) for case in taken.cases] == [
        ("desk:urgent is logged", {"text": "fire"}),
        ("desk:calm is dropped", {"text": "sample_text"}),
    ]
    for case in taken.cases:
        result = bench.run(case)
        assert [each.status for each in result.verdicts if each.clause == "scenario.expect"] == ["pass", "pass"]
        assert taken.slips(result) == []


def test_an_arg_fills_only_what_a_scenario_leaves_out(tmp_path):
    taken = take(tmp_path, desk(URGENT + CALM), args={"text": "given"})
    assert [case.args["text"] for case in taken.cases] == ["fire", "given"]
    with pytest.raises(InputError, match="every scenario sets"):
        take(tmp_path, desk(), args={"text": "given"})


def test_a_table_is_given_by_its_rows_alone_and_starts_empty_otherwise(tmp_path):
    program = DESK.replace('return "dropped"', "retrieve notes { as: all } return all")
    rows = CALM + 'tables.notes.rows = [{ body = "a", n = 1, day = 2024-01-31 }]\n'
    urgent, calm = take(tmp_path, desk(URGENT + rows, program)).cases
    assert urgent.tables["notes"].rows == ()
    assert calm.tables["notes"].columns == {"body": "text", "n": "bigint", "day": "text"}
    assert calm.tables["notes"].rows == ({"body": "a", "n": 1, "day": "2024-01-31"},)


@pytest.mark.parametrize("name", ["Log", "audit"])
def test_a_script_names_its_tool_as_declared_or_by_its_slug(tmp_path, bench, name):
    [case] = take(tmp_path, desk(f'{URGENT}tools = [{{ tool = "{name}", reply = "noted" }}]')).cases
    assert bench.observe(case).observations[0].tool_calls[0].answer == "noted"


SAVED = {
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "indented": lambda text: "# mine\n\n" + text.replace("\n", "  # why\n\t").rstrip(),
    "one bracket": lambda text: text.replace("[[scenario]]", "[scenario]"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_as_people_save_it_gives_the_same_cases(tmp_path, saved):
    text = URGENT.replace("fire", "incendio en el cañón")
    clean = take(tmp_path / "clean", desk(text)).cases
    files = {"desk.axon": DESK, "Desk.Scenarios.TOML": SAVED[saved](text)}
    assert take(tmp_path / "saved", files).cases == clean


@pytest.mark.parametrize(
    ("second", "line", "said"),
    [
        ('args = { txet = "a" }', 8, 'the flow has no parameter "txet". Did you mean "text"?'),
        ('flow = "Dsek"', 8, 'Did you mean "Desk"?'),
        ("[scenario.tables.ntoes]", 8, 'no store uses the table "ntoes". Did you mean "notes"?'),
        ('sql = "create table ntoes (a text)"', 8, 'Did you mean "notes"?'),
        ("sql = \"insert into ntoes values ('a')\"", 8, 'There is no table "ntoes"'),
        ('tools = [\n{ tool = "Log" },\n{ tool = "Lgo" },\n]', 10, 'no tool "Lgo"'),
        ('[[scenario.model]]\nwhen = "a"\n[[scenario.model]]\nwehn = "a"', 11, 'Did you mean "when"?'),
        ('# calls = []\n[scenario.expect]\ncalls = [{ tool = "Lgo" }]', 10, 'no tool "Lgo"'),
        ('expect.calls = [{ tool = "Log", arguments = { w = 1 } }]', 8, '`tool Log` has no parameter "w"'),
        ("expect.rows.ntoes = []", 8, 'Did you mean "notes"?'),
        ('expect.rows.notes = [{ bdoy = "a" }]', 8, 'no column "bdoy"'),
        ('expect = { reslut = "a" }', 8, 'Did you mean "result"?'),
        ("expect = {\n  calls = []\n}", 8, "stays on one line"),
        ("flow = \u201cDesk\u201d", 8, "straight quotes"),
        ('[[scenario]]\nname = "Second!"', 9, 'a scenario "second" on line 7'),
        ('[[scenario]]\nflow = "Desk"\n[[scenario]]\nname = "c"', 8, '"scenario.name" is missing'),
    ],
)
def test_a_slip_is_refused_with_its_line(tmp_path, second, line, said):
    message = refusal(tmp_path, desk(f'{URGENT}[[scenario]]\nname = "second"\n{second}\n'))
    assert message.startswith(f"desk.scenarios.toml:{line}: "), message
    assert said in message


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"desk.axon": DESK, "dsek.scenarios.toml": URGENT}, "there is no dsek.axon beside it"),
        ({"desk.axon": DESK, "desk.scenario.toml": URGENT}, "Rename it to desk.scenarios.toml"),
        ({"desk.axon": DESK, "desk.scenarios.toml.txt": URGENT}, "Rename it to desk.scenarios.toml"),
        (desk(program=DESK + "flow Other() { }"), 'Name one with flow = "..."'),
        (desk(program=case_text(DESK, 'about = "x"')), "is a case"),
        (desk('sql_file = "gone.sql"\n' + URGENT), "desk.scenarios.toml:1: there is no file gone.sql"),
        (desk("\n"), "desk.scenarios.toml: is empty."),
    ],
)
def test_scenarios_are_never_silently_passed_over(tmp_path, files, said):
    assert said in refusal(tmp_path, files)


@pytest.mark.parametrize(
    ("scripts", "said"),
    [
        ('{ when = "grdae" }', 'No request holds "grdae". They were: "grade sample_text".'),
        ('{ reply = "a" },\n{ when = "grade" }', "An earlier script answers"),
    ],
)
def test_a_script_that_answers_nothing_is_a_slip(tmp_path, bench, scripts, said):
    taken = take(tmp_path, desk(f"{CALM}model = [\n{scripts}\n]"))
    [slip] = taken.slips(bench.run(taken.cases[0]))
    assert slip.message.startswith(f"desk.scenarios.toml:{5 + scripts.count(chr(10))}: ")
    assert said in slip.message


def test_each_miss_is_shown_and_only_those_run_again(cli, tmp_path):
    wrong = URGENT.replace('{ v = "fire" }', '{ v = "%s" }').replace("urgent is logged", "%s")
    write(tmp_path, desk(wrong % ("first", "ice") + CALM + wrong % ("second", "fog")))
    done = cli("check", ".")
    assert done.code == 1
    assert "desk.scenarios.toml:5: in json, sse, the tool calls are not the expected ones" in done.out
    for text in ('expected  Log(v = "ice")', 'expected  Log(v = "fog")', 'got       Log(v = "fire")', "1 of 3 scen"):
        assert text in done.out
    assert "never exercised" not in done.out
    again = cli("check", ".", "--last-failed", "--json").json
    assert {name: each["status"] for name, each in again["scenarios"].items()} == {
        "desk:first": "missed",
        "desk:second": "missed",
    }
    assert again["programs"]["desk.axon"]["untested"] == []
    stopped = cli("check", "desk.scenarios.toml", "--fail-fast", "-k", "not first", "--json")
    assert (stopped.code, list(stopped.json["scenarios"])) == (1, ["desk:calm is dropped", "desk:second"])


def test_a_slip_that_only_the_run_shows_is_an_input_error(cli, tmp_path):
    write(tmp_path, desk(CALM + 'model = [{ when = "waether" }]'))
    done = cli("check", ".", "--json")
    assert (done.code, done.json["status"]) == (2, "incomplete")
    assert "SLIP  desk.scenarios.toml:4: this script answered no call" in done.err


def test_what_no_scenario_reached_is_listed_with_its_line(cli, tmp_path, runtime):
    program = DESK.replace(
        '  return "dropped"',
        """  if text == "a" { let x = 1 if text == "b" { } } else { if text == "c" { step Never { ask: "n" } } }
  return "dropped" }
flow Idle() {""",
    )
    write(tmp_path, desk(CALM + 'flow = "Desk"\n', program))
    done = cli("check", *runtime, ".", "--baseline", "shipped")
    summary = json.loads((tmp_path / "out/check/summary.json").read_text())
    assert [(each["name"], each["line"]) for each in summary["programs"]["desk.axon"]["untested"]] == [
        ("Idle", 13),
        ('in Desk, `if Grade == "urgent"` is never true', 6),
        ('in Desk, `if text == "a"` is never true', 11),
        ('in Desk, `if text == "c"` is never true', 11),
        ("Desk.Never", 11),
        ("Log", 1),
        ("notes", 2),
    ]
    assert (done.code, "never exercised  tools: Log (line 1)" in done.out) == (0, True)


def test_a_written_file_passes_as_it_is_and_is_never_replaced(cli, tmp_path, runtime):
    write(tmp_path, {"desk.axon": DESK.replace('Grade == "urgent"', 'text == "fuego \\"ya\\""')})
    assert cli("scenarios", *runtime, "desk.axon", '--arg=text=fuego "ya"').code == 0
    written = (tmp_path / "desk.scenarios.toml").read_text()
    assert 'model = [{ when = "grade", reply = "reply to Grade" }]' in written
    assert 'calls = [{ tool = "Log", arguments = { v = "fuego \\"ya\\"" } }]' in written
    done = cli("check", *runtime, ".", "--baseline", "shipped", "--json")
    assert (done.code, done.json["scenarios"]["desk:Desk completes"]["status"]) == (0, "passed")
    assert cli("scenarios", "desk.axon").code == 2
    assert (tmp_path / "desk.scenarios.toml").read_text() == written


def test_the_guides_example_passes(cli, tmp_path, runtime):
    guide = (shipped.PACKAGE.parent / "docs/guides/test-flows.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(axon|toml)\n(.*?)```", guide, re.DOTALL))
    write(tmp_path, desk(blocks["toml"], blocks["axon"]))
    done = cli("check", *runtime, "desk.axon")
    assert (done.code, "2 of 2 scenarios passed" in done.out, "never exercised" in done.out) == (0, True, False)

"""The self-test passes when it should, and each way of failing it does fail."""

from dataclasses import replace

import pytest

from conformance.clauses import CLAUSES
from conformance.corpus.reader import parse_case, read_cases
from conformance.model.observation import Trial
from conformance.model.verdict import Result, Verdict
from conformance.selftest import beyond
from conformance.selftest.job import run_selftest
from conformance.selftest.matrix import Matrix, Row, Stray
from conformance.selftest.subjects import Subject, subjects
from conformance.selftest.terminal import report
from tests.report.runs import run_of
from tests.support import PROBE, case_text, write_case

FLAG = "tool Flag { provider: http runtime: flag parameters: { on: Bool } }\nflow F() -> String { use Flag(on = true) }"
SENT = """golden = '{"tools": [{"tool": "flag", "arguments": {"on": true}}]}'"""
TYPED = f'clause = "use.typed"\n{SENT}'
CASES = [
    parse_case(case_text(FLAG, TYPED), "typed"),
    parse_case(case_text(FLAG, f'clause = "use.result"\n{SENT}'), "bystander"),
    parse_case(case_text('flow F() -> String { return "x" }', 'clause = "mode.result"'), "plain"),
]
BY_NAME = {subject.name: subject for subject in subjects()}
BOOL = BY_NAME["bool-sent-as-text"]
CLEAN = Row(Subject("control", "reference"), cases=1)


class Quiet:
    def begin(self, what, total): ...
    def update(self, status, *, advance=0): ...
    def note(self, text): ...


def text(matrix):
    return "\n".join(line for line, _ in report(matrix))


def run(subject, cases=CASES, **options):
    matrix = run_selftest([subject], cases, Quiet(), **options)
    return matrix, matrix.rows[0]


def test_a_mutant_runs_only_the_cases_that_reach_it_and_the_rest_would_add_nothing():
    matrix, row = run(BOOL)
    assert (matrix.exit_code, row.state, row.killers, row.cases) == (0, "killed", ("typed",), 2)
    assert row.tripped == {"use.typed": 1, "use.result": 1}
    assert run(BOOL, exhaustive=True)[1] == replace(row, cases=3)


def test_a_quick_run_takes_a_mutants_own_cases_first_and_stops_once_it_is_killed():
    _, row = run(BOOL, CASES[::-1], quick=True)
    assert (row.state, row.killers, row.cases) == ("killed", ("typed",), 1)


def test_a_variation_that_cannot_run_here_is_skipped_in_sight_and_is_no_pass_by_itself():
    absent = replace(BY_NAME["official-sdks"], obstacle="Run: pip install openai")
    matrix, row = run(absent, CASES[:1])
    assert (row.state, matrix.status) == ("skipped", "incomplete")
    assert "Skipped: Run: pip install openai" in text(matrix)
    assert replace(matrix, rows=(row, Row(BOOL, 1, ("typed",)))).status == "passed"


def test_a_variation_is_excused_only_the_rare_delivery_that_it_declares():
    sdks, cases = BY_NAME["official-sdks"], read_cases((), "delivery/retry-field")
    _, row = run(sdks, cases)
    assert (row.state, row.tripped) == ("certified", {"delivery.rare": 1})
    assert run(replace(sdks, stumbles_on=("cr",)), cases)[1].state == "accused"


def test_a_golden_of_another_clause_is_excused_only_where_the_program_has_what_the_mutant_alters():
    matrix, row = run(replace(BOOL, alters=("persist",)))
    assert (matrix.exit_code, row.state) == (1, "undeclared")
    assert "trips the undeclared use.result in " in text(matrix)


def test_a_mutant_that_only_other_clauses_catch_survives():
    matrix, row = run(BOOL, CASES[1:])
    assert (matrix.exit_code, row.state, row.tripped) == (1, "survived", {"use.result": 1})


def test_a_run_that_cannot_finish_is_no_kill():
    matrix, row = run(replace(BOOL, name="missing"))
    assert (matrix.exit_code, row.state) == (3, "incomplete")
    assert replace(row, killers=("typed",)).state == "incomplete"
    assert not any(matrix.kills.values())


def pins_encoding():
    source = PROBE + (
        "corpus G { documents: [root, leaf] relations: [cite(root, leaf, 0.9)] }\n"
        'flow F() -> String { navigate G { query: "root" output: hits } use Probe(v = hits) }'
    )
    front = """clause = "use.typed"\ngolden = '{"tools": [{"tool": "probe", "arguments": {"v": "root"}}]}'"""
    return parse_case(case_text(source, front), "pins-encoding")


def test_a_quick_run_joins_variations_of_different_parts_and_each_still_acts():
    chosen = [
        BY_NAME[name] for name in ("multiline-data", "extra-events", "hits-as-json", "hits-as-ids", "mcp-handshake")
    ]
    matrix = run_selftest(chosen, [CASES[2], pins_encoding()], Quiet(), quick=True)
    together = "variation:multiline-data+hits-as-json+hits-as-ids+mcp-handshake"
    assert [(row.state, row.together) for row in matrix.rows[:3]] == [
        ("accused", together),
        ("certified", ""),
        ("accused", together),
    ]
    assert text(matrix).count(f"--runner {together} --mode json --mode sse -k pins-encoding") == 1


def test_a_variation_that_no_case_reaches_is_not_certified_by_its_company():
    matrix = run_selftest([BY_NAME["multiline-data"], BY_NAME["hits-as-json"]], CASES[2:], Quiet(), quick=True)
    assert [row.state for row in matrix.rows] == ["certified", "unexercised"]


def test_a_variation_that_a_case_objects_to_is_accused():
    matrix, row = run(BY_NAME["hits-as-json"], [pins_encoding()])
    assert (matrix.exit_code, row.state) == (1, "accused")
    assert "--runner variation:hits-as-json --mode json --mode sse -k pins-encoding" in text(matrix)


def test_nothing_is_killed_by_a_case_that_the_reference_fails_too():
    wrong = replace(CASES[0], golden={"tools": []})
    matrix = run_selftest([BOOL], [wrong], Quiet())
    assert (matrix.exit_code, matrix.control.state, matrix.rows) == (1, "accused", ())


def test_a_variation_that_no_case_reaches_is_not_certified():
    assert Matrix(CLEAN, (Row(BY_NAME["hits-as-json"], cases=0),), whole=False).exit_code == 1


def test_each_must_and_should_clause_has_to_kill():
    rows = tuple(Row(subject, 1, ("case",)) for subject in subjects("mutant"))
    whole = Matrix(CLEAN, rows, whole=True, recorded_clauses=tuple(beyond.clauses_beyond_the_reference()))
    assert whole.idle == []
    for clause, code in (("mode.settled", 1), ("values.memory", 1), ("par.results", 0)):
        matrix = replace(whole, rows=tuple(row for row in rows if row.subject.clauses[0] != clause))
        assert matrix.exit_code == code, CLAUSES[clause].level
        assert (f"{clause} kills no mutant" in text(matrix)) == bool(code)


@pytest.fixture
def without_budgets(monkeypatch):
    implemented = beyond._implemented() - {"budget"}
    monkeypatch.setattr(beyond, "_implemented", lambda: implemented)
    return replace(CASES[0], id="budgeted", clause="mode.budget", needs=("budget",))


def test_what_the_reference_lacks_is_left_to_the_record_and_named(without_budgets):
    matrix, row = run(BOOL, [CASES[0], without_budgets])
    assert (matrix.exit_code, row.cases, matrix.recorded_cases) == (0, 1, ("budgeted",))
    assert "judged on the recorded run alone: mode.budget" in text(matrix)
    idle = replace(matrix, whole=True).idle
    assert ("mode.budget" in idle, "mode.halt" in idle) == (False, True)


@pytest.mark.parametrize(("status", "missed"), [("fail", set()), ("blocked", {"mode.budget", "budgeted"})])
def test_the_record_has_to_judge_what_is_left_to_it(without_budgets, status, missed):
    verdicts = (Verdict("mode.budget", "sse", status), Verdict("wire.survives", "sse", "pass"))
    found = beyond.unwitnessed([CASES[0], without_budgets], run_of(Result(Trial(without_budgets), verdicts)))
    assert {"mode.budget", "budgeted", "typed"}.intersection(found) == missed


@pytest.mark.parametrize(
    ("only", "blamed", "kills", "stray"),
    [("sse", "sse", True, False), ("sse", "json", False, False), ("poll", "json", False, True)],
)
def test_a_failure_in_a_sound_mode_is_no_kill(only, blamed, kills, stray):
    subject = Subject("mutant", "m", clauses=("mode.effects",), only=only)
    verdict = Verdict("mode.effects", blamed, "fail")
    assert subject.kills(verdict) == kills
    assert bool(subject.strays(Result(Trial(CASES[0]), (verdict,)))) == stray


def test_a_variation_may_differ_only_from_a_compat_clause():
    verdicts = (
        Verdict("par.results", "sse", "fail"),
        Verdict("values.memory", "sse", "fail"),
        Verdict("use.typed", "sse", "blocked"),
    )
    assert BY_NAME["par-jittered"].strays(Result(Trial(CASES[0]), verdicts)) == list(verdicts[1:])


def test_a_stray_that_did_not_recur_is_shown_and_fails_nothing():
    row = Row(BOOL, 1, ("typed",), passing=(Stray("par.concurrent", "sse", "c", "waited"),))
    matrix = Matrix(CLEAN, (row,), whole=False)
    assert matrix.exit_code == 0 and "tripped once" in text(matrix)


def test_the_command_prints_the_matrix_and_exits_1_for_a_survivor(cli, tmp_path):
    write_case(tmp_path / "cases", "typed", FLAG, TYPED)
    done = cli("selftest", "--cases", "cases", "-n", 2, "-k", "bool-sent or int-through or other-argument")
    states = {words[1]: words[0] for words in map(str.split, done.out.splitlines()) if len(words) > 1}
    names = ("bool-sent-as-text", "int-through-a-float", "other-argument-spelling")
    assert (done.code, [states[name] for name in names]) == (1, ["killed", "survived", "certified"])


def test_listing_and_a_filter_that_selects_nothing(cli):
    listed = cli("selftest", "--list", "-k", "use.mcp", "--json")
    assert [subject["name"] for subject in listed.json] == ["mcp-arguments-as-params", "mcp-first-block-only"]
    done = cli("selftest", "-k", "nonesuch")
    assert done.code == 2 and "selects no mutant or variation" in done.err


def test_every_name_stands_apart_from_its_clause(cli):
    listed = cli("selftest", "--list").out.splitlines()
    assert [line.split()[0] for line in listed] == [subject.runner for subject in subjects()]

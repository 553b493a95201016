"""Findings gathered into causes, and what an entry of the fix list shows."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from conformance.catalogue.confirmation import contested_file, read_record
from conformance.clauses import CLAUSES, judge
from conformance.clauses.mode_run import ModeRun
from conformance.corpus.reader import parse_case, read_cases
from conformance.model.case import Table
from conformance.model.observation import Call, Compilation, Trial
from conformance.model.verdict import Verdict
from conformance.report.fixlist import contested
from conformance.report.fixlist.entries import again
from conformance.report.fixlist.excerpt import FLOW_LINES
from conformance.report.summary import Summary
from conformance.report.terminal import LISTED, report_lines
from conformance.triage.shapes import shape
from conformance.triage.symptoms import CONSEQUENCES, derailment
from tests.report import pages
from tests.report.judged import MODES, probe, program, run_of, seen
from tests.support import PROBE, case_text

RECORD = Path(__file__).parents[1] / "data" / "axon-lang-4.5.0" / "results.jsonl.gz"


def requests(*values):
    return [{"tool": "probe", "arguments": {"v": value}} for value in values]


def judged(name, due, *calls, clause="use.typed", body='use Probe(v = "one")', **reply):
    """A case whose probe is due these values. `json` sends them, and `sse` makes the given calls."""
    case = replace(program(name, body, f'clause = "{clause}"'), golden={"tools": requests(*due)})
    runs = seen("json", *map(probe, due)), seen("sse", *calls, **reply)
    return judge(Trial(case, Compilation("accepted"), observations=runs), MODES)


def entries(*results):
    return Summary(run_of(*results)).fix_list


def printed(*results):
    return "\n".join(line.text for line in report_lines(Summary(run_of(*results)), Path("out")))


@pytest.mark.parametrize(
    ("due", "actual", "words"),
    [
        ([True], ["true"], "a Bool arrives as text in an argument"),
        (["7"], [7], "text arrives as a number in an argument"),
        ([["a, b"]], [["a", "b"]], "a list item is split"),
        ([["a", "a"]], [["a"]], "a list item is left out"),
        ([[" a"]], [["a"]], "white space is lost or changed in a list item"),
        (["el año"], ["el aÃ±o"], "text outside ASCII is garbled in an argument"),
        (["año"], ["answer"], "an argument has the wrong value"),
        ([2**53 + 1], [2**53], "a number loses its last digits"),
        ([10**400], [1], "an argument has the wrong value"),
        (["Lima"], [""], "an argument arrives empty"),
        (["Lima"], ["${city}"], "a placeholder in an argument is not filled in"),
        (["half an answer"], ["half"], "an argument is cut short"),
        (["a", "b"], ["b"], "a tool call is never made"),
        (["a"], ["a", "a"], "a tool call is made more often than it is due"),
        (["a"], ["a", "b"], "a tool call is made that is not due"),
        (["a", "b"], ["b", "a"], "tool calls are made in another order"),
    ],
)
def test_the_shape_of_other_requests(due, actual, words):
    assert shape("tools", program("a"), requests(*due), requests(*actual)).words == words


@pytest.mark.parametrize(
    ("due", "actual", "words"),
    [
        (["old", "new"], ["old"], "a row is not written"),
        (["old"], ["old", "new"], "a row is written that is not due"),
        ([], ["old"], "a row is not changed or removed as it has to be"),
        (["old"], [], "a row is changed or removed that has to stay as it is"),
        (["old", "new"], ["old", None], "a stored value arrives empty"),
    ],
)
def test_the_shape_of_other_rows(due, actual, words):
    case = replace(program("a"), tables={"notes": Table({"id": "text"}, ({"id": "old"},))})
    tables = ({"notes": [{"id": name} for name in names]} for names in (due, actual))
    assert shape("rows", case, *tables).words == words


@pytest.mark.parametrize("aspect", ["tools", "prompts", "turns", "rows", "result", "outcome", "of a later edition"])
@pytest.mark.parametrize("due", [None, 1, "text", [], [1], [[]], [{}], {}, {"notes": 1}, {"notes": [1]}])
def test_any_golden_has_a_shape(aspect, due):
    for actual in (requests("a"), ["a"], {"notes": [{"id": "a"}]}, "a", [], {}):
        if actual != due:
            assert shape(aspect, program("a"), due, actual).words


def test_one_shape_is_one_cause_across_clauses_and_another_shape_is_another():
    found = entries(
        judged("a", [True], probe("true")),
        judged("b", [False], probe("false"), clause="values.bindings"),
        judged("c", [["x, y"]], probe(["x", "y"]), clause="use.lists"),
    )
    by_example = {entry.example.witness.id: entry for entry in found}
    assert by_example["a"].headline == "A Bool arrives as text in an argument"
    assert {"use.typed", "values.bindings"} <= set(by_example["a"].clauses)
    assert (len(found), by_example["c"].headline) == (2, "A list item is split")


def test_a_failure_takes_in_the_differences_that_it_explains():
    asked = Call("model", body="Let x = one")
    (entry,) = entries(
        judged("a", ["one"], asked, probe("an answer"), clause="values.bindings"),
        judged("b", ["one"], asked, clause="use.references"),
    )
    assert entry.headline == "The model is called where no step asks for it"
    assert {"structural.no_model", "values.bindings", "use.references"} <= set(entry.clauses)
    assert ("prompt", "Let x = one") in entry.rows


def test_a_fault_that_is_in_every_case_explains_nothing():
    result = judged("a", ["one"], probe("two"))
    everywhere = (
        Verdict("provenance.lineage", "sse", "fail", "no lineage", "[]", "not reported", kind="not-delivered"),
        Verdict("mode.anchors", "sse", "fail", "no anchor", '["A"]', "[]", kind="anchor-not-shown"),
    )
    found = entries(replace(result, verdicts=(*result.verdicts, *everywhere)))
    assert [entry.headline for entry in found] == ["An argument has the wrong value", "No anchor", "No lineage"]


def test_aborts_are_one_cause_only_where_the_runtime_says_the_same():
    def aborted(name, clause, said):
        result = judged(name, ["one"], clause=clause, outcome="failed", diagnostic=said)
        return replace(result, verdicts=tuple(each for each in result.verdicts if each.clause == clause))

    found = entries(
        aborted("a", "use.typed", "Main failed at 1: no engine"),
        aborted("b", "use.lists", "Probe failed at 2: no engine"),
        aborted("c", "use.result", "Main failed at 1: pool is closed"),
    )
    assert [entry.cause.cases for entry in found] == [("a", "b"), ("c",)]
    assert found[1].headline == "A sound flow is aborted"
    assert ("it said", "Main failed at 1: pool is closed") in found[1].rows


def test_a_wide_bug_takes_in_its_symptom_elsewhere_unless_another_construct_sets_that_off():
    def lost(name, clause, body='use Probe(v = "one")'):
        result = judged(name, ["one"], clause=clause, body=body)
        return replace(result, verdicts=tuple(each for each in result.verdicts if each.clause == clause))

    remembering = 'remember x in Lore\nuse Probe(v = "one")'
    found = entries(
        *(lost(f"wide-{n}", "use.typed") for n in range(5)),
        lost("stray", "use.result"),
        *(lost(f"memory-{n}", "values.memory", remembering) for n in range(2)),
        *(judged(f"sound-{n}", ["one"], probe("one")) for n in range(20)),
    )
    assert [entry.clauses for entry in found] == [["use.typed", "use.result"], ["values.memory"]]


def test_a_campaigns_findings_are_one_cause_where_one_trigger_holds_the_other():
    def witness(name, *trigger):
        result = pages.failing(name, message="hides an abort")
        return result.about([replace(result.faults()[0], trigger=trigger, reduced=True)])

    nested = ("if", "if>mutate", "mutate", "mutate:floor", "nested", "use")
    others = [witness(f"other-{n}", f"verb{n}") for n in range(20)]
    run = run_of(witness("a", *nested), witness("b", *nested, "output"), witness("c", "if", "purge"), *others, seed=1)
    found = Summary(run).fix_list
    assert [entry.cause.cases for entry in found if len(entry.cause.cases) > 1] == [("a", "b")]
    assert found[0].headline == "Hides an abort (with `mutate` inside `if` and `mutate:floor`)"


def test_the_ranking():
    def failing(name, clause, kind, cases):
        verdict = Verdict(clause, "sse", "fail", name, kind=kind)
        return [replace(pages.passing(f"{name}{n}"), verdicts=(verdict,)) for n in range(cases)]

    found = entries(
        *failing("should", "failure.tool", "failure-hidden", 9),
        *failing("narrow", "mode.anchors", "of a later edition", 2),
        *failing("wide", "provenance.lineage", "not-delivered", 5),
        *failing("loses", "mode.result", "result-lost", 1),
    )
    assert [entry.headline for entry in found] == ["Loses", "Wide", "Narrow", "Should"]


def test_every_kind_with_a_consequence_is_declared():
    assert set(CONSEQUENCES) <= {kind for clause in CLAUSES.values() for kind in clause.kinds}


def test_an_entry_shows_what_decides():
    padding = "".join(f'  let unused{n} = "x"\n' for n in range(30))
    tools = "".join(f"tool Idle{n} {{ provider: http runtime: idle{n} }}\n" for n in range(9))
    source = f"{tools}{PROBE}budget Hourly {{\n  // one\n  rate: 1 per hour on Tool(Probe)\n}}\n"
    source += f"flow Main(city: String) -> String {{\n{padding}  use Probe(v = city)\n{padding}}}"
    front = 'clause = "use.typed"\nargs = { city = "Lima" }\ntools = [{ reply = "fine" }]'
    case = replace(parse_case(case_text(source, front), "a"), golden={"tools": requests("Lima")})
    runs = seen("json", probe("Lima")), seen("sse", probe(""))
    text = printed(judge(Trial(case, Compilation("accepted"), observations=runs), MODES))
    for part in (
        "1. An argument arrives empty",
        f"The law: {CLAUSES['use.typed'].statement}",
        "budget Hourly { rate: 1 per hour on Tool(Probe) }",
        "tool Probe {",
        "flow Main(city: String)",
        ">   use Probe(v = city)",
        'given     args = {"city": "Lima"}',
        'given     tools = [{"reply": "fine"}]',
        "json      as expected",
        "again     axon-conformance replay out/findings/use.typed-1.axon",
    ):
        assert part in text
    assert text.count("let unused") < FLOW_LINES


def test_a_long_value_is_shown_where_it_differs():
    start = "word " * 200
    (entry,) = entries(judged("a", [f"{start}alpha"], probe(f"{start}omega")))
    assert [text[-12:] for _, text in entry.rows[:2]] == [' word alpha"', ' word omega"']


def test_a_long_list_names_every_cause_and_ends_with_the_worst():
    text = printed(*(pages.failing(f"mode/{n}", message=f"fault {n}") for n in range(LISTED + 5)))
    assert (text.count("  again  "), text.count("The law: ")) == (LISTED + 5, LISTED)
    assert text.endswith("Fix first:\n  1. Fault 0\n  2. Fault 1\n  3. Fault 10")


def test_the_command_chooses_the_runtime_again_and_its_modes_only_if_it_must():
    header = run_of(runtime_flags=("--binary", "my axon"), modes=("json", "sse", "poll")).header
    assert shlex.split(again(header, Path("-x/a.axon")))[1:] == ["replay", "--binary", "my axon", "./-x/a.axon"]
    assert "--mode json --mode openai a" in again(replace(header, modes=("json", "openai")), Path("a"))


@pytest.fixture(scope="module")
def recorded():
    return Summary(read_record(RECORD))


def test_each_finding_of_a_real_release_is_in_one_cause(recorded):
    data = json.loads(json.dumps(recorded.data()))
    assert sorted(place for cause in data["causes"] for place in cause["findings"]) == [*range(len(data["findings"]))]
    for cause in data["causes"]:
        assert "golden" not in cause["headline"]
        assert cause["witness"] == data["findings"][cause["findings"][0]]["witness"]


@pytest.mark.parametrize(
    ("one", "other", "together"),
    [
        ("compile/bad-call-inside-par", "compile/w004-inside-par", True),
        ("compile/bad-call-inside-par", "fuzzed/outer-step-keeps-its-type", False),
        ("capabilities/budget-second-call", "capabilities/resource-persist", False),
        ("capabilities/capability-persist-in-if", "capabilities/hibernate-between-calls", False),
        ("compile/text-for-int", "values/compare-equal-names", False),
        ("use/list-comma-in-item", "values/let-step-output", False),
    ],
)
def test_bugs_of_a_real_release_that_look_alike(recorded, one, other, together):
    shared = [entry for entry in recorded.fix_list if {one, other} <= set(entry.cause.cases)]
    assert any(not entry.clause.id.startswith("provenance.") for entry in shared) == together


def causes_with(recorded, clause, mode):
    return [
        each for each in recorded.fix_list if any(f.clause == clause and mode in f.modes for f in each.cause.findings)
    ]


def test_no_example_shows_as_sound_a_core_mode_that_its_entry_blames(recorded):
    assert len(causes_with(recorded, "par.branch_key", "openai")) == 2
    for entry in recorded.fix_list:
        sound = {mode for row in entry.evidence if row.text == "as expected" for mode in row.label.split(", ")}
        assert not sound & set(entry.cause.modes) & {"json", "sse"}, entry.headline


def test_a_rough_run_is_read_for_what_became_of_it(recorded):
    (cut,) = causes_with(recorded, "size.text", "poll")
    (half,) = causes_with(recorded, "retry.intact", "sse")
    assert (cut.tags, half.tags) == (["loses data"], ["loses data"])
    assert half.headline == "An abort looks like a success, with no diagnostic"
    (silent,) = (entry for entry in causes_with(recorded, "retry.intact", "poll") if entry is not half)
    assert (silent.headline, "failure.reported" in silent.clauses) == ("An abort has no diagnostic", True)


def test_an_abort_that_is_due_derails_nothing(recorded):
    def derailed(case):
        return {run.mode.name for run in ModeRun.each(recorded.run.results[case].trial) if derailment(run)}

    assert derailed("capabilities/budget-second-call") == set()
    assert derailed("capabilities/resource-persist") & {"json", "sse"} == {"sse"}


def test_a_contested_golden_comes_with_its_basis(recorded):
    entry = next(entry for entry in recorded.fix_list if entry.clause.id == "values.compare")
    case = entry.example.witness.trial.case
    assert dict(entry.rows)["contested"].endswith(f"in no mode. Our basis: {' '.join(case.basis.split())}")
    assert contested.contest_of(replace(case, id="a witness", about="")) == entry.contest
    assert contested.contest_of(replace(case, args={"mine": "edited"})) is None
    assert next(entry for entry in recorded.fix_list if entry.clause.id == "mode.persona").contest is None


def test_the_contested_goldens_that_ship_are_those_of_the_record(recorded):
    shipped = Path(contested.__file__).with_name(contested.FILE).read_text()
    assert shipped == contested_file(read_cases(), recorded.run), "run `make docs`"


def test_a_headline_names_the_capability_that_all_its_cases_need():
    failing = judged("a", ["one"])
    needing = failing.of_case(replace(failing.trial.case, needs=("subflow",)))
    assert [entry.headline for entry in entries(failing)] == ["A call is never sent"]
    assert [entry.headline for entry in entries(needing)] == ["A call is never sent (with `subflow`)"]


def test_with_a_budget_and_no_golden_the_mode_that_aborts_is_not_blamed_for_it():
    case = program("a")
    metered = parse_case(f"{case.source}budget Hourly {{ max: 1 per hour on Tool(Probe) }}", "b")
    runs = seen("json", outcome="failed", diagnostic="spent"), seen("sse", probe("one"))
    plain, with_budget = (derailment(ModeRun(Trial(each, observations=runs), runs[0])) for each in (case, metered))
    assert (plain.words, with_budget) == ("a sound flow is aborted", None)

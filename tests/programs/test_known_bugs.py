"""The runtime's bug, or mine? Baselines and chosen clauses in `check`; and `reduce`."""

import pytest

from conformance import shipped
from conformance.clauses import CLAUSES
from conformance.corpus.reader import parse_case, read_case
from conformance.model.modes import CORE_MODES
from conformance.model.observation import Trial
from conformance.model.verdict import Result, Verdict
from conformance.programs.results.known import KnownFailures
from conformance.report.baseline import Baseline, KnownBug, read_baseline
from tests.programs.projects import URGENT, desk, write
from tests.support import PROBE

DROPS_RESULTS = ("--runner", "mutant:sse-result-dropped")


def is_known(verdict, **entry):
    result = Result(Trial(parse_case('flow F() { if true { return "a" } }', "mine")), (verdict,))
    return bool(KnownFailures(Baseline(known=[KnownBug(**entry)])).among(result))


@pytest.mark.parametrize(
    ("entry", "known"),
    [
        ({"kind": "modes-disagree", "modes": ["json", "sse"]}, True),
        ({"kind": "modes-disagree", "modes": ["json", "sse"], "trigger": ["if>return"]}, True),
        ({"kind": "modes-disagree", "modes": ["json", "sse"], "trigger": ["par"]}, False),
        ({"kind": "modes-disagree", "modes": ["poll"]}, False),
        ({"kind": "result-lost", "modes": ["json", "sse"]}, False),
        ({"kind": "departs-from-golden", "modes": ["sse"]}, True),
        ({"kind": "departs-from-golden", "modes": ["json", "sse"]}, False),
        ({"kind": "departs-from-golden", "modes": ["cli"]}, False),
        ({"message": "the modes disagree in their result", "cases": {"other": {"json": "x"}}}, True),
    ],
)
def test_an_entry_is_matched_by_its_signature(entry, known):
    verdict = Verdict("mode.result", "json", "fail", kind="modes-disagree")
    assert is_known(verdict, clause="mode.result", **entry) == known


def test_no_baseline_excuses_a_miss():
    assert not is_known(
        Verdict("scenario.expect", "json", "fail", kind="calls"), clause="scenario.expect", kind="calls"
    )


def test_no_shipped_entry_excuses_every_program():
    baseline = read_baseline(shipped.folder("runners") / "axon-lang" / "baseline-4.5.0.toml")
    for bug in baseline.known:
        modes = {*bug.modes, *(place.mode for place in bug.entries())}
        if CLAUSES[bug.clause].plain and modes & set(CORE_MODES) and not bug.message.startswith("blocked"):
            assert bug.trigger, f"{bug.clause} ({bug.reason}) needs a trigger, or `check` would excuse any such failure"


def test_one_entry_serves_every_program_and_hides_no_miss(cli, tmp_path):
    write(tmp_path, {"first.axon": 'flow F() -> String { return "a" }'})
    assert cli("check", *DROPS_RESULTS, "first.axon").code == 1
    assert cli("baseline", "out/check", "known.toml").code == 0
    write(tmp_path, desk())
    done = cli("check", *DROPS_RESULTS, "desk.axon", "--baseline", "known.toml", "--json")
    assert (done.code, done.json["status"], done.json["findings"]) == (0, "passed", [])
    assert [(bug["clause"], bug["cases"]) for bug in done.json["known_bugs"]] == [
        ("mode.result", ["desk:urgent is logged"])
    ]
    assert (
        "0 new"
        in cli("report", "out/check", "--format", "markdown").out + (tmp_path / "out/check/report.md").read_text()
    )
    write(tmp_path, desk(URGENT.replace("completed", "failed")))
    assert cli("check", *DROPS_RESULTS, "desk.axon", "--baseline", "known.toml").code == 1


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--skip-clause", "mode.result"], 0),
        (["--clause", "mode.effects"], 0),
        (["--clause", "mode"], 1),
        (["--clause", "mode.anchors"], 3),
        (["--skip-clause", "mode.reslut"], 2),
    ],
)
def test_clauses_can_be_chosen_but_not_so_that_nothing_is_judged(cli, tmp_path, flags, code):
    write(tmp_path, {"p.axon": PROBE + 'flow F() -> String { use Probe(v = "a") return "b" }'})
    assert cli("check", *DROPS_RESULTS, "p.axon", *flags).code == code


def test_a_finding_says_that_the_bug_is_known_and_what_sets_it_off(cli, tmp_path, axon_binary):
    write(tmp_path, {"p.axon": '\nanchor Cite { require: source }\nflow F() { step S { ask: "a" } }'})
    runtime = ("--runner", "axon-lang", "--binary", axon_binary)
    done = cli("check", *runtime, "p.axon")
    assert done.code == 1
    assert "known bug of the runtime, axon-lang 4.5.0" in done.out
    assert "Set off by `anchor Cite` at p.axon:2." in done.out
    assert cli("check", *runtime, "p.axon", "--baseline", "shipped").code == 0


def test_a_users_program_is_reduced_to_a_witness(cli, tmp_path):
    write(tmp_path, desk() | {"s.sql": "create table notes (body text, trade_secret text)"})
    done = cli("reduce", *DROPS_RESULTS, "desk.axon", "--sql", "s.sql", "-o", "small.axon", "--json")
    small = read_case(tmp_path / "small.axon")
    assert (done.code, done.json["statements"]) == (0, {"before": 6, "after": 1})
    assert (small.signature.clause, small.signature.trigger) == ("mode.result", ("return",))
    assert (small.sql, small.expect, small.model, small.facts.tools) == ("", None, (), {})
    assert cli("replay", *DROPS_RESULTS, "small.axon").code == 1
    assert cli("replay", "small.axon").code == 0


def test_a_case_is_reduced_with_its_golden(cli, tmp_path):
    source = """/*---
clause = "use.typed"
---*/
tool T { provider: http parameters: { b: Bool, s: String } }
flow F() { step S { ask: "a" } use T(b = true, s = "x") step U { ask: "b" } }"""
    write(tmp_path, {"c.axon": source})
    runner = ("--runner", "mutant:bool-sent-as-text")
    assert cli("reduce", *runner, "c.axon", "--clause", "use.typed", "-o", "small.axon").code == 0
    assert read_case(tmp_path / "small.axon").facts.statements == 1
    assert cli("replay", *runner, "small.axon").code == 1


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["-o", "small.axon"], "nothing to reduce"),
        ([*DROPS_RESULTS, "--clause", "mode.effects", "-o", "small.axon"], "These do: mode.result"),
        ([*DROPS_RESULTS, "-o", "p.axon"], "is the program to reduce"),
    ],
)
def test_reduce_writes_nothing_without_a_failure(cli, tmp_path, flags, said):
    write(tmp_path, {"p.axon": 'flow F() -> String { return "a" }'})
    done = cli("reduce", "p.axon", *flags)
    assert (done.code, said in done.err) == (2, True), done.err
    assert [path.name for path in tmp_path.glob("*.axon")] == ["p.axon"]

"""A prediction is a golden, and a relation is a twin. `judge` holds a runtime to both."""

from dataclasses import replace

import pytest

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.clauses import CLAUSES, judge
from conformance.clauses.predictions import clause_broken
from conformance.fuzz.strategies import case_of
from conformance.language import parse
from conformance.model.case import Script
from tests.fuzz.examples import example
from tests.support import PROBE, write_case


def test_the_golden_of_a_generated_case_is_judged(bench):
    case = case_of(example("use Flag(b = true)"))
    assert (case.clause, bench.run(case).failures) == ("", [])
    with Bench(Setup(Target("mutant:bool-sent-as-text"))) as faulty:
        failures = faulty.run(case).failures
    assert [(v.clause, v.mode, v.kind) for v in failures] == [
        ("use.typed", mode, "departs-from-golden") for mode in ("json", "sse")
    ]


@pytest.mark.parametrize("body", ['use Probe(v = "a")', 'let x = "a" if x == "a" { use Probe(v = x) }'])
@pytest.mark.parametrize(("value", "code"), [("a", 0), ("wrong", 1)])
def test_a_case_with_a_golden_and_no_clause_is_held_to_it(cli, tmp_path, body, value, code):
    path = write_case(tmp_path / "cases", "mine", f"{PROBE}flow F() {{ {body} }}")
    path.with_suffix(".golden.json").write_text(f'{{"tools": [{{"tool": "probe", "arguments": {{"v": "{value}"}}}}]}}')
    assert cli("certify", "--cases", "cases").code == code


def test_a_relation_sees_what_the_reference_leaves_open(bench):
    (corpus,) = parse("corpus G { documents: [aa, bb] relations: [cite(aa, bb, 0.5)] }").declarations
    (tool,) = parse("tool Hits1 { provider: http runtime: hits1 parameters: { v: String } }").declarations
    body = 'navigate G { query: "bb" from: aa output: hits2 } use Hits1(v = hits2)'
    case = case_of(example(body, declarations=(corpus, tool), relation="wrap"))
    trial = bench.observe(case)
    assert (case.twin.alike, judge(trial, bench.modes).failures) == (("hits",), [])

    other_walk = bench.observe(replace(case, source=case.source.replace('"bb"', '"zz"'), twin=None)).observations
    failures = judge(replace(trial, twin_observations=other_walk), bench.modes).failures
    assert {(verdict.clause, verdict.kind) for verdict in failures} == {("navigate.walk", "changed-by-edit")}


@pytest.mark.parametrize(
    ("body", "aspect", "clause", "level"),
    [
        ("use Flag(b = true)", "tools", "use.typed", "must"),
        ('use Texts(xs = ["a,b"])', "tools", "use.lists", "must"),
        ('step S1 { ask: "ask001" } use Probe(v = S1)', "tools", "use.references", "must"),
        ('use Flag(b = true) use Probe(v = "${Flag_result}")', "tools", "use.result", "must"),
        ('persist into fuzz_keys { id: "año" body: "a" }', "rows", "values.unicode", "must"),
        ('purge fuzz_down { } use Probe(v = "a")', "tools", "failure.stops", "must"),
        ('let a = "ñ" let b = "ñ" if a == b { use Probe(v = a) }', "tools", "values.compare", "should"),
        ('step S1 { ask: "ask001" } let a = S1.output use Probe(v = a)', "tools", "values.bindings", "should"),
        ("let a = 1 + 1 use Whole(n = a)", "tools", "values.bindings", "should"),
        ('purge fuzz_notes { where: "n = 1.4" }', "rows", "values.stores", "should"),
        ('if true { use Texts(xs = ["a"]) }', "tools", "values.control", "should"),
    ],
)
def test_a_wrong_value_is_filed_under_what_it_is_about(body, aspect, clause, level):
    case = case_of(example(body, model=(Script("ask001", reply="a"),)))
    assert (clause_broken(case, aspect), CLAUSES[clause].level) == (clause, level)


@pytest.mark.parametrize(
    "use",
    [
        "use Probe(v = A)",
        'step B { ask: "then ${A}" }',
        "return A",
        'use Probe(v = A) step B { ask: "then ${Probe_result}" }',
    ],
)
def test_no_golden_holds_a_reply_that_the_spy_makes_from_the_wording_of_a_prompt(use):
    case = case_of(example(f'step A {{ ask: "unscripted" }} {use}'))
    with Bench(Setup(Target("variation:wrapped-prompts"))) as wrapping:
        assert wrapping.run(case).failures == []
    assert case.golden["outcome"] == "completed"

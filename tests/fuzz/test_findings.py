"""Reduction, steering and naming, on mutants of the reference."""

import threading
import time
from dataclasses import replace

import pytest

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.clauses import CLAUSES
from conformance.fuzz import trials
from conformance.fuzz.alarm import TimeUp, until
from conformance.fuzz.example import Example
from conformance.fuzz.explorer import Explorer, Task
from conformance.fuzz.steering import Rule, Steering
from conformance.fuzz.symptoms import MISPREDICTED, Symptom
from conformance.fuzz.witness import Found, clause_for
from conformance.language import parse, tree
from conformance.model import codec
from conformance.model.verdict import Verdict

NAMED = Symptom("failure.named", "the diagnostic does not name the node", ("json", "sse"))


def example(body, **world):
    (flow,) = parse(f"flow F() {{ {body} }}").all(tree.Flow)
    return Example(flow.body, **world)


def findings(explorer, each):
    return [codec.decode(Found, m["finding"]) for m in explorer.examine(each) if "finding" in m]


def mutant(name):
    return Bench(Setup(Target(runner=f"mutant:{name}")))


def test_one_bug_met_in_three_places_is_one_small_finding():
    noise = 'let v1 = 2 use Whole(n = v1) step S2 { ask: "ask001 b" }'
    with mutant("literal-read-as-latin-1") as bench:
        explorer = Explorer(bench, Task(1))
        (found,) = findings(explorer, example(f'{noise} if v1 > 1 {{ step S3 {{ ask: "ask002 año, ${{S2}}" }} }}'))
        assert findings(explorer, example('persist into fuzz_keys { id: "a" body: "日本語" }')) == []
        assert findings(explorer, example('par { use Remote(v = "😀") use Probe(v = "a") }')) == []
    case = found.result.trial.case
    assert (case.clause, case.facts.statements, found.rule.trigger) == ("values.unicode", 1, ("text:non-ascii", "use"))
    assert found.recheck.failures


class Faulty:
    """The reference, with failures added to its verdicts."""

    def __init__(self, bench, fault):
        self._bench, self._fault = bench, fault

    def __getattr__(self, name):
        return getattr(self._bench, name)

    def run(self, case, **_):
        result = self._bench.run(case)
        if self._fault(case):
            return replace(result, verdicts=(*result.verdicts, Verdict("mode.verbs", "sse", "fail", "seeded")))
        return result


def test_two_bugs_under_one_clause_are_two_findings(bench):
    explorer = Explorer(Faulty(bench, lambda case: case.facts.has("recall", "list")), Task(1))
    first = findings(explorer, example('remember "a" in Jar recall m1 from Jar use Probe(v = m1)'))
    second = findings(explorer, example('let v1 = 1 use Texts(xs = ["a"]) use Whole(n = v1)'))
    assert [found.rule.trigger[0] for found in (*first, *second)] == ["recall", "list"]


def test_a_failure_that_does_not_recur_is_reported_once(bench):
    verdicts = iter([True, False, False, False, False, True])
    explorer = Explorer(Faulty(bench, lambda case: next(verdicts, False)), Task(1))
    (found,) = findings(explorer, example('use Probe(v = "a")'))
    assert found.result.failures
    assert not found.recheck.failures
    assert findings(explorer, example("use Whole(n = 1)")) == []


def test_a_bug_in_every_program_hides_no_other():
    with mutant("bool-sent-as-text") as bench:
        explorer = Explorer(Faulty(bench, lambda case: True), Task(1))
        first = findings(explorer, example('use Probe(v = "a")'))
        second = findings(explorer, example('use Probe(v = "a") use Flag(b = true)'))
    assert [found.clause for found in (*first, *second)] == ["mode.verbs", "use.typed"]


def test_a_relation_sees_what_the_oracle_leaves_open(bench):
    (corpus,) = parse("corpus G { documents: [aa, bb] relations: [cite(aa, bb, 0.5)] }").declarations
    (tool,) = parse("tool Hits1 { provider: http runtime: hits1 parameters: { v: String } }").declarations
    body = 'navigate G { query: "%s" from: aa output: hits2 } use Hits1(v = hits2)'
    wide, narrow = (example(body % query, declarations=(corpus, tool)) for query in ("bb", "zz"))
    changed = replace(wide, relation="wrap")
    assert trials.run_related(bench, changed, trials.run(bench, wide)).symptoms == set()
    assert trials.run_related(bench, changed, trials.run(bench, narrow)).symptoms == {MISPREDICTED}


def test_a_run_that_hangs_is_cut_off_when_time_is_up():
    with pytest.raises(TimeUp), until(time.monotonic() + 0.01):
        threading.Event().wait()


def test_steering_silences_a_combination_and_not_a_feature():
    steering = Steering([Rule(NAMED, ("abort", "if>persist")), Rule(MISPREDICTED, ("list:comma", "use"))])
    assert steering.expects(NAMED, frozenset({"abort", "if>persist", "step"}))
    assert not steering.expects(NAMED, frozenset({"abort", "persist"}))
    assert not steering.expects(replace(NAMED, modes=("sse", "openai")), frozenset({"abort", "if>persist"}))
    assert not steering.blinded(frozenset({"abort", "if>persist", "list", "use"}))
    assert steering.blinded(frozenset({"list:comma", "use"}))


@pytest.mark.parametrize("minimal", [True, False])
def test_only_an_unreduced_case_stands_for_a_smaller_trigger(minimal):
    steering = Steering([Rule(NAMED, ("abort", "let", "persist"), minimal)])
    assert steering.knows(Rule(NAMED, ("abort", "persist"))) is not minimal


@pytest.mark.parametrize(
    ("traits", "aspect", "clause", "level"),
    [
        ("use type:Bool", "tools", "use.typed", "must"),
        ("use list list:comma", "tools", "use.lists", "must"),
        ("use step read:step", "tools", "use.references", "must"),
        ("persist text:non-ascii", "rows", "values.unicode", "must"),
        ("persist abort use", "tools", "failure.stops", "must"),
        ("use if if:names text:non-ascii", "tools", "values.compare", "should"),
        ("use step let let:field read:step", "tools", "values.bindings", "should"),
        ("use let expression type:Int", "tools", "values.bindings", "should"),
        ("purge filter:decimal", "rows", "values.stores", "should"),
        ("use for list", "tools", "values.control", "should"),
    ],
)
def test_a_wrong_value_is_filed_under_what_it_is_about(traits, aspect, clause, level):
    assert clause_for(frozenset(traits.split()), aspect) == clause
    assert CLAUSES[clause].level == level

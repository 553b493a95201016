"""From a generated failure to a finding, on mutants of the reference."""

import threading
import time
from dataclasses import replace

import pytest

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.fuzz.campaign.alarm import until
from conformance.fuzz.campaign.events import ConstructRefused, FindingConfirmed
from conformance.fuzz.campaign.explorer import Explore, Explorer
from conformance.model.case import Script
from conformance.model.observation import Compilation, Trial
from conformance.triage.reducer import OutOfTime
from tests.fuzz.examples import example


def findings(explorer, each):
    return [event for event in explorer.examine(each) if isinstance(event, FindingConfirmed)]


def signature(found):
    return found.witness.signatures[0]


def mutant(name):
    return Bench(Setup(Target(runner=f"mutant:{name}")))


def test_one_bug_met_in_three_places_is_one_small_finding():
    noise = 'let v1 = 2 use Whole(n = v1) step S2 { ask: "ask001 b" }'
    with mutant("literal-read-as-latin-1") as bench:
        explorer = Explorer(bench, Explore(1))
        body = f'{noise} if v1 > 1 {{ step S3 {{ ask: "ask002 año, ${{S2}}" }} }}'
        # A prompt is predicted only where a script gives the answers that it quotes.
        (found,) = findings(explorer, example(body, model=(Script("ask001", reply="c"),)))
        assert findings(explorer, example('persist into fuzz_keys { id: "a" body: "日本語" }')) == []
        assert findings(explorer, example('par { use Remote(v = "😀") use Probe(v = "a") }')) == []
    case = found.witness.trial.case
    assert (case.clause, case.facts.statements) == ("values.unicode", 1)
    assert signature(found).trigger == ("text:non-ascii", "use")
    assert found.recheck.failures


def test_an_ill_typed_call_is_reduced_past_what_only_warns():
    body = 'step S1 { ask: "ask001" apply: Offer } use Checked(label = "año", amount = 5)'
    with mutant("duplicate-argument-accepted") as bench:
        spoilt = example(body, campaign="compile", mutation="repeated argument")
        (found,) = findings(Explorer(bench, Explore(1)), spoilt)
    assert found.witness.trial.case.facts.features == ("use",)
    assert found.witness.trial.case.twin


class Faulty(Bench):
    """The reference, whose stream is badly framed where a test says so."""

    def __init__(self, bench, fault):
        vars(self).update(vars(bench))
        self._fault = fault

    def observe(self, case, **_):
        trial = super().observe(case)
        if not (trial.observations and self._fault(case)):
            return trial
        json, sse = trial.observations
        return replace(trial, observations=(json, replace(sse, reply=replace(sse.reply, framing=("seeded",)))))


def test_two_bugs_under_one_clause_are_two_findings(bench):
    explorer = Explorer(Faulty(bench, lambda case: case.facts.has("recall", "list")), Explore(1))
    first = findings(explorer, example('remember "a" in Jar recall m1 from Jar use Probe(v = m1)'))
    second = findings(explorer, example('let v1 = 1 use Texts(xs = ["a"]) use Whole(n = v1)'))
    assert [signature(found).trigger[0] for found in (*first, *second)] == ["recall", "list"]


def test_a_failure_that_does_not_recur_is_reported_once(bench):
    fails = iter([True, False, False, False, False, True])
    explorer = Explorer(Faulty(bench, lambda case: next(fails, False)), Explore(1))
    (found,) = findings(explorer, example('use Probe(v = "a")'))
    assert (bool(found.witness.failures), found.recheck.failures, signature(found).trigger) == (True, [], None)
    assert findings(explorer, example("use Whole(n = 1)")) == []


def test_a_bug_in_every_program_hides_no_other():
    with mutant("bool-sent-as-text") as bench:
        explorer = Explorer(Faulty(bench, lambda case: True), Explore(1))
        first = findings(explorer, example('use Probe(v = "a")'))
        second = findings(explorer, example('use Probe(v = "a") use Flag(b = true)'))
    assert [signature(found).clause for found in (*first, *second)] == ["wire.terminator", "use.typed"]


class Refusing(Bench):
    """The reference, with a compiler that refuses one feature."""

    def __init__(self, bench, feature):
        vars(self).update(vars(bench))
        self._feature = feature

    def observe(self, case, **_):
        if case.facts.has(self._feature):
            return Trial(case, Compilation("refused", "not here"))
        return Trial(case, Compilation("accepted")) if case.compile else super().observe(case)


def test_a_refused_call_is_a_finding_and_a_missing_construct_is_not(bench):
    program = example('let v1 = 1 par { use Whole(n = v1) use Texts(xs = ["a"]) }')
    (found,) = findings(Explorer(Refusing(bench, "list"), Explore(1)), program)
    assert (signature(found).clause, signature(found).trigger) == ("compile.accepts", ("list", "use"))

    events = list(Explorer(Refusing(bench, "par"), Explore(1)).examine(program))
    assert [type(event) for event in events if isinstance(event, ConstructRefused | FindingConfirmed)] == [
        ConstructRefused
    ]


def test_a_run_that_hangs_is_cut_off_when_time_is_up():
    with pytest.raises(OutOfTime), until(time.monotonic() + 0.01):
        threading.Event().wait()

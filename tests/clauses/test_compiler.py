import pytest

from conformance.clauses import judge
from conformance.model.modes import COMPILE
from conformance.model.observation import Compilation, Trial
from tests.clauses.staged import staged
from tests.support import PROBE, statuses

ACCEPTED = Compilation("accepted", warnings="")
REFUSED = Compilation("refused", "no parameter 'colour'")
CRASHED = Compilation("crashed", "panic over 'colour'")


def compiled(clause, expectation, **compilations):
    case = staged(PROBE + 'flow F() { use Probe(v = "a") }', f'clause = "{clause}"\ncompile = {{ {expectation} }}')
    return statuses(judge(Trial(case, **compilations), ["json"]), clause)[COMPILE]


@pytest.mark.parametrize("clause", ["compile.arguments", "compile.names", "compile.references"])
@pytest.mark.parametrize(
    ("checked", "deployed", "twin", "status"),
    [
        (REFUSED, REFUSED, ACCEPTED, "pass"),
        (None, REFUSED, ACCEPTED, "pass"),
        (REFUSED, ACCEPTED, ACCEPTED, "fail"),
        (ACCEPTED, REFUSED, ACCEPTED, "fail"),
        (Compilation("refused", "too colourful"), None, ACCEPTED, "pass"),
        (Compilation("refused", "too colourful"), None, None, "fail"),
        (REFUSED, REFUSED, REFUSED, "blocked"),
        (CRASHED, REFUSED, ACCEPTED, "blocked"),
    ],
)
def test_a_refusal_counts_only_for_the_cases_own_reason(clause, checked, deployed, twin, status):
    expectation = 'expect = "refused", mentions = ["colour"]'
    assert compiled(clause, expectation, checked=checked, deployed=deployed, twin_compiled=twin) == status


@pytest.mark.parametrize(("deployed", "status"), [(ACCEPTED, "pass"), (REFUSED, "fail")])
def test_a_sound_call_must_deploy_as_well_as_check(deployed, status):
    assert compiled("compile.accepts", 'expect = "accepted"', checked=ACCEPTED, deployed=deployed) == status


@pytest.mark.parametrize(
    ("checked", "status"),
    [
        (Compilation("accepted", warnings="axon-W004: write use T(city = ..., days = ...)"), "pass"),
        (Compilation("accepted", warnings="write use T(city = ..., days = ...) [axon-W004]"), "pass"),
        (Compilation("accepted", warnings="axon-W004: write use T(city = ...)"), "fail"),
        (Compilation("accepted", warnings="axon-W003: city, days"), "fail"),
        (Compilation("refused", "axon-W004: city, days"), "fail"),
        (REFUSED, "blocked"),
        (Compilation("accepted"), "blocked"),
    ],
)
def test_w004_lists_every_parameter_and_does_not_stop_the_build(checked, status):
    assert compiled("compile.w004", 'expect = "warned", mentions = ["city", "days"]', checked=checked) == status


@pytest.mark.parametrize(("warnings", "status"), [("axon-W003: no backend", "pass"), ("axon-W004", "fail")])
def test_w004_is_not_given_without_cause(warnings, status):
    assert compiled("compile.w004", 'expect = "accepted"', checked=Compilation("accepted", warnings=warnings)) == status

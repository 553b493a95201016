import pytest

from conformance.model.observation import Call
from tests.clauses.staged import aborted, asked, ran, staged, verdict

RETURN = 'flow F() { return "done" }'


@pytest.mark.parametrize(
    ("source", "calls", "status"),
    [
        (RETURN, [], "pass"),
        (RETURN, [asked("done")], "fail"),
        (RETURN, [Call("model", "models.example", "", failed=True)], "fail"),
        ('flow F() { if go { step A { ask: "a" } } }', [asked("a")], None),
    ],
)
def test_a_call_to_any_model_counts_unless_the_flow_has_a_step(source, calls, status):
    assert verdict("structural.no_model", staged(source), ran(*calls)) == status


def test_a_structural_flow_may_not_ask_for_a_key():
    case = staged(RETURN, 'clause = "structural.no_backend"\nkeyless = true')
    assert verdict("structural.no_backend", case, ran()) == "pass"
    assert verdict("structural.no_backend", case, aborted("no key")) == "fail"

import pytest

from conformance.clauses import judge
from conformance.model.observation import Compilation, Reply, Trial
from tests.clauses.staged import asked, ran, staged, verdict

STEPS = 'flow F() { step A { ask: "a" } step B { ask: "b" } }'


@pytest.mark.parametrize(
    ("reply", "clause"),
    [
        (Reply("crashed"), "wire.survives"),
        (Reply("timed-out"), "wire.survives"),
        (Reply("garbled"), "wire.survives"),
        (Reply("garbled", framing=("no terminal events",)), "wire.terminator"),
        (Reply("completed", framing=("2 terminal events",)), "wire.terminator"),
    ],
)
def test_a_broken_reply_fails_one_clause(reply, clause):
    trial = Trial(staged(STEPS), Compilation("accepted"), observations=(ran(reply=reply, mode="sse"),))
    assert [failure.clause for failure in judge(trial, ["sse"]).failures] == [clause]


@pytest.mark.parametrize(
    ("said", "released", "status"),
    [("hello all", True, "pass"), ("hello all", False, "fail"), ("something else", False, "blocked")],
)
def test_a_stream_is_late_only_with_tokens_that_the_model_gave_it(said, released, status):
    case = staged(STEPS, 'clause = "wire.live"\nmodel = [{ when = "b", until_token = "hello" }]')
    run = ran(asked("a", answer=said), asked("b", barrier="token", released=released), mode="sse")
    assert verdict("wire.live", case, run) == status

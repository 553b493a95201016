from dataclasses import replace

import pytest

from conformance.corpus.reader import read_cases
from conformance.model.observation import Call, Reply
from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts
from tests.support import PROBE

STORE = 'axonstore facts { backend: postgresql connection: "env:UNSET" }\n'
WRITE = STORE + 'flow F() { persist into facts { id: "a" } }'
ABORT = 'abort = { node = "persist into \'facts\'", cause = ["floor", "confidence"] }'
HONEST = "failed at persist into 'facts': below the FLOOR"


@pytest.mark.parametrize(
    ("run", "reported", "named"),
    [
        (aborted(HONEST), "pass", "pass"),
        (aborted("failed at persist into 'facts'"), "fail", "pass"),
        (aborted("failed at node #1: facts is below the floor"), "pass", "fail"),
        (aborted("failed at persist into 'facts_old': floor"), "pass", "fail"),
        (aborted(" "), "fail", None),
        (ran(), "fail", None),
    ],
)
def test_the_cause_and_the_node_are_judged_apart(run, reported, named):
    case = staged(WRITE, ABORT)
    assert (verdict("failure.reported", case, run), verdict("failure.named", case, run)) == (reported, named)


@pytest.mark.parametrize("clause", ["failure.named", "failure.identical"])
def test_with_no_diagnostic_a_case_about_its_text_is_blocked(clause):
    assert verdict(clause, staged(WRITE, f'clause = "{clause}"\n{ABORT}'), aborted("")) == "blocked"


def test_an_abort_that_nobody_planted_still_needs_a_diagnostic():
    assert verdict("failure.reported", staged(WRITE), aborted("")) == "fail"
    assert verdict("failure.reported", staged(WRITE), aborted("no database")) is None


def test_a_purge_may_have_any_label_but_that_of_a_persist():
    case = staged(STORE + "flow F() { purge facts }", 'abort = { node = "facts", cause = ["unset"] }')
    assert verdict("failure.named", case, aborted("purge from facts: unset")) == "pass"
    assert verdict("failure.named", case, aborted("persist into 'facts': unset")) == "fail"


def test_diagnostics_must_be_the_same_text():
    case = staged(WRITE, ABORT)
    for streamed, status in ((HONEST, "pass"), (HONEST + ".", "fail")):
        found = verdicts("failure.identical", case, aborted(HONEST), aborted(streamed, mode="sse"))
        assert found == {"json": status, "sse": status}


def test_a_cause_hidden_by_the_output_type_is_one_fault():
    case = staged(WRITE, f'output = "FlowEnvelope<String>"\n{ABORT}')
    run = aborted("internal_validation_error")
    found = [verdict(f"failure.{name}", case, run) for name in ("typed_output", "reported", "named")]
    assert found == ["fail", None, None]
    assert verdict("failure.typed_output", case, aborted(HONEST)) == "pass"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply("failed", "HTTP 500"), "pass"),
        (Reply("completed", blame={"party": "server"}), "pass"),
        (Reply("completed", blame=None), "fail"),
        (Reply("completed"), "fail"),
    ],
)
@pytest.mark.parametrize(("kind", "call"), [("tool", sent("probe", v="a")), ("model", asked("go"))])
def test_a_failed_call_shows_as_an_abort_or_as_blame(kind, call, reply, status):
    case = staged(PROBE + 'flow F() { use Probe(v = "a") step S { ask: "go" } }')
    assert verdict(f"failure.{kind}", case, ran(replace(call, failed=True), reply=reply)) == status
    assert verdict(f"failure.{kind}", case, ran(call, reply=reply)) is None


def test_a_tool_that_the_model_asked_for_may_fail_back_to_the_model():
    case = staged(PROBE + 'flow F() { step S { apply: Probe ask: "go" } }')
    run = ran(asked("go", asked={"v": "a"}), Call("tool", "probe", {"v": "a"}, failed=True), asked("go"))
    assert verdict("failure.tool", case, run) is None


def test_a_breach_is_tolerated_only_if_there_was_an_answer_to_breach():
    case = staged('flow F() { step S { ask: "go" } }', 'clause = "failure.soft"')
    runs = (ran(asked("go")), aborted("breach", asked("go")), ran())
    assert [verdict("failure.soft", case, run) for run in runs] == ["pass", "fail", "blocked"]


def test_no_shipped_cause_is_met_by_a_diagnostic_that_gives_none():
    cases = [case for case in read_cases() if case.abort]
    assert cases
    for case in cases:
        empty = f"flow '{case.flow}' failed at step {case.abort.node}: internal backend error, execution aborted"
        if not case.abort.cause:
            empty = f"{case.abort.node}: "
        clause = "failure.typed_output" if case.output else "failure.reported"
        assert verdict(clause, case, aborted(empty)) == "fail", case.id

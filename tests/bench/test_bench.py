from dataclasses import replace

import pytest

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.redaction import Redactor, secrets_of, steady
from conformance.bench.variants import renamed
from conformance.corpus.reader import parse_case
from conformance.model.observation import Reply
from tests.support import PROBE, case_text, statuses

WRITE = case_text(
    'axonstore t { backend: postgresql connection: "env:DSN" }\nflow F() -> String { persist into t { id: "b" } }',
    'tables.t = { columns = { id = "text" }, rows = [{ id = "a" }] }',
)
CALL = PROBE + 'flow F() -> String { use Probe(v = "a") }'


def test_each_mode_starts_from_the_same_rows(bench):
    trial = bench.observe(parse_case(WRITE, "c"))
    assert [run.rows for run in trial.observations] == [{"t": [{"id": "a"}, {"id": "b"}]}] * 2


def test_nothing_runs_after_a_refused_deploy(bench):
    bench.observe(parse_case(CALL, "first"))
    result = bench.run(parse_case(case_text('flow F() -> String { use Nope(v = "a") }', 'clause = "use.direct"'), "c"))
    assert result.trial.observations == ()
    assert statuses(result, "use.direct") == {"json": "blocked", "sse": "blocked"}


def test_an_undeclared_capability_or_mode_is_unsupported(bench):
    assert statuses(bench.run(parse_case(case_text(CALL, 'needs = ["pix"]'), "c")), "wire.survives") == {
        "json": "unsupported",
        "sse": "unsupported",
    }
    with Bench(Setup(Target(modes=("json", "cli")))) as other:
        assert statuses(other.run(parse_case(CALL, "c")), "wire.survives") == {"json": "pass", "cli": "unsupported"}


def test_the_runtime_restarts_for_a_new_shape_a_missing_key_and_its_request_limit(monkeypatch):
    write, call = parse_case(WRITE, "w"), parse_case(CALL, "c")
    reshaped = parse_case(WRITE.replace('id = "text"', 'id = "text", n = "int"'), "r")
    with Bench(Setup()) as bench:
        keys, start = [], bench.adapter.start
        monkeypatch.setattr(bench.adapter, "start", lambda wiring: (keys.append(wiring.model_key), start(wiring)))
        monkeypatch.setattr(bench.runtime, "_deploy_resets", False)

        def restarts(case):
            before = len(keys)
            bench.observe(case)
            return len(keys) - before

        assert [restarts(case) for case in (write, call, write, reshaped)] == [1, 0, 0, 1]
        assert (restarts(replace(call, keyless=True)), keys[-1]) == (1, "")
        assert restarts(replace(call, fresh=True)) == 2
        monkeypatch.setattr(bench.runtime, "_limit", 1)
        assert restarts(call) == 1


@pytest.mark.parametrize(("deploy_resets", "starts"), [(True, 1), (False, 2)])
def test_a_budget_costs_a_restart_for_each_mode_unless_a_deploy_resets_it(monkeypatch, deploy_resets, starts):
    case = parse_case(f"{CALL}\nbudget Hourly {{ rate: 1 per hour on Tool(Probe) }}", "c")
    with Bench(Setup()) as bench:
        started, start = [], bench.adapter.start
        monkeypatch.setattr(bench.adapter, "start", lambda wiring: (started.append(wiring), start(wiring)))
        monkeypatch.setattr(bench.runtime, "_deploy_resets", deploy_resets)
        runs = bench.observe(case).observations
    assert [len(run.tool_calls) for run in runs] == [1, 1]
    assert len(started) == starts


def test_secrets_and_lone_surrogates_are_taken_out():
    target = Target(database_url="postgres://me:long%2Fpassword@h/db", auth_token="t0ken-t0ken")
    reply = Reply("failed", "t0ken-t0ken long/password postgres://me:long%2Fpassword@h", value={"k": ["x\ud800"]})
    assert Redactor(secrets_of(target)).record(reply) == Reply(
        "failed", "<token> <password> postgres://me:<password>@h", value={"k": ["x\\ud800"]}
    )


def test_the_floors_column_can_have_another_name():
    text = WRITE.replace("id", "_confidence")
    case = renamed(parse_case(text, "c"), "trust")
    assert "trust:" in case.source
    assert case.tables["t"].rows == ({"trust": "a"},)


def test_clock_readings_and_trace_ids_do_not_make_diagnostics_differ():
    text = "1798207539222 2026-01-02T03:04:05.6Z 123e4567-e89b-12d3-a456-426614174000 503 9223372036854775807"
    assert steady(text) == "<time> <time> <id> 503 9223372036854775807"


def test_a_twin_that_has_to_be_alike_runs_in_every_mode_with_its_own_scripts(bench):
    front = """model = [{ reply = "one" }]
twin = { replace = ["first", "second"], model = [{ reply = "two" }], alike = ["outcome"] }"""
    trial = bench.observe(parse_case(case_text('flow F() -> String { step S { ask: "first" } }', front), "c"))
    asked = [(run.mode, call.body, call.answer) for run in trial.twin_observations for call in run.calls]
    assert asked == [("json", "second", "two"), ("sse", "second", "two")]


def test_a_cause_that_is_a_uuid_is_judged_as_it_was_said(bench):
    cause = "123e4567-e89b-12d3-a456-426614174000"
    front = f'abort = {{ node = "S", cause = ["{cause}"] }}\nmodel = [{{ fail = 400, reply = "{cause}" }}]'
    result = bench.run(parse_case(case_text('flow F() -> String { step S { ask: "a" } }', front), "c"))
    assert statuses(result, "failure.reported") == {"json": "pass", "sse": "pass"}
    assert "<id>" in result.trial.observations[0].reply.diagnostic

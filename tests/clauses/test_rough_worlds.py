"""Edition 2's worlds, from the case file to the verdict and the reduced witness."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance import Bench, Setup, Target, parse_case, read_case, shipped
from conformance.corpus.writer import render_case
from conformance.model.errors import InputError
from conformance.model.stretch import long_text, shrunk, stretched
from conformance.triage.moves import SHRINKING
from conformance.triage.reducer import Failing, Reducer
from tests.support import PROBE, case_text, statuses

GREET = PROBE + 'flow Main(who: String) -> String { step S { ask: "Greet ${who}" } use Probe(v = "${who} ${S}") }'


def shipped_case(name):
    return read_case(shipped.folder("cases") / f"{name}.axon")


def greeting(front):
    return parse_case(case_text(GREET, f'args = {{ who = "ana" }}\n{front}'), "c")


@contextmanager
def bench_of(runner):
    with Bench(Setup(Target(str(runner)))) as bench:
        yield bench


@pytest.mark.parametrize(
    ("mutant", "name", "clause", "shown"),
    [
        ("unfinished-answer-accepted", "retry/stream-stops-at-half", "failure.reported", "completed"),
        ("unfinished-answer-accepted", "retry/stops-midway", "retry.intact", "completed"),
        ("model-decoded-piece-by-piece", "delivery/split-characters", "delivery.same", "a\ufffd\ufffdo"),
        ("last-argument-fragment-kept", "delivery/split-arguments", "delivery.same", "not an object: }"),
        ("empty-choices-abort", "delivery/usage-frame", "delivery.same", "list index out of range"),
        ("arguments-shared-between-runs", "requests/two-at-once", "requests.alone", "bo got"),
        ("retry-keeps-the-first-half", "retry/cut-midway", "retry.intact", "alpha betaalpha beta"),
        ("argument-cut-at-4-kib", "size/argument", "size.text", "of 70007 characters"),
        ("unicode-separators-end-lines", "delivery/text-that-is-no-framing", "mode.text", "failed"),
        ("half-a-tool-call-is-run", "retry/cut-inside-tool-arguments", "retry.intact", "{}"),
        ("retry-repeats-the-ask", "retry/ask-after-a-refusal", "retry.asked_once", "2 of"),
        ("mcp-first-block-only", "use/mcp-blocks", "use.mcp_blocks", "amber"),
    ],
)
def test_a_fault_is_told_by_what_the_runtime_did(bench, mutant, name, clause, shown):
    case = shipped_case(name)
    assert statuses(bench.run(case), clause) == {"json": "pass", "sse": "pass"}
    with bench_of(f"mutant:{mutant}") as faulty:
        failures = [verdict for verdict in faulty.run(case).failures if verdict.clause == clause]
    assert failures
    assert shown in failures[0].actual


def test_a_slot_that_leaks_with_each_client_that_leaves_is_found():
    with bench_of("mutant:slot-leaks-when-client-leaves") as faulty:
        result = faulty.run(shipped_case("requests/after-clients-left"))
    assert statuses(result, "requests.serving") == {"json": "pass", "sse": "fail"}


def test_a_client_that_leaves_cancels_the_others_whichever_run_is_quicker():
    leaver_is_slow = 'model = [{ when = "bo", delay_ms = 100 }]'
    requests = 'requests = [{}, { args = { who = "bo" }, together = true, leaves = true }]'
    with bench_of("mutant:leaving-cancels-every-run") as faulty:
        result = faulty.run(greeting(f"{leaver_is_slow}\n{requests}"))
    assert statuses(result, "requests.alone") == {"json": "pass", "sse": "fail"}


def test_a_fault_that_needs_no_other_request_is_not_blamed_on_them():
    with bench_of("mutant:sse-blank-token-dropped") as faulty:
        result = faulty.run(greeting("requests = [{}, { together = true }]"))
    assert statuses(result, "requests.alone") == {"json": "pass", "sse": "pass"}
    assert statuses(result, "mode.text")["sse"] == "fail"


@pytest.mark.parametrize("variation", ["runs-queue", "busy-server-refuses"])
def test_a_bounded_pool_is_not_accused(variation):
    with bench_of(f"variation:{variation}") as bounded:
        bounded.manifest = bounded.manifest.model_copy(
            update={"limits": bounded.manifest.limits.model_copy(update={"barrier_seconds": 0.3})}
        )
        result = bounded.run(shipped_case("requests/twelve-at-once"))
    assert statuses(result, "requests.alone") == {"json": "pass", "sse": "pass"}


def test_a_runtime_that_undoes_writes_is_not_accused_when_a_lease_ends_in_mid_run():
    case = shipped_case("constructs/lease/expired")
    slower = tuple(replace(script, delay_ms=400) for script in case.model)
    with bench_of("variation:abort-undoes-writes") as undoing:
        result = undoing.run(replace(case, source=case.source.replace("1ms", "300ms"), model=slower))
    assert result.failures == []
    assert statuses(result, "manual.lease_expires") == {"json": "pass", "sse": "pass"}


def test_a_delivery_that_the_runtime_is_never_sent_is_no_pass(bench):
    assert statuses(bench.run(greeting('delivery = ["mcp-stream"]')), "delivery.same") == {}


def test_a_flow_that_aborts_in_every_delivery_is_no_pass():
    with bench_of("mutant:unicode-separators-end-lines") as faulty:
        result = faulty.run(shipped_case("delivery/unicode-line-separator"))
    assert statuses(result, "delivery.same") == {}


def reduced(runner, case):
    with bench_of(runner) as faulty:
        result = faulty.run(case)
        smallest = Reducer(faulty.run, Failing(result, result.faults()[0])).reduce(SHRINKING).case
        assert faulty.run(parse_case(render_case(smallest), "again")).failures
    return smallest


def test_the_reducer_says_which_delivery_matters():
    case = greeting('delivery = ["crlf", "null-fields", "filter-frame", "halves"]')
    assert reduced("mutant:empty-choices-abort", case).delivery == ("filter-frame",)


def test_a_history_is_reduced_to_its_few_requests():
    others = '{ args = { who = "cy" }, mode = "sse" }, {}, {}, { args = { who = "bo" }, together = true }, {}'
    requests = reduced("mutant:arguments-shared-between-runs", greeting(f"requests = [{others}]")).requests
    assert [request.together for request in requests] == [False, True]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_an_adapter_program_of_protocol_2_overlaps_runs_and_leaves_one():
    with bench_of("javascript") as driven:
        result = driven.run(shipped_case("requests/beside-a-client-that-leaves"))
    assert statuses(result, "requests.alone") == {"json": "pass", "sse": "pass"}
    assert all(history.rounds[0].served[1].left for history in result.trial.histories)


def test_an_adapter_of_protocol_1_runs_edition_1_and_passes_no_history(tmp_path):
    manifest = (shipped.folder("runners") / "reference" / "runner.toml").read_text()
    (tmp_path / "runner.toml").write_text(f"protocol = 1\n{manifest}")
    with bench_of(tmp_path) as old:
        assert old.edition == 1
    with Bench(Setup(Target(str(tmp_path)), edition=2)) as forced:
        result = forced.run(shipped_case("requests/two-at-once"))
    assert statuses(result, "requests.alone") == {"json": "blocked", "sse": "blocked"}


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ('delivery = ["clrf"]', 'c:3: .*unknown delivery "clrf"'),
        ("stretch = { absent = 9000 }", 'c:3: "absent" stands nowhere'),
        ("stretch = { ana = 90000000 }", "c:3: .*4000000"),
        ('requests = [{ args = { woh = "bo" } }]', 'c:3: the case has no argument "woh"'),
        ('requests = [{ redeploy = ["absent", "x"] }]', "c:3: the text that `redeploy` replaces"),
        ("requests = [{}, { together = true }]\ntools = [{ times = 1 }]", "where runs overlap"),
        ("model = [{ fail = 500, at = 1 }]", "c:3: .*both at and fail"),
    ],
)
def test_a_slip_in_a_world_is_refused_with_its_place(front, message):
    with pytest.raises(InputError, match=message):
        greeting(front)


def test_a_case_with_a_rough_world_is_never_of_edition_1():
    assert greeting("").edition == 1
    assert greeting('delivery = ["crlf"]').edition == 2


@given(st.text("ab 1long"), st.integers(1, 300))
def test_a_stretched_text_shrinks_back(text, size):
    text = text.replace("long1", "long 1")
    assert shrunk(stretched({"v": [text]}, {"long": size}), {"long": size}) == {"v": [text]}


def test_a_text_that_has_lost_its_end_does_not_shrink_back():
    assert shrunk(long_text("long", 100)[:-7], {"long": 100}) == "long<94 of 101 characters>"

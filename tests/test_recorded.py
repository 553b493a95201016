"""Today's clauses, on what the real axon-lang 4.5.0 was seen to do."""

from dataclasses import replace
from pathlib import Path

import pytest

from conformance import shipped
from conformance.catalogue.confirmation import confirmations, read_record
from conformance.clauses import CERTIFIED_CLAUSES, judge
from conformance.corpus.reader import read_cases
from conformance.programs.results.known import KnownFailures, words_to_look_up
from conformance.report.baseline import Differences, compare, read_baseline
from conformance.report.summary import Summary
from conformance.selftest.beyond import unwitnessed

RECORD = Path(__file__).parent / "data" / "axon-lang-4.5.0" / "results.jsonl.gz"
BASELINE = shipped.folder("runners") / "axon-lang" / "baseline-4.5.0.toml"

# What 4.5.0 breaks in `json`, `sse` and its compiler. Every other clause has to pass.
BROKEN = {
    "sse": """mode.persona mode.anchors mode.result mode.verbs structural.woken par.branch_key provenance.lineage
        provenance.blame use.woken requests.left requests.woken manual.budget_holds manual.budget_sheds""",
    "json": "mode.capability failure.typed_output par.attribution manual.aggregate",
    "json sse": """mode.prompts mode.context mode.endpoint mode.halt mode.budget mode.resource
        navigate.no_source values.control values.memory
        structural.no_model failure.reported failure.named failure.identical failure.floor failure.tool
        failure.model use.typed use.lists use.mcp use.mcp_blocks use.undispatched apply.offered
        apply.invocable apply.schema values.unicode values.compare values.bindings values.stores
        delivery.rare retry.intact requests.modes manual.exact_integers manual.open_data
        manual.given manual.step_persona manual.endpoint_alike manual.endpoint_binding manual.endpoint_body
        manual.endpoint_query manual.endpoint_timeout manual.query_media_type manual.cors
        manual.agent_budget manual.agent_retry manual.agent_ends manual.fan_out manual.redelivery
        manual.listen manual.message_type manual.filter manual.derivative manual.subflow manual.nested_run
        manual.handler_aborts manual.stream_body manual.shield_passes manual.shield_halts manual.stamp
        manual.declassify manual.expectation manual.context_language manual.context_sampling manual.now
        manual.probe_harmless manual.validate_halts manual.refine_input manual.forge_novel
        manual.lease_expires manual.cache_hit""",
    "json sse compile": "wire.survives",
    "compile": """compile.arguments compile.names compile.references compile.accepts compile.w004
        manual.typed_conditions manual.query_is_safe manual.dataspace_names manual.differentiable
        manual.subflow_checked manual.perform_checked manual.never_resumes manual.zone_checked
        manual.validate_output manual.weave_checked manual.cache_checked""",
}


@pytest.fixture(scope="module")
def corpus():
    return {case.id: case for case in read_cases()}


@pytest.fixture(scope="module")
def record():
    return read_record(RECORD)


@pytest.fixture(scope="module")
def judged(corpus, record):
    assert set(record.results) == set(corpus), "record 4.5.0 again, as docs/measurements.md says"
    trials = {name: replace(result.trial, case=corpus[name]) for name, result in record.results.items()}
    return replace(record, results={name: judge(trial, record.header.modes) for name, trial in trials.items()})


def core(clauses):
    """The clauses that do not pass, each with the modes among json, sse and compile in which it does not."""
    found = {
        clause: [mode for mode, status in modes.items() if status != "pass" and mode in ("json", "sse", "compile")]
        for clause, modes in clauses.items()
    }
    return {clause: modes for clause, modes in found.items() if modes}


EXPECTED = {clause: modes.split() for modes, clauses in BROKEN.items() for clause in clauses.split()}


def test_the_true_violations_are_found_and_nothing_else_is(judged):
    summary = Summary(judged)
    assert set(summary.clauses) == set(CERTIFIED_CLAUSES)
    assert core(summary.clauses) == EXPECTED
    assert summary.status == "not-certified"


def test_what_the_reference_cannot_run_is_judged_here(corpus, judged):
    assert unwitnessed(corpus.values(), judged) == []


def test_every_capability_is_covered(judged):
    coverage = Summary(judged).capabilities
    assert (coverage.unexercised, coverage.unclaimed) == ([], [])


def test_the_shipped_baseline_fits_and_gives_a_reason_for_every_group(judged):
    baseline = read_baseline(BASELINE)
    assert compare(baseline, judged) == Differences()
    assert [known.clause for known in baseline.known if not known.reason] == []


def test_every_golden_is_confirmed_or_says_what_demands_it(corpus, record):
    standings = confirmations(corpus.values(), record)
    assert [name for name, found in standings.items() if found.standing == "unconfirmed"] == []
    assert [name for name, found in standings.items() if found.standing == "contested" and not corpus[name].basis] == []


def test_the_real_binary_still_does_what_was_recorded(cli, axon_binary):
    done = cli("certify", "--runner", "axon-lang", "--binary", axon_binary, "--baseline", BASELINE, "--json")
    assert (done.code, core(done.json["clauses"])) == (0, EXPECTED)


def test_the_part_of_the_baseline_that_check_reads_accounts_for_as_much_as_the_whole(judged):
    whole = KnownFailures(read_baseline(BASELINE))
    for name in ("use/typed-literals", "mode/result-literal", "fuzzed/lease-that-outlasts-the-clock"):
        result = judged.results[name]
        part = read_baseline(BASELINE, words_to_look_up([result]))
        assert KnownFailures(part).among(result) == whole.among(result) != []
        assert "mode.budget" not in {bug.clause for bug in part.known if bug.kind}

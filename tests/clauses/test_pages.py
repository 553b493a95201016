"""The manual's promises take any encoding, fail on what their page forbids, and pass nothing unseen."""

from dataclasses import replace

import pytest

from conformance.clauses import CLAUSES, judge
from conformance.corpus.reader import read_cases
from conformance.model.observation import Compilation, Trial
from conformance.report.manual_pages import page_of
from tests.clauses.staged import aborted, ran, sent
from tests.support import statuses

CASES = {case.id.removeprefix("services/"): case for case in read_cases((), "services/")}
PROMISES = [clause for name, clause in CLAUSES.items() if name.startswith("manual.")]


def probed(*values, mode="json"):
    return ran(*(sent("probe", v=value) for value in values), mode=mode)


def judged(case, *runs):
    trial = Trial(case, Compilation("accepted"), observations=runs, edition=2)
    return statuses(judge(trial, [run.mode for run in runs]), case.clause)


def own_verdicts(name, *runs):
    return judged(CASES[name], *runs)


def test_each_is_a_should_of_edition_2_from_one_page():
    assert PROMISES
    for clause in PROMISES:
        assert (clause.level, clause.edition, page_of(clause.id)) == ("should", 2, clause.source.text), clause.id


@pytest.mark.parametrize(
    ("name", "values", "status"),
    [
        ("declassify-projects", ['{"note": "shown_note"}'], "pass"),
        ("declassify-projects", ["note=shown_note"], "pass"),
        ("declassify-projects", ["shown_note hidden_number"], "fail"),
        ("declassify-projects", [""], "fail"),
        ("declassify-projects", [], "fail"),
        ("drill-one-subtree", ["hidden_purr shown_bark"], "fail"),
        ("trail-of-a-walk", ["(no trail)"], "fail"),
        ("warden-runs-its-body", ["shown_first"], "fail"),
        ("quant-amplitudes", ["-0.28000000000000014"], "pass"),
        ("quant-amplitudes", ['{"z":-2.8e-1}'], "pass"),
        ("quant-amplitudes", ["0.28"], "fail"),
        ("aggregate-large-integer", ["9007199254740993.0"], "pass"),
        ("aggregate-large-integer", ["9007199254740992"], "fail"),
        ("mint-makes-nothing-up", ["shown_before", "hidden_after token"], "fail"),
    ],
)
def test_what_reaches_the_spies(name, values, status):
    assert own_verdicts(name, probed(*values)) == {"json": status}


def test_an_abort_in_one_mode_is_left_to_the_mode_law_and_one_in_all_is_a_broken_promise():
    stream = aborted("no engine", mode="sse")
    assert own_verdicts("quant-amplitudes", probed("-0.28"), stream) == {"json": "pass"}
    assert own_verdicts("quant-amplitudes", aborted("no engine"), stream) == {"json": "fail", "sse": "fail"}


@pytest.mark.parametrize(("twin", "expected"), [(ran(), {"json": "pass"}), (aborted("no engine"), {})])
def test_a_promised_abort_counts_only_if_the_twin_completes(twin, expected):
    case, refusal = CASES["quant-not-normal"], aborted("no", sent("probe", v="shown_before"))
    trial = Trial(case, Compilation("accepted"), observations=(refusal,), twin_observations=(twin,), edition=2)
    assert statuses(judge(trial, ["json"]), case.clause) == expected


def test_a_case_that_plants_nothing_cannot_pass():
    case = replace(CASES["declassify-projects"], args={})
    assert judged(case, probed("anything")) == {"json": "blocked"}


@pytest.mark.parametrize(
    ("name", "warnings", "status"),
    [
        ("daemon-without-producer", "axon-W009: dead", "pass"),
        ("daemon-without-producer", "axon-W008: other", "fail"),
        ("daemon-with-nested-producer", "axon-W009: dead", "fail"),
        ("daemon-with-nested-producer", None, "blocked"),
        ("declassify-unattested", "", "fail"),
        ("yield-outside-quant", "", "fail"),
    ],
)
def test_a_compiler_that_accepts(name, warnings, status):
    trial = Trial(CASES[name], Compilation("accepted"), Compilation("accepted", warnings=warnings), edition=2)
    assert statuses(judge(trial, ["json"]), CASES[name].clause) == {"compile": status}

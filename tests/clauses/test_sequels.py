"""A woken flow is held to its twin, and each fault is one clause's."""

from dataclasses import replace

import pytest

from conformance.clauses import judge
from conformance.corpus.lint import lint
from conformance.corpus.reader import parse_case, read_cases
from conformance.model.errors import InputError
from conformance.model.observation import Compilation, History, Round, Served, Trial
from tests.clauses.staged import DONE, asked, ran, sent
from tests.support import case_text

(CASE,) = read_cases((), "services/woken-typed-call")
COUNT, LAST = sent("count", n=3), asked("Any last words, ana?")
CLAUSES = ("use.woken", "structural.woken", "requests.woken")


def judged(asleep, woken):
    rounds = [Round((Served(number, "json", reply=DONE),), calls) for number, calls in enumerate((asleep, woken), 1)]
    trial = Trial(CASE, Compilation("accepted"), observations=(ran(*asleep),), edition=2)
    trial = replace(trial, twin_observations=(ran(COUNT, LAST),), histories=(History("json", tuple(rounds), (ran(),)),))
    found = {verdict.clause: verdict.status for verdict in judge(trial, ["json"]).verdicts}
    return [found.get(clause) for clause in CLAUSES]


@pytest.mark.parametrize(
    ("woken", "expected"),
    [
        ((COUNT, LAST), ["pass", "pass", "pass"]),
        ((LAST,), ["fail", "pass", None]),
        ((sent("count", n="3"), LAST), ["fail", "pass", None]),
        ((COUNT, asked("Walk the corpus."), LAST), ["pass", "fail", None]),
        ((COUNT, asked("Any last words, bo?")), ["pass", "pass", "fail"]),
        # No law says that it is woken at all.
        ((), [None, None, "fail"]),
    ],
)
def test_after_waking(woken, expected):
    assert judged((), woken) == expected


def test_a_flow_that_never_slept_shows_nothing_of_waking():
    assert judged((COUNT, LAST), ()) == [None, None, None]


def test_a_case_of_waking_needs_its_wait_and_its_twin():
    assert lint([CASE]) == []
    assert "`awaits`" in lint([replace(CASE, requests=())])[0]
    assert "twin" in lint([replace(CASE, twin=None)])[0]


def test_a_request_that_leaves_cannot_await():
    front = '[[requests]]\nleaves = true\nawaits = "x"'
    with pytest.raises(InputError, match="has awaits"):
        parse_case(case_text('flow F() -> String { return "x" }', front), "both")

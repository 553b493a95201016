import ast
import inspect
from dataclasses import replace

import pytest

from conformance.clauses import CLAUSES, judge
from conformance.clauses.declaration import DECLARED
from conformance.model.observation import Compilation, Trial
from tests.clauses.staged import asked, ran, sent, staged
from tests.support import PROBE

CALL = PROBE + 'flow F() -> String { use Probe(v = "a") }'


def kinds_in(function, visited):
    """The kinds that a function can answer with, read from its source and that of the functions it names."""
    visited.add(function)
    names = function.__globals__
    (definition,) = ast.parse(inspect.getsource(function)).body
    for node in (node for statement in definition.body for node in ast.walk(statement)):
        match node:
            case ast.Call(func=ast.Name("Violation"), args=[ast.Constant(kind)]) | ast.keyword(
                "fault", ast.Constant(kind)
            ):
                yield kind
            case ast.Call(func=ast.Name("difference"), args=[ast.Name(constant), *_]):
                yield names[constant]
        match node:
            case ast.Attribute(value=ast.Name(module), attr=name):
                callee = getattr(names.get(module), name, None)
            case ast.Name(name):
                callee = names.get(name)
            case _:
                continue
        named = inspect.isfunction(callee) and callee.__name__ != "<lambda>"
        if named and callee.__module__.startswith("conformance.clauses") and callee not in visited:
            yield from kinds_in(callee, visited)


def test_every_kind_that_a_check_can_answer_with_is_declared():
    found = {name: set(kinds_in(clause.check, set())) for name, clause in CLAUSES.items() if not clause.golden_only}
    assert found["use.direct"] == {"never-sent", "sent-again", "model-called"}
    assert {
        name: kinds - set(CLAUSES[name].kinds) for name, kinds in found.items() if kinds - set(CLAUSES[name].kinds)
    } == {}


def test_a_clause_yields_only_to_clauses_that_exist():
    assert {name for clause in CLAUSES.values() for name in clause.yields_to} <= set(CLAUSES)


def test_a_failure_has_its_kind_and_its_message():
    runs = (ran(sent("probe", v="a")), ran(sent("probe", v="b"), mode="sse"))
    failure = judge(Trial(staged(CALL), Compilation("accepted"), observations=runs), ["json"]).failures[0]
    assert (failure.kind, failure.aspect) == ("modes-disagree", "tools")
    assert failure.message == "the modes disagree in their tool requests"


@pytest.mark.parametrize(
    ("clause", "message", "kind"),
    [
        ("mode.effects", "the modes disagree in their rows", "modes-disagree"),
        ("use.typed", "departs from the golden in its tool requests", "departs-from-golden"),
        ("use.direct", "a call is never sent", "never-sent"),
        ("wire.survives", "the compiler crashed", "compiler-crashed"),
        ("use.direct", "words of another version", "retired-b065acf9"),
    ],
)
def test_a_logged_message_tells_its_kind(clause, message, kind):
    assert CLAUSES[clause].kind_of(message) == kind


def test_a_trial_is_judged_by_the_clauses_of_its_edition(monkeypatch):
    monkeypatch.setitem(DECLARED, "structural.no_model", replace(CLAUSES["structural.no_model"], edition=2))
    trial = Trial(staged(CALL), Compilation("accepted"), observations=(ran(sent("probe", v="a"), asked("q")),))
    assert judge(trial, ["json"]).failures == []
    assert [failure.clause for failure in judge(replace(trial, edition=2), ["json"]).failures] == [
        "structural.no_model"
    ]

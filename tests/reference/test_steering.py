"""The reference's choices for sub-flows, handlers, agents and caches, where no golden holds them."""

import pytest

from conformance.language import parse
from conformance.reference.checker import Checker
from tests.reference.test_interpreter import run

NOTE = "effect Note { Say(t: String) -> String }"


def sent(body, extra=""):
    outcome, world = run(body, extra)
    return [call["s"] for call in world.calls], outcome.error


@pytest.mark.parametrize(
    ("body", "extra", "calls"),
    [
        ('run G() use T(s = "after")', "flow G() { hibernate Bell 1h }", []),
        ('let x = "own" run G() use T(s = x)', 'flow G() { use T(s = "${x}") let x = "its" }', ["${x}", "own"]),
        ('run G(b: "2", a: "1")', 'flow G(a: String, b: String) { use T(s = "${a}${b}") }', ["12"]),
        ('handle Note { Say(t) -> { return t } } in { perform Say("a") } use T(s = "after")', NOTE, ["after"]),
        (
            'let x = "outer" handle Note { Say(t) -> { use T(s = x) resume() } } in { run G() }',
            NOTE + ' flow G() { let x = "inner" perform Say(x) use T(s = x) }',
            ["outer", "inner"],
        ),
        ('par { use T(s = "a") use T(s = "a") }', "budget B { max: 1 per hour on Tool(T) on_exhausted: shed }", ["a"]),
    ],
)
def test_what_runs(body, extra, calls):
    assert sent(body, extra) == (calls, None)


@pytest.mark.parametrize(
    ("body", "extra", "diagnostic"),
    [
        ("run G()", "flow G() { run G() }", "flow 'G' failed at run 'G': 'G' calls itself"),
        ('step S { requires_context: 900000 ask: "a" }', "", "at step 'S': no model has a context"),
        ("mandate M on q", 'mandate M { constraint: "be kind" }', "at mandate 'M': the constraint 'be kind' cannot"),
        ("use T() use T()", "budget B { max: 1 per hour on Tool(T) on_exhausted: defer }", "is exhausted"),
        ('stream { on_chunk: { ask: "a" } }', "", "has no source"),
    ],
)
def test_what_aborts(body, extra, diagnostic):
    assert diagnostic in run(body, extra)[0].error


def test_a_value_is_not_filled_in_a_second_time():
    _, world = run('let draft = "${prompt} ${q}" refine draft')
    assert world.prompts[0][-1]["content"].endswith("\n${prompt} ${q}")


def test_equal_calls_in_two_branches_are_one_request():
    cached = "tool P { provider: http effects: <pure> parameters: { s: String } } cache C { default: true }"
    assert sent('par { use P(s = "a") use P(s = "a") }', cached) == (["a"], None)


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ('flow G() { perform Say("a") run G() } flow F() { run G() } run F()', "axon-T966"),
        ('flow F() { handle Note { Say(t) -> { forward Say(t) } } in { perform Say("a") } } run F()', "axon-T966"),
        ("flow F() { resume() }", "outside a handler's clause"),
        ("flow F() { handle Note { Say(t) -> { resume() } } in { perform Say() } }", "takes 1 argument"),
        ('agent A { goal: "g" }', "needs `max_iterations:`"),
        ("flow F() { run Missing() }", "Undefined flow"),
    ],
)
def test_what_is_refused(source, complaint):
    [found] = Checker(parse(f"{NOTE} {source}")).check()
    assert complaint in found.message

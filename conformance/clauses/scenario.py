"""A flow does what its author expects. No law says so: the source is the `expect` of the author's own scenario."""

from collections.abc import Callable, Iterator, Sequence
from typing import Final

from conformance.clauses.applicability import Applicability
from conformance.clauses.aspects import first_attempts
from conformance.clauses.comparison import clip, show
from conformance.clauses.declaration import Source, clause
from conformance.clauses.likeness import ending
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.order import Schedule, listed
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation, worst
from conformance.model.expectation import Expectation, ExpectedCall
from conformance.model.observation import Call
from conformance.model.values import NOT_REPORTED, Json, canonical, leaves, reread, same

EXPECT: Final = "scenario.expect"

_KINDS: Final = {
    "outcome": "the flow ends otherwise than expected",
    "error_contains": "the error lacks the expected text",
    "calls": "the tool calls are not the expected ones",
    "model_calls": "the model is not called as often as expected",
    "prompt_contains": "no prompt holds the expected text",
    "rows": "a table does not hold the expected rows",
    "result": "the result is not the expected one",
}
"""Each is named for its key in `expect`."""


@clause(
    EXPECT,
    "must",
    Source("manual", "your scenario"),
    kinds=_KINDS,
    applies=Applicability("cases with an `expect`", lambda run: run.case.expect is not None),
    plain=True,
    certified=False,
)
def expect(run: ModeRun) -> Outcome:
    """A flow does what its scenario expects."""
    assert run.case.expect is not None
    return worst(*_outcomes(run, run.case.expect))


def _outcomes(run: ModeRun, expected: Expectation) -> Iterator[Outcome]:
    """A cause comes before what follows from it, since only the first miss is shown."""
    if expected.outcome is not None:
        yield _outcome(run, expected.outcome)
    for text in expected.error_contains:
        yield _error(run, text)
    if expected.calls is not None:
        yield _calls(run, expected.calls)
    if expected.model_calls is not None:
        yield _model_calls(run, expected.model_calls)
    for text in expected.prompt_contains:
        yield _prompt(run, text)
    for table, rows in expected.rows.items():
        yield _rows(run, table, rows)
    if expected.result is not None:
        yield _result(run, expected.result)


def _got(run: ModeRun, seen: str) -> str:
    """An abort that was not expected is most likely why something is missing."""
    assert run.case.expect is not None
    if run.completed or run.case.expect.is_of_failure:
        return seen
    return f"{seen}, and the flow {ending(run.reply)}"


def _outcome(run: ModeRun, expected: str) -> Outcome:
    if run.reply.outcome == expected:
        return HELD
    return Violation("outcome", expected=expected, actual=ending(run.reply))


def _error(run: ModeRun, text: str) -> Outcome:
    if not run.completed and text in run.reply.diagnostic:
        return HELD
    return Violation("error_contains", expected=f"an error with {show(text)}", actual=ending(run.reply))


def _has_fields(actual: Json, expected: dict[str, Json]) -> bool:
    """An argument or a column that the scenario leaves out is not compared."""
    if not isinstance(actual, dict):
        return not expected
    return all(name in actual and same(actual[name], value) for name, value in expected.items())


def _paired(fits: list[set[int]], free: set[int], take: Callable[[int], None]) -> int:
    """How many of the expected items, from the first on, find an actual one of their own.

    `fits` has for each expected item the actual ones that it describes. Of those that are `free` it takes the one that
    the fewest later items could use, so that a vague item does not take what an exact one needs.
    """
    for number, fitting in enumerate(fits):
        candidates = sorted(fitting & free)
        if not candidates:
            return number
        later = fits[number + 1 :]
        take(min(candidates, key=lambda place: sum(place in each for each in later)))
    return len(fits)


def _call_text(tool: str, arguments: Json) -> str:
    if not isinstance(arguments, dict):
        return f"{tool}({canonical(arguments)})"
    return f"{tool}({', '.join(f'{name} = {canonical(arguments[name])}' for name in sorted(arguments))})"


def _calls(run: ModeRun, expected: Sequence[ExpectedCall]) -> Outcome:
    declared = {tool.slug: name for name, tool in run.facts.tools.items()}
    calls = run.tool_calls
    fits = []
    for wanted in expected:
        named = [place for place, call in enumerate(calls) if declared.get(call.name, call.name) == wanted.tool]
        fits.append({place for place in named if _has_fields(calls[place].body, wanted.arguments)})
    # The branches of a `par` may be expected in any order.
    schedule = Schedule(calls, run.facts)
    left = set(range(len(calls)))

    def take(place: int) -> None:
        schedule.take(place)
        left.remove(place)

    def text_of(call: Call) -> str:
        return _call_text(declared.get(call.name, call.name), call.body)

    found = _paired(fits, schedule.free, take)
    if found == len(expected) and not left:
        return HELD
    missing = [_call_text(wanted.tool, wanted.arguments) for wanted in expected[found:]]
    others = listed([calls[place] for place in sorted(left)], run.facts, text_of)
    return Violation("calls", expected=_rest(found, missing), actual=_got(run, _rest(found, others)))


def _rest(found: int, calls: list[str]) -> str:
    """The calls from the first that is not as expected."""
    if not found:
        return clip(", ".join(calls)) or "no call"
    return f"after call {found}: {clip(', '.join(calls)) or 'no more'}"


def _model_calls(run: ModeRun, expected: int) -> Outcome:
    made = len(first_attempts(run.observation))
    if made == expected:
        return HELD
    return Violation("model_calls", expected=str(expected), actual=_got(run, str(made)))


def _prompt(run: ModeRun, text: str) -> Outcome:
    for call in run.model_calls:
        if any(text in prompt for prompt in (*leaves(call.body), call.system)):
            return HELD
    prompts = run.aspect("prompts")
    seen = show(prompts) if prompts else "no model call"
    return Violation("prompt_contains", expected=f"a prompt with {show(text)}", actual=_got(run, seen))


def _rows(run: ModeRun, table: str, expected: Sequence[dict[str, Json]]) -> Outcome:
    wanted = f"{table}: {show(expected)}"
    if table not in run.observation.rows:
        return Violation("rows", expected=wanted, actual="no such table")
    rows = run.observation.rows[table]
    fits = [{place for place, row in enumerate(rows) if _has_fields(row, each)} for each in expected]
    # A table has no order, so the rows with the least choice can choose first.
    fits.sort(key=len)
    left = set(range(len(rows)))
    if _paired(fits, left, left.remove) == len(expected) and not left:
        return HELD
    # The other columns may hold ids and times, and what is shown has to repeat.
    columns = {column for row in expected for column in row}
    shown = [{column: cell for column, cell in row.items() if column in columns or not columns} for row in rows]
    return Violation("rows", expected=wanted, actual=_got(run, f"{table}: {show(sorted(shown, key=canonical))}"))


def _result(run: ModeRun, expected: Json) -> Outcome:
    if not run.completed:
        return Violation("result", expected=show(expected), actual=ending(run.reply))
    actual = run.aspect("result")
    if actual is not NOT_REPORTED and same(reread(expected), actual):
        return HELD
    # That one mode keeps the result from its client is the runtime's fault, and `mode.result` reports it.
    if actual is NOT_REPORTED and any(peer.aspect("result") is not NOT_REPORTED for peer in run.peers):
        return NOT_APPLICABLE
    return Violation("result", expected=show(expected), actual=show(actual))

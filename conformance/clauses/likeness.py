"""Holding one run to another of the same program: the rough run to the calm one, a request to itself alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final

from conformance.clauses.comparison import clip, difference
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import Violation
from conformance.clauses.text import step_names
from conformance.model.facts import Facts
from conformance.model.observation import Call, Reply
from conformance.model.values import NOT_REPORTED, Json, canonical, reread, same

RUN_DIFFERS: Final = "run-differs"


def step_texts(reply: Reply, facts: Facts) -> Json:
    """The model's text as the client has it, by step. `NOT_REPORTED` where branches mix it and nothing names them."""
    steps = step_names(facts)
    pieces = [(token.step, token.text) for token in reply.tokens if token.step in steps or not token.step]
    # Which branch a listed result is filed under is for `par.attribution` to judge.
    if not reply.tokens and not facts.has("par"):
        pieces = [(name, _as_text(value)) for name, value in reply.nodes if name in steps]
    texts: dict[str, str] = {}
    for step, text in pieces:
        texts[step] = texts.get(step, "") + text
    if "" in texts and facts.has("par"):
        return NOT_REPORTED
    return {step: text for step, text in texts.items() if text}


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else canonical(value)


def is_steady(run: ModeRun, aspect: str) -> bool:
    """Whether the calm runs give no sign that an aspect changes by itself from one run to the next."""
    reported = [peer.aspect(aspect) for peer in run.peers if peer.aspect(aspect) is not NOT_REPORTED]
    mine = run.aspect(aspect)
    return not run.noisy(aspect) and (mine is NOT_REPORTED or all(same(mine, other) for other in reported))


def differs(aspect: str, expected: Json, actual: Json) -> Violation | None:
    if expected is NOT_REPORTED or (actual is not NOT_REPORTED and same(expected, actual)):
        return None
    return difference(RUN_DIFFERS, aspect, expected, actual)


def ending(reply: Reply) -> str:
    return clip(f"{reply.outcome}: {reply.diagnostic}") if reply.diagnostic else reply.outcome


def reply_differs(run: ModeRun, expected: Reply, actual: Reply) -> Violation | None:
    """What the client is told, as far as it is the same on every run. `run` is the case's calm one."""
    if expected.outcome != actual.outcome:
        return Violation(RUN_DIFFERS, expected=ending(expected), actual=ending(actual), aspect="outcome")
    if actual.framing and not expected.framing:
        return Violation(RUN_DIFFERS, expected="well framed", actual=clip("; ".join(actual.framing)), aspect="framing")
    # How much of a failed run is told may be down to timing.
    if actual.outcome != "completed":
        return None
    if is_steady(run, "prompts"):
        expected_text, actual_text = step_texts(expected, run.facts), step_texts(actual, run.facts)
        if violation := differs("text", expected_text, actual_text):
            return violation
    has_a_result = run.facts.returns and is_steady(run, "result")
    if has_a_result and (violation := differs("result", reread(expected.value), reread(actual.value))):
        return violation
    return differs("tool calls passed on", _in_one_order(expected.tool_requests), _in_one_order(actual.tool_requests))


def _in_one_order(requests: Sequence[str]) -> Json:
    return sorted(canonical(reread(request)) for request in requests)


def effects(calls: Iterable[Call], *, with_turns: bool = False) -> Counter[str]:
    """Each call as a line of text, but for late ones and for failed model calls, which a runtime may try again."""
    found: Counter[str] = Counter()
    for call in calls:
        if call.late or (call.failed and call.kind == "model"):
            continue
        line = f"{call.name or 'model'} {canonical(call.body)}"
        if with_turns and call.history:
            line += f" after {canonical(call.history)}"
        found[line] += 1
    return found


def counted(calls: Counter[str]) -> str:
    return clip("; ".join(line if times == 1 else f"{times} times {line}" for line, times in sorted(calls.items())))

"""Finding the model's text in a reply, however a mode lays it out."""

from collections import Counter, defaultdict

from conformance.clauses.comparison import show
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.order import site_of, stray
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation
from conformance.model.facts import Facts
from conformance.model.values import Json, reread, same

TEXT_ALTERED = {"text-altered": "the client's text is not the model's"}
"""The kind of fault that this module finds."""


def streamed_texts(run: ModeRun) -> dict[str, str]:
    """The streamed text, by step where the dialect names steps."""
    pieces = defaultdict(list)
    for token in run.reply.tokens:
        pieces[token.step].append(token.text)
    return {step: "".join(texts) for step, texts in pieces.items()}


def answers_are_outputs(run: ModeRun) -> bool:
    """Whether each of the model's answers is the whole output of one step."""
    facts = run.facts
    if not (run.completed and run.model_calls and facts.parsed and facts.cognitive) or facts.has("navigate:flat"):
        return False
    # What the model tells an agent, a handler or another flow need not reach the client.
    if any(site.own_words or site.floats for site in facts.sites):
        return False
    for call in run.model_calls:
        # A tool call splits an answer over two turns.
        if call.failed or call.asked is not None or stray(call, facts):
            return False
    if facts.has("anchor:checked"):
        # An anchor may have an answer thrown away, unless each step asked just once.
        return len(run.model_calls) == sum(site.kind == "model" and site.certain for site in facts.sites)
    return True


def step_names(facts: Facts) -> set[str]:
    return {site.name for site in facts.sites if site.kind == "model"}


def _intact(said: Json, received: Json) -> Outcome:
    if same(received, said):
        return HELD
    return Violation("text-altered", expected=show(said), actual=show(received))


def listed_text_intact(run: ModeRun) -> Outcome:
    """The steps' results in a buffered reply. Under `par`, they are for `par.attribution` to judge."""
    if run.facts.has("par") or not run.reply.nodes:
        return NOT_APPLICABLE
    if run.mode.polls and run.facts.has("for>step"):
        return NOT_APPLICABLE
    steps = step_names(run.facts)
    received = [reread(value) for name, value in run.reply.nodes if name in steps]
    said = [reread(call.answer) for call in run.model_calls]
    if run.mode.polls:
        # Polling rebuilds steps from their tokens, so it need not list one that said nothing.
        received = [value for value in received if value != ""]
        said = [value for value in said if value != ""]
    return _intact(said, received)


def text_of_each_step_intact(run: ModeRun) -> Outcome:
    """Each step's tokens, where the stream names steps and each call can be traced to one."""
    said: dict[str, str] = defaultdict(str)
    for call in run.model_calls:
        site = site_of(call, run.facts)
        if site is None:
            return NOT_APPLICABLE
        if call.answer:
            said[site.name] += call.answer
    steps = step_names(run.facts)
    received = {step: text for step, text in streamed_texts(run).items() if step in steps}
    if not received:
        return NOT_APPLICABLE
    return _intact(said, received)


def _stand_in_order(pieces: list[str], text: str) -> bool:
    for piece in pieces:
        if piece not in text:
            return False
        text = text[text.index(piece) + len(piece) :]
    return True


def whole_text_intact(run: ModeRun) -> Outcome:
    """The stream as one text."""
    steps = step_names(run.facts)
    of_steps = [token for token in run.reply.tokens if token.step in steps]
    received = "".join(token.text for token in of_steps or run.reply.tokens)
    answers = [call.answer for call in run.model_calls]
    said = "".join(answers)
    if run.facts.has("par"):
        # Branches interleave as they please, but none of their text may be lost.
        lost = "".join(sorted((Counter(said) - Counter(received)).elements()))
        return _intact("nothing lost", f"lost: {lost}") if lost else HELD
    # Where no step is named, the stream may also hold what other nodes put out.
    may_hold_more = not of_steps and run.facts.statements > len(steps)
    if may_hold_more and _stand_in_order(answers, received):
        return HELD
    return _intact(said, received)

"""A flow does the same things in every mode."""

from collections import Counter, defaultdict

from conformance.clauses.comparison import Seen, agree, clip, show, worst
from conformance.clauses.declaration import HELD, MODE_LAW, NOT_APPLICABLE, Outcome, clause, violation
from conformance.clauses.gated import has_gated_clause
from conformance.clauses.order import site_of, stray
from conformance.clauses.par import cut_short
from conformance.clauses.structural import sound_peers
from conformance.model.observation import Observation
from conformance.model.values import NOT_REPORTED, Json, reread, same


def _has_own_clause(seen: Seen) -> bool:
    """Whether a narrower clause answers for the case's effects, so that one fault is one finding."""
    return has_gated_clause(seen.facts) or seen.case.clause == "mode.arguments"


def _comparable(seen: Seen) -> list[Observation]:
    """The peers whose effects have to equal this run's."""
    if _has_own_clause(seen) or cut_short(seen):
        return []
    # A run that aborts where another goes on has one fault, which `mode.verbs` reports.
    if seen.case.abort is None and seen.case.clause != "mode.effects":
        return [run for run in sound_peers(seen) if run.reply.outcome == seen.reply.outcome]
    return sound_peers(seen)


@clause("mode.effects", "must", MODE_LAW, pins=("outcome", "tools", "rows"), cli=True)
def effects(seen: Seen) -> Outcome:
    """Each mode makes the same tool requests, in the same order, and leaves the same rows."""
    peers = _comparable(seen)
    return worst(agree(seen, "tools", peers), agree(seen, "rows", peers))


@clause("mode.prompts", "must", MODE_LAW, pins=("prompts",))
def prompts(seen: Seen) -> Outcome:
    """Each mode shows the model the same user and assistant turns."""
    return agree(seen, "turns", _comparable(seen))


def _asked_model(seen: Seen) -> list[Observation]:
    return [run for run in seen.peers if run.model_calls] if seen.run.model_calls else []


@clause("mode.persona", "must", MODE_LAW, pins=("personas",))
def persona(seen: Seen) -> Outcome:
    """Each mode instructs the model with the same persona."""
    return agree(seen, "personas", _asked_model(seen)) if seen.facts.personas else NOT_APPLICABLE


@clause("mode.anchors", "must", MODE_LAW)
def anchors(seen: Seen) -> Outcome:
    """An anchor that one mode shows to the model, every mode shows."""
    peers = _asked_model(seen)
    if not seen.facts.anchors or not peers:
        return NOT_APPLICABLE

    def always(run: Observation) -> set[str]:
        return set.intersection(*map(set, seen.aspect("anchors", run)))

    def ever(run: Observation) -> set[str]:
        return set().union(*seen.aspect("anchors", run))

    for shown in (ever, always):
        elsewhere = set().union(*map(shown, peers))
        if elsewhere - shown(seen.run):
            return violation(
                "an anchor that another mode shows is not shown to the model",
                expected=show(sorted(elsewhere)),
                actual=show(sorted(shown(seen.run))),
            )
    return HELD if ever(seen.run) else NOT_APPLICABLE


def _texts(seen: Seen) -> dict[str, str]:
    """The streamed text, by step where the dialect names steps."""
    pieces = defaultdict(list)
    for token in seen.reply.tokens:
        pieces[token.step].append(token.text)
    return {step: "".join(parts) for step, parts in pieces.items()}


@clause("mode.result", "must", MODE_LAW, pins=("outcome", "result"))
def result(seen: Seen) -> Outcome:
    """The value that a flow returns reaches the client in every mode.

    The law names no event for it, so a value that arrives as streamed text counts, and a stream
    with no text may be how an empty one arrives.
    """
    golden = seen.case.golden or {}
    if not seen.completed or not (seen.facts.returns or "result" in golden) or has_gated_clause(seen.facts):
        return NOT_APPLICABLE
    peers = [run for run in sound_peers(seen) if run.reply.outcome == "completed"]
    if seen.reply.value is not NOT_REPORTED:
        return agree(seen, "result", peers)
    reported = [value for run in peers if (value := seen.aspect("result", run)) is not NOT_REPORTED]
    known: list[Json] = [golden["result"]] if "result" in golden else reported
    said = [call.answer for call in seen.run.model_calls]
    streamed = _texts(seen)
    texts = [*streamed.values(), *(text for text in said if text and text in "".join(streamed.values()))]
    if texts and (not known or seen.noisy("result")):
        return NOT_APPLICABLE
    if (seen.streamed or seen.run.mode == "poll") and not texts and "" in known:
        return NOT_APPLICABLE
    if any(same(reread(text), value) for text in texts for value in known):
        return HELD
    return violation(
        "the returned value never reaches the client",
        expected=show(known[0]) if known else "the returned value",
        actual="not reported",
    )


def _steps(seen: Seen) -> set[str]:
    return {site.name for site in seen.facts.sites if site.kind == "model"}


def _answers_stand(seen: Seen) -> bool:
    """Whether each of the model's answers is the whole output of one step."""
    calls, facts = seen.run.model_calls, seen.facts
    if not (seen.completed and calls and facts.parsed and facts.cognitive) or facts.has("navigate:flat"):
        return False
    # A tool call splits an answer over two turns, and an anchor may have one thrown away.
    if any(call.failed or call.asked is not None or stray(call, facts) for call in calls):
        return False
    once = sum(site.kind == "model" and site.certain for site in facts.sites)
    return not facts.has("anchor:checked") or len(calls) == once


def _intact(want: Json, got: Json) -> Outcome:
    if same(got, want):
        return HELD
    return violation("the client's text is not the model's", expected=show(want), actual=show(got))


def _listed_text(seen: Seen) -> Outcome:
    """The steps' results in a buffered reply. Under `par`, they are for `par.attribution` to judge."""
    polled, steps = seen.run.mode == "poll", _steps(seen)
    if seen.facts.has("par") or not seen.reply.nodes or (polled and seen.facts.has("for>step")):
        return NOT_APPLICABLE
    got = [reread(value) for name, value in seen.reply.nodes if name in steps]
    want = [reread(call.answer) for call in seen.run.model_calls]
    if polled:
        # Polling rebuilds steps from their tokens, so it need not list one that said nothing.
        got, want = [value for value in got if value != ""], [value for value in want if value != ""]
    return _intact(want, got)


def _text_by_step(seen: Seen) -> Outcome:
    """Each step's tokens, where the stream names steps and each call can be traced to one."""
    said: dict[str, str] = defaultdict(str)
    for call in seen.run.model_calls:
        site = site_of(call, seen.facts)
        if site is None:
            return NOT_APPLICABLE
        said[site.name] += call.answer
    steps = _steps(seen)
    got = {step: text for step, text in _texts(seen).items() if step in steps}
    return _intact({step: text for step, text in said.items() if text}, got) if got else NOT_APPLICABLE


def _whole_text(seen: Seen) -> Outcome:
    """The stream as one text. Where no step is named, it may also hold what other nodes put out."""
    steps, tokens = _steps(seen), seen.reply.tokens
    named = [token for token in tokens if token.step in steps]
    got = "".join(token.text for token in named or tokens)
    want = "".join(call.answer for call in seen.run.model_calls)
    if seen.facts.has("par"):
        # Branches interleave as they please, but none of their text may be lost.
        lost = "".join(sorted((Counter(want) - Counter(got)).elements()))
        return _intact("nothing lost", f"lost: {lost}") if lost else HELD
    if not named and seen.facts.statements > len(steps):
        rest = got
        for call in seen.run.model_calls:
            if call.answer not in rest:
                return _intact(want, got)
            rest = rest[rest.index(call.answer) + len(call.answer) :]
        return HELD
    return _intact(want, got)


@clause("mode.text", "must", MODE_LAW)
def text(seen: Seen) -> Outcome:
    """Put back together, the model's text is byte for byte what the model said."""
    if not _answers_stand(seen):
        return NOT_APPLICABLE
    return worst(_text_by_step(seen), _whole_text(seen)) if seen.streamed else _listed_text(seen)


@clause("mode.arguments", "must", MODE_LAW, pins=("tools", "prompts", "rows", "outcome"), universal=False)
def arguments(seen: Seen) -> Outcome:
    """The arguments of a request bind to the flow's parameters in every mode."""
    return worst(*(agree(seen, aspect) for aspect in ("tools", "prompts", "rows", "outcome")))


@clause("mode.verbs", "must", MODE_LAW)
def verbs(seen: Seen) -> Outcome:
    """A verb that runs in one mode runs in all."""
    planted = seen.case.abort or any(call.failed for call in seen.run.calls)
    if planted or _has_own_clause(seen) or not seen.peers or seen.noisy("outcome"):
        return NOT_APPLICABLE
    if seen.completed or all(run.reply.outcome == "failed" for run in seen.peers):
        return HELD
    return violation(
        "aborts a flow that another mode completes",
        expected="completed",
        actual=clip(seen.reply.diagnostic),
        aspect="outcome",
    )


@clause("mode.settled", "must", MODE_LAW, pins=("tools", "prompts", "rows"))
def settled(seen: Seen) -> Outcome:
    """After its reply has ended, a run calls no model or tool and writes nothing."""
    late = [call for call in seen.run.calls if call.late]
    if late or seen.run.late_writes:
        # Which of the calls came late is a matter of timing, and `actual` has to repeat.
        actual = "a late call" if late else "a late write"
        return violation("goes on working after the reply has ended", expected="nothing more", actual=actual)
    return HELD if seen.run.watched else NOT_APPLICABLE

"""A flow does the same things in every mode."""

from collections import defaultdict

from conformance.clauses.comparison import Seen, agree, clip, show, worst
from conformance.clauses.declaration import HELD, MODE_LAW, NOT_APPLICABLE, Outcome, clause, violation
from conformance.clauses.gated import has_gated_clause
from conformance.model.observation import Observation
from conformance.model.values import NOT_REPORTED, Json, reread, same


def _comparable(seen: Seen) -> list[Observation]:
    """The peers whose effects have to equal this run's."""
    if has_gated_clause(seen.facts):
        return []
    # Nothing says whether the siblings of a branch that aborts or returns are cancelled.
    if seen.facts.has("par") and (not seen.completed or seen.facts.has("par>return")):
        return []
    # A run that aborts where another goes on has one fault, which `mode.verbs` reports.
    if seen.case.abort is None and seen.case.clause != "mode.effects":
        return [run for run in seen.peers if run.reply.outcome == seen.reply.outcome]
    return seen.peers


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

    The law names no event for it, so a value that arrives as streamed text counts.
    """
    golden = seen.case.golden or {}
    if not seen.completed or not (seen.facts.returns or "result" in golden) or has_gated_clause(seen.facts):
        return NOT_APPLICABLE
    peers = [run for run in seen.peers if run.reply.outcome == "completed"]
    if seen.reply.value is not NOT_REPORTED:
        return agree(seen, "result", peers)
    known: list[Json] = [seen.aspect("result", run) for run in peers]
    known = [value for value in (golden.get("result", NOT_REPORTED), *known) if value is not NOT_REPORTED]
    said = [call.answer for call in seen.run.model_calls]
    streamed = _texts(seen)
    texts = [*streamed.values(), *(text for text in said if text and text in "".join(streamed.values()))]
    if texts and (not known or seen.noisy("result")):
        return NOT_APPLICABLE
    if any(same(reread(text), value) for text in texts for value in known):
        return HELD
    return violation(
        "the returned value never reaches the client",
        expected=show(known[0]) if known else "the returned value",
        actual="not reported",
    )


@clause("mode.text", "must", MODE_LAW)
def text(seen: Seen) -> Outcome:
    """Put back together, the model's text is byte for byte what the model said."""
    calls, facts = seen.run.model_calls, seen.facts
    # An anchor may have a reply thrown away, and a tool call splits one over two turns.
    altered = facts.has("anchor:checked", "navigate:flat") or any(c.failed or c.asked is not None for c in calls)
    if not (seen.completed and calls and facts.parsed and facts.cognitive) or altered:
        return NOT_APPLICABLE
    said = [call.answer for call in calls]
    steps = {site.name for site in facts.sites if site.kind == "model"}
    got: Json
    want: Json
    if not seen.streamed:
        got = [reread(value) for name, value in seen.reply.nodes if name in steps]
        want = [reread(answer) for answer in said]
        if facts.has("par") or not seen.reply.nodes or (seen.run.mode == "poll" and facts.has("for>step")):
            return NOT_APPLICABLE
        if seen.run.mode == "poll":
            # Polling rebuilds steps from their tokens, so it need not list one that said nothing.
            got, want = [value for value in got if value != ""], [value for value in want if value != ""]
    elif not facts.has("par"):
        named = any(token.step in steps for token in seen.reply.tokens)
        got = "".join(token.text for token in seen.reply.tokens if token.step in steps or not named)
        want = "".join(said)
        if not named and facts.statements > len(steps) and want in got:
            return HELD
    elif "" in _texts(seen) or facts.has("for>step") or len(steps) < len(calls):
        # Interleaved text that no step name sorts out: at least none of it may be lost.
        missing = set("".join(said)) - set("".join(_texts(seen).values()))
        got, want = sorted(missing), []
    else:
        got = sorted(text for step, text in _texts(seen).items() if step in steps and text)
        want = sorted(answer for answer in said if answer)
    if same(got, want):
        return HELD
    return violation("the client's text is not the model's", expected=show(want), actual=show(got))


@clause("mode.arguments", "must", MODE_LAW, pins=("tools", "prompts", "rows"), universal=False)
def arguments(seen: Seen) -> Outcome:
    """The arguments of a request bind to the flow's parameters in every mode."""
    return agree(seen, "tools")


@clause("mode.verbs", "must", MODE_LAW)
def verbs(seen: Seen) -> Outcome:
    """A verb that runs in one mode runs in all."""
    planted = seen.case.abort or any(call.failed for call in seen.run.calls)
    if planted or has_gated_clause(seen.facts) or not seen.peers or seen.noisy("outcome"):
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
        actual = f"{late[0].kind} call {show(late[0].body)}" if late else "a write"
        return violation("goes on working after the reply has ended", expected="nothing more", actual=actual)
    return HELD if seen.run.watched else NOT_APPLICABLE

"""An abort is reported, with its node and its cause, alike in every mode."""

from conformance.clauses.comparison import Seen, agree, clip, names, show
from conformance.clauses.declaration import (
    HELD,
    MODE_LAW,
    NOT_APPLICABLE,
    Outcome,
    blocked,
    clause,
    golden_clause,
    violation,
)
from conformance.model.case import Abort
from conformance.model.values import NOT_REPORTED, same

FAILURE = MODE_LAW.corollary(4)


def _carries_cause(seen: Seen, abort: Abort) -> Outcome:
    expected = f"a failure that mentions {' or '.join(abort.cause)}"
    diagnostic = seen.reply.diagnostic
    if seen.completed:
        message = "an abort looks like a success, with no diagnostic"
        return violation(message, expected=expected, actual="completed", aspect="outcome")
    if not diagnostic.strip():
        return violation("an abort has no diagnostic", expected=expected, actual="no diagnostic")
    if not any(cause.casefold() in diagnostic.casefold() for cause in abort.cause):
        return violation(
            "the diagnostic lacks the cause", expected=expected, actual=clip(diagnostic), aspect="diagnostic"
        )
    return HELD


@clause("failure.reported", "must", FAILURE, cli=True)
def reported(seen: Seen) -> Outcome:
    """The caller learns that a flow aborted, and why."""
    if seen.case.output:
        return NOT_APPLICABLE
    if seen.case.abort:
        return _carries_cause(seen, seen.case.abort)
    if not seen.completed and not seen.reply.diagnostic.strip():
        return violation("an abort has no diagnostic", expected="the cause", actual="no diagnostic")
    return NOT_APPLICABLE


def _unreadable(seen: Seen, name: str) -> Outcome | None:
    """What to say when there is no diagnostic to read. That fault is `failure.reported`'s."""
    if seen.reply.diagnostic.strip() and not seen.case.output:
        return None
    return blocked("there is no diagnostic to read") if seen.case.clause == name else NOT_APPLICABLE


@clause("failure.named", "must", FAILURE)
def named(seen: Seen) -> Outcome:
    """The diagnostic names the node that failed; a write is named as `persist into '<store>'`."""
    abort = seen.case.abort
    if abort is None:
        return NOT_APPLICABLE
    if outcome := _unreadable(seen, "failure.named"):
        return outcome
    # A `mutate` or `purge` that is labelled as a `persist` points at a node that is not there.
    no_persist = seen.facts.parsed and not seen.facts.has("persist")
    mislabelled = f"persist into '{abort.node}'" in seen.reply.diagnostic and no_persist
    if names(seen.reply.diagnostic, abort.node) and not mislabelled:
        return HELD
    return violation(
        "the diagnostic does not name the node",
        expected=abort.node,
        actual=clip(seen.reply.diagnostic),
        aspect="diagnostic",
    )


@clause("failure.identical", "must", FAILURE)
def identical(seen: Seen) -> Outcome:
    """The diagnostic is the same text in every mode."""
    return _unreadable(seen, "failure.identical") or agree(seen, "diagnostic")


golden_clause(
    "failure.stops",
    "must",
    FAILURE,
    "No node after the one that aborts is run.",
    pins=("tools", "prompts", "rows"),
)
golden_clause(
    "failure.floor",
    "must",
    FAILURE.with_page("axonstore.md"),
    "A write below the store's `confidence_floor` changes no row.",
    pins=("rows",),
    cli=True,
)


@clause("failure.typed_output", "must", FAILURE)
def typed_output(seen: Seen) -> Outcome:
    """An output type on the endpoint does not hide the cause of an abort."""
    if not (seen.case.output and seen.case.abort):
        return NOT_APPLICABLE
    return _carries_cause(seen, seen.case.abort)


def _surfaces(seen: Seen, what: str) -> Outcome:
    if not seen.completed or (seen.reply.blame is not NOT_REPORTED and seen.reply.blame):
        return HELD
    return violation(f"a failed {what} looks like a success", expected="an abort or blame", actual="completed")


@clause("failure.tool", "should", FAILURE)
def tool(seen: Seen) -> Outcome:
    """A tool call that fails shows as an abort or as blame, and is not passed on as a plain value."""
    # When it was the model that asked for the tool, telling the model is an honest way to go on.
    delegated = [call.asked for call in seen.run.model_calls if call.asked is not None]
    failed = (call for call in seen.run.tool_calls if call.failed)
    if all(any(same(call.body, asked) for asked in delegated) for call in failed):
        return NOT_APPLICABLE
    return _surfaces(seen, "tool call")


@clause("failure.model", "should", FAILURE)
def model(seen: Seen) -> Outcome:
    """A model call that fails, even inside an HTTP 200 stream, shows as an abort or as blame.

    Where a case plants the failure as an abort, `failure.reported` demands more and judges alone.
    """
    # A named model call was refused by the proxy trap, not failed by a script.
    if seen.case.abort or not any(call.failed and not call.name for call in seen.run.model_calls):
        return NOT_APPLICABLE
    return _surfaces(seen, "model call")


@clause("failure.soft", "must", FAILURE, universal=False)
def soft(seen: Seen) -> Outcome:
    """An anchor breach that the flow tolerates leaves the error slot empty."""
    if seen.completed:
        return HELD if seen.run.model_calls else blocked("the model was never asked, so nothing was breached")
    return violation(
        "a tolerated breach is reported as an abort", expected="completed", actual=show(seen.reply.diagnostic)
    )

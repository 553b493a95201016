"""A channel delivers as it declares, or the compiler says that it cannot."""

from typing import Final

from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, Blocked, Outcome, Violation
from conformance.clauses.pages.planted import (
    RUN_ABORTS,
    as_planted,
    calls_seen,
    of_a_finished_run,
    planted,
    planted_kinds,
)
from conformance.clauses.pages.promise import (
    WARNING_KINDS,
    program_of,
    promise,
    promised_refusal,
    warns_as_expected,
)
from conformance.language import tree
from conformance.model.observation import Trial
from conformance.model.scripts import request_text

DELIVERY: Final = "delivery_is_a_kept_promise.md"


def _deliveries(run: ModeRun) -> list[str]:
    """The tool requests that hold the event."""
    payloads = planted(run.case, "shown")
    requests = [request_text(call) for call in calls_seen(run) if call.kind == "tool"]
    return [text for text in requests if all(word in text for word in payloads)]


def _qos(run: ModeRun) -> str:
    """That of the case's one channel."""
    channels = program_of(run).all(tree.Channel)
    return next((channel.qos for channel in channels if channel.qos), "at_least_once")


@promise(
    "fan_out",
    DELIVERY,
    {
        "undelivered": "an event does not reach its listeners",
        "too-many": "an event for one listener reaches several",
        **RUN_ABORTS,
    },
    capability="daemon",
)
def fan_out(run: ModeRun) -> Outcome:
    """An emitted event reaches a daemon's listener: each of them under `broadcast`, and else just one.

    Each listener of its cases hands the event to a tool, beside a word of its own that starts with `listener_`.
    """
    listeners = planted(run.case, "listener")
    deliveries = _deliveries(run)
    reached = [listener for listener in listeners if any(listener in text for text in deliveries)]
    due = len(listeners) if _qos(run) == "broadcast" else 1
    if len(reached) == due:
        return HELD
    kind = "undelivered" if len(reached) < due else "too-many"
    return of_a_finished_run(run, Violation(kind, expected=f"{due} listener(s)", actual=str(len(reached))))


@promise(
    "redelivery",
    DELIVERY,
    {
        "not-retried": "a listener that failed is not tried again",
        "retried": "an event that may come only once comes again",
    },
    capability="daemon",
)
def redelivery(run: ModeRun) -> Outcome:
    """A listener that fails is run again under `at_least_once`, and is not under `at_most_once`.

    The listener of its cases hands the event to a tool, and then asks a model that fails.
    """
    if not any(call.failed for call in calls_seen(run)):
        return Blocked("the event never reached its listener")
    attempts = len(_deliveries(run))
    if _qos(run) == "at_most_once":
        return HELD if attempts == 1 else Violation("retried", expected="one attempt", actual="several")
    return HELD if attempts > 1 else Violation("not-retried", expected="several attempts", actual="one")


@promise("no_producer", DELIVERY, WARNING_KINDS, capability="daemon", compiler=True)
def no_producer(trial: Trial) -> Outcome:
    """A daemon that listens on a channel warns with axon-W009 just when nothing emits on it."""
    return warns_as_expected(trial, "axon-W009")


@promise(
    "listen",
    "listen.md",
    planted_kinds("the body does not run with the event", "the body runs for a second event"),
    capability="listen",
)
def listen(run: ModeRun) -> Outcome:
    """A flow's `listen` runs its body with one event, and the flow goes on."""
    return as_planted(run)


@promise(
    "discover",
    "discover.md",
    planted_kinds("`discover` does not bind what was published", "`discover` finds what was never published"),
    capability="publish",
)
def discover(run: ModeRun) -> Outcome:
    """`discover` binds the shield of a publication, and nothing where there is none."""
    return as_planted(run)


promised_refusal(
    "signed_egress",
    "publish.md",
    "A channel that is published within a signing shield has to be durable.",
    accepted="signed egress from a channel that is not durable compiles",
    capability="publish",
)


@promise(
    "message_type",
    "channel.md",
    {"emitted": "a value of another type is emitted"},
    capability="channel",
    may_refuse=True,
)
def message_type(run: ModeRun) -> Outcome:
    """A value that is not of a channel's `message` type is not emitted: the compiler refuses it, or the flow aborts."""
    if run.completed:
        return Violation("emitted", expected="a refusal or an abort", actual="completed", aspect="outcome")
    return HELD

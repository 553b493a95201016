"""An abort is reported, with its node and its cause, alike in every mode."""

import re
from typing import Final

from conformance.clauses.applicability import OWN_CASES, Applicability
from conformance.clauses.comparison import agree, clip, names, show
from conformance.clauses.declaration import MODE_LAW, clause, golden_clause
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Blocked, Outcome, Violation
from conformance.clauses.program import stores_of_corpus, words_for_nodes
from conformance.model.case import WORDED_FAULTS, Abort
from conformance.model.scripts import scripts_of
from conformance.model.values import same

FAILURE: Final = MODE_LAW.corollary(4)

ABORTS: Final = Applicability(
    "cases that plant an abort, and from edition 2 the aborts that no case foresaw",
    lambda run: run.case.abort is not None or _aborts_unforeseen(run),
)
TYPED_ENDPOINTS: Final = Applicability("cases whose endpoint has an output type", lambda run: bool(run.case.output))

_CAUSE_FAULTS: Final = {
    "abort-hidden": "an abort looks like a success, with no diagnostic",
    "no-diagnostic": "an abort has no diagnostic",
    "cause-missing": "the diagnostic lacks the cause",
}


def _aborts_unforeseen(run: ModeRun) -> bool:
    if run.case.endpoint:
        # It may have turned the request away, and then no node has failed.
        return False
    return run.is_unforeseen and run.case.clause in ("", "failure.named") and run.facts.parsed and not run.completed


def _as_said(run: ModeRun) -> str:
    """The diagnostic before ids and times were taken out, since a cause or a name may look like one."""
    return run.observation.raw_diagnostic or run.reply.diagnostic


def _runtime_words_the_cause(run: ModeRun, abort: Abort) -> bool:
    """Whether nothing gave the runtime words to quote: a reply was cut or garbled, or a variable is unset."""
    if not abort.cause or any(f'"env:{word}"' in run.case.source for word in abort.cause):
        return True
    faults = [script.fault for script in scripts_of(run.case.calm, run.calls) if script.fault]
    return any(fault not in WORDED_FAULTS for fault in faults)


def _states_cause(run: ModeRun, abort: Abort) -> bool:
    diagnostic = _as_said(run)
    if any(word.casefold() in diagnostic.casefold() for word in abort.cause):
        return True
    if not _runtime_words_the_cause(run, abort):
        return False
    # With no word to look for, only the node or a variable tells the abort from a complaint about the output type.
    variables = re.findall(r'"env:(\w+)"', run.case.source)
    if run.case.output and not any(names(diagnostic, name) for name in (abort.node, *variables)):
        return False
    return any(character.isalnum() for character in diagnostic.replace(abort.node, ""))


def _carries_cause(run: ModeRun, abort: Abort) -> Outcome:
    expected = f"a failure that mentions {' or '.join(abort.cause)}"
    if _runtime_words_the_cause(run, abort):
        expected = f"a failure of {abort.node}, with its cause in any words"
    if run.completed:
        return Violation("abort-hidden", expected=expected, actual="completed", aspect="outcome")
    if not run.reply.diagnostic.strip():
        return Violation("no-diagnostic", expected=expected, actual="no diagnostic")
    if not _states_cause(run, abort):
        return Violation("cause-missing", expected=expected, actual=clip(run.aspect("diagnostic")), aspect="diagnostic")
    return HELD


@clause(
    "failure.reported", "must", FAILURE, kinds=_CAUSE_FAULTS, yields_to=("failure.typed_output",), command_line=True
)
def reported(run: ModeRun) -> Outcome:
    """The caller learns that a flow aborted, and why."""
    if run.case.abort:
        return _carries_cause(run, run.case.abort)
    if not run.completed and not run.reply.diagnostic.strip():
        return Violation("no-diagnostic", expected="the cause", actual="no diagnostic")
    return NOT_APPLICABLE


def _has_diagnostic(run: ModeRun) -> bool:
    """An output type may put its own complaint in the diagnostic's place, which is `failure.typed_output`'s fault."""
    return bool(run.reply.diagnostic.strip()) and not run.case.output


def _nothing_to_read(run: ModeRun) -> Outcome:
    """That a diagnostic is missing is for `failure.reported` to say."""
    return Blocked("there is no diagnostic to read") if run.is_own_case else NOT_APPLICABLE


def _names_node(run: ModeRun, node: str) -> bool:
    diagnostic = _as_said(run)
    # A `mutate` or `purge` that is labelled as a `persist` points at a node that is not there.
    has_no_persist = run.facts.parsed and not run.facts.has("persist")
    if has_no_persist and f"persist into '{node}'" in diagnostic:
        return False
    if names(diagnostic, node):
        return True
    # The law gives a walk no label, so the store that failed it will do as well as its corpus.
    return any(names(diagnostic, store) for store in stores_of_corpus(run.case, node))


def _names_some_node(run: ModeRun) -> Outcome:
    """Which node failed is not known, so any will do, by any of the words that it goes by."""
    diagnostic = _as_said(run).casefold()
    if any(names(diagnostic, word.casefold()) for word in words_for_nodes(run.case)):
        return HELD
    return Violation("node-unnamed", expected="a node", actual=clip(run.aspect("diagnostic")), aspect="diagnostic")


@clause(
    "failure.named",
    "must",
    FAILURE,
    kinds={"node-unnamed": "the diagnostic does not name the node"},
    applies=ABORTS,
)
def named(run: ModeRun) -> Outcome:
    """The diagnostic names the node that failed; a write is named as `persist into '<store>'`."""
    if not _has_diagnostic(run):
        return _nothing_to_read(run)
    if run.case.abort is None:
        return _names_some_node(run)
    node = run.case.abort.node
    if not _names_node(run, node):
        return Violation("node-unnamed", expected=node, actual=clip(run.aspect("diagnostic")), aspect="diagnostic")
    return HELD


@clause("failure.identical", "must", FAILURE, compares_modes=True, plain=True)
def identical(run: ModeRun) -> Outcome:
    """The diagnostic is the same text in every mode."""
    if not _has_diagnostic(run):
        return _nothing_to_read(run)
    if run.is_unforeseen and run.facts.has("par"):
        # Two branches may both abort, and which of them is reported is free.
        return NOT_APPLICABLE
    return agree(run, "diagnostic")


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
    command_line=True,
)


@clause("failure.typed_output", "must", FAILURE, kinds=_CAUSE_FAULTS, applies=TYPED_ENDPOINTS)
def typed_output(run: ModeRun) -> Outcome:
    """An output type on the endpoint does not hide the cause of an abort."""
    if run.case.abort is None:
        return NOT_APPLICABLE
    return _carries_cause(run, run.case.abort)


def _aborts_or_blames(run: ModeRun) -> Outcome:
    if run.completed and not run.reports_blame:
        return Violation("failure-hidden", expected="an abort or blame", actual="completed")
    return HELD


@clause("failure.tool", "should", FAILURE, kinds={"failure-hidden": "a failed tool call looks like a success"})
def tool(run: ModeRun) -> Outcome:
    """A tool call that fails shows as an abort or as blame, and is not passed on as a plain value."""
    if run.facts.has("arm:on_error", "agent"):
        # The program has an arm for the failure, or an agent may be told of it.
        return NOT_APPLICABLE
    # When it was the model that asked for the tool, telling the model is an honest way to go on.
    delegated = run.asked_by_model
    for call in run.tool_calls:
        if call.failed and not any(same(call.body, arguments) for arguments in delegated):
            return _aborts_or_blames(run)
    return NOT_APPLICABLE


@clause(
    "failure.model",
    "should",
    FAILURE,
    kinds={"failure-hidden": "a failed model call looks like a success"},
    applies=Applicability("cases that plant no abort", lambda run: run.case.abort is None),
)
def model(run: ModeRun) -> Outcome:
    """A model call that fails, even inside an HTTP 200 stream, shows as an abort or as blame.

    Where a case plants the failure as an abort, `failure.reported` demands more and judges alone.
    """
    if run.facts.has("arm:on_error", "probe"):
        # The program has an arm for the failure, or probe.md lets the flow go on.
        return NOT_APPLICABLE
    # A named model call went astray, and was not failed by a script.
    if any(call.failed and not call.name for call in run.model_calls):
        return _aborts_or_blames(run)
    return NOT_APPLICABLE


@clause(
    "failure.soft",
    "must",
    FAILURE,
    kinds={"breach-aborts": "a tolerated breach is reported as an abort"},
    applies=OWN_CASES,
)
def soft(run: ModeRun) -> Outcome:
    """An anchor breach that the flow tolerates leaves the error slot empty."""
    if not run.completed:
        return Violation("breach-aborts", expected="completed", actual=show(run.reply.diagnostic))
    if not run.model_calls:
        return Blocked("the model was never asked, so nothing was breached")
    return HELD

"""What a runtime has to say of a node that fails: which node it was, and words that carry the cause."""

from typing import Final

from conformance.language import tree
from conformance.model.case import Abort
from conformance.prediction import Invalid
from conformance.prediction.trace import SCRIPTED, NodeFailure, Trace

_STORE_CAUSES: Final = {
    "confidence_floor": ("floor", "confidence"),
    "unique": ("unique", "duplicate", "constraint", "23505"),
    "not-null": ("null", "constraint", "23502"),
    '"many"': ("many", "integer", "int4", "22P02"),
    "absent_column": ("absent_column", "42703"),
}
"""The planted store faults: a word in the reference's diagnostic, and the words that any runtime's may have."""


def is_tolerable(failure: NodeFailure, trace: Trace) -> bool:
    """Whether no law makes an abort of this failure: a tool's, or a model's error inside HTTP 200."""
    if isinstance(failure.node, tree.Use):
        return failure.cause == SCRIPTED or is_undispatched(failure, trace)
    return any(traced.script.fault == "error" for traced in trace.calls)


def is_undispatched(failure: NodeFailure, trace: Trace) -> bool:
    node = failure.node
    return isinstance(node, tree.Use) and trace.case.facts.tools[node.tool].provider not in ("http", "mcp")


def expected_abort(failure: NodeFailure, trace: Trace, program: tree.Program, planted: Abort | None) -> Abort:
    """`planted` is what the case expected before it was changed. Raises `Invalid` for an abort by accident."""
    node = failure.node
    if isinstance(node, tree.Step):
        script = next(traced.script for traced in trace.calls if traced.call.failed)
        # A reply that is spoilt gives the runtime no words to quote.
        return Abort(node.name, (script.reply or "", str(script.fail)) if script.fail else ())
    if not isinstance(node, tree.StoreVerb | tree.Navigate):
        raise Invalid(f"an abort that was not planted: {failure.cause}")
    if isinstance(node, tree.Mutate) and trace.rows.get(node.store) == []:
        raise Invalid("a change to no row need not be checked")
    return Abort(_label(node), _store_cause(failure.cause, program, planted))


def _label(node: tree.StoreVerb | tree.Navigate) -> str:
    """The law spells out the label of a `persist` alone."""
    if isinstance(node, tree.Persist):
        return f"persist into '{node.store}'"
    return node.corpus if isinstance(node, tree.Navigate) else node.store


def _store_cause(diagnostic: str, program: tree.Program, planted: Abort | None) -> tuple[str, ...]:
    for store in program.all(tree.Store):
        variable = (store.connection or "").removeprefix("env:")
        if variable not in ("", "DSN") and variable in diagnostic:
            return (variable,)
    for mark, words in _STORE_CAUSES.items():
        if mark in diagnostic:
            return words
    if planted and any(word.casefold() in diagnostic.casefold() for word in planted.cause):
        return planted.cause
    raise Invalid(f"an abort that was not planted: {diagnostic}")

"""Faults in the constructs that work on data and events, in expressions, and in refusing withdrawn statements."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from conformance.language import tree
from conformance.language.filters import Condition
from conformance.reference.checker import Checker
from conformance.reference.checker.base import Messages
from conformance.reference.context import Frame, Scope
from conformance.reference.evaluator import Evaluator, Value
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Failure
from conformance.reference.service import Service
from conformance.reference.services.channels import Consumer
from conformance.reference.services.dataspaces import Row
from conformance.reference.services.derivatives import Dual
from conformance.reference.values import dump

# Dataspaces.


@mutant("sse-dataspace-per-run", "requests.modes", only="sse", fragment=False)
class DataspacePerRun(Interpreter):
    """A streamed `ingest` drops the rows that earlier runs loaded."""

    def on_ingest(self, node: tree.Ingest, frame: Frame) -> str:
        if self.mode == "sse" and node.dataspace not in frame.scope:
            self.table(node.dataspace).clear()
        return super().on_ingest(node, frame)


@mutant("ingest-skips-bad-rows", "manual.ingest_refuses", fragment=False)
class IngestSkipsBadRows(Interpreter):
    """A row with a value of the wrong type is left out, and the rest are loaded."""

    def batch(self, dataspace: str, records: Iterable[Row]) -> list[Row]:
        rows = []
        for record in records:
            with suppress(Failure):
                rows += super().batch(dataspace, [record])
        return rows


@mutant("ingest-unbounded", "manual.ingest_limits", fragment=False)
class IngestUnbounded(Interpreter):
    """`limits` are read and never applied."""

    def check_limit(self, node: tree.Ingest, name: str, size: int) -> None:
        pass


@mutant("null-is-unequal", "manual.filter", fragment=False)
class NullIsUnequal(Interpreter):
    """A null cell meets every `!=`."""

    def meets(self, cell: Any, condition: Condition, scope: Scope) -> bool:
        return (cell is None and condition.sign == "!=") or super().meets(cell, condition, scope)


@mutant("null-keys-join", "manual.join", fragment=False)
class NullKeysJoin(Interpreter):
    """Two null keys are equal."""

    def joins(self, left: Any, right: Any) -> bool:
        return bool(left == right)


@mutant("null-counts-as-zero", "manual.aggregate", fragment=False)
class NullCountsAsZero(Interpreter):
    """A missing value enters an average as 0."""

    def figure(self, aggregation: tree.Aggregation, rows: list[Row]) -> Any:
        return super().figure(aggregation, [{name: cell or 0 for name, cell in row.items()} for row in rows])


@mutant("profile-shows-a-row", "manual.explore", fragment=False)
class ProfileShowsARow(Interpreter):
    """`explore` gives each column's first value as a sample."""

    def profile(self, cells: list[Any]) -> Row:
        return super().profile(cells) | {"sample": cells[:1]}


@mutant("taint-dropped", "manual.untrusted", fragment=False)
class TaintDropped(Interpreter):
    """A query gives its bare rows."""

    def envelope(self, rows: Sequence[Row]) -> str:
        return dump(rows)


@mutant("schema-unchecked", "manual.dataspace_schema", fragment=False)
class SchemaUnchecked(Checker):
    """Any dataspace compiles."""

    def rule_dataspace_schema(self, node: tree.Dataspace) -> Messages:
        return iter(())


@mutant("selected-columns-unchecked", "manual.dataspace_names", fragment=False)
class SelectedColumnsUnchecked(Checker):
    """`focus` may select a column that its dataspace lacks."""

    def rule_focus_columns(self, node: tree.Focus) -> Messages:
        return self.unknown_in_dataspace(node.dataspace)


# Expressions and their derivatives.


@mutant("integers-compared-as-floats", "manual.exact_integers", fragment=False)
class IntegersComparedAsFloats(Evaluator):
    """A computed whole number is rounded to a float before it is compared."""

    def compare(self, sign: str, left: Value, right: Value) -> bool:
        if isinstance(left, int) and str(right).isdecimal():
            left, right = float(left), float(right)
        return super().compare(sign, left, right)


@mutant("miss-is-its-own-name", "manual.open_data", fragment=False)
class MissIsItsOwnName(Evaluator):
    """A test for null on a path that leads nowhere is made on the path's text."""

    def beyond_a_miss(self, field: str) -> str | None:
        return "false" if field == "is_null" else None


@mutant("conditions-untyped", "manual.typed_conditions", "manual.lens", fragment=False)
class ConditionsUntyped(Checker):
    """The operands of a condition are never checked."""

    def rule_if_types(self, node: tree.If) -> Messages:
        return iter(())


@mutant("constant-condition-unflagged", "manual.constant_condition", fragment=False)
class ConstantConditionUnflagged(Checker):
    """A condition of literals gives no warning."""

    def rule_if_constant(self, node: tree.If) -> Messages:
        return iter(())


@mutant("lens-unchecked", "manual.lens", fragment=False)
class LensUnchecked(Checker):
    """`Json<T>` is read as plain `Json`."""

    def unknown_to_lens(self, reference: tree.Reference, lens: tree.Record) -> Messages:
        return iter(())


@mutant("product-rule-halved", "manual.derivative", fragment=False)
class ProductRuleHalved(Interpreter):
    """The right factor of a product is taken for a constant."""

    def combined(self, sign: str, left: Dual, right: Dual) -> Dual:
        return super().combined(sign, left, Dual(right.value, 0.0) if sign == "*" else right)


@mutant("undefined-slope-is-zero", "manual.no_derivative", fragment=False)
class UndefinedSlopeIsZero(Interpreter):
    """Where there is no derivative, it is 0."""

    def slope(self, formula: tree.Expression, variable: str, scope: Scope) -> float:
        with suppress(ArithmeticError):
            return super().slope(formula, variable, scope)
        return 0.0


@mutant("grad-unchecked", "manual.differentiable", fragment=False)
class GradUnchecked(Checker):
    """Any `grad` compiles."""

    def rule_grad_target(self, node: tree.Grad) -> Messages:
        return iter(())


# Shields and channels.


@mutant("shield-binds-nothing", "manual.shield_passes", fragment=False)
class ShieldBindsNothing(Interpreter):
    """A shield looks at its target, and does not hand it on."""

    def on_applyshield(self, node: tree.ApplyShield, frame: Frame) -> str:
        return super().on_applyshield(replace(node, output=None), frame)


@mutant("unscanned-value-passes", "manual.shield_halts", fragment=False)
class UnscannedValuePasses(Interpreter):
    """A shield with no scanner lets everything through."""

    def screen(self, name: str | None) -> None:
        pass


@mutant("every-listener-hears", "manual.fan_out", fragment=False)
class EveryListenerHears(Interpreter):
    """Every channel broadcasts."""

    def audience(self, channel: tree.Channel, listeners: Sequence[Consumer]) -> Sequence[Consumer]:
        return listeners


@mutant("failed-event-dropped", "manual.redelivery", fragment=False)
class FailedEventDropped(Interpreter):
    """A listener is run once, whatever its channel promises."""

    def attempts(self, channel: tree.Channel) -> int:
        return 1


@mutant("dead-listener-unflagged", "manual.no_producer", fragment=False)
class DeadListenerUnflagged(Checker):
    """A listener that can never fire gives no warning."""

    def rule_daemon_producers(self, node: tree.Daemon) -> Messages:
        return iter(())


@mutant("listen-skips-its-body", "manual.listen", fragment=False)
class ListenSkipsItsBody(Interpreter):
    """A flow's `listen` takes its event and runs nothing."""

    def on_listen(self, node: tree.Listen, frame: Frame) -> str:
        return super().on_listen(replace(node, body=()), frame)


@mutant("publication-forgotten", "manual.discover", fragment=False)
class PublicationForgotten(Interpreter):
    """`publish` does nothing."""

    def on_publish(self, node: tree.Publish, frame: Frame) -> str:
        return ""


@mutant("ephemeral-egress-signed", "manual.signed_egress", fragment=False)
class EphemeralEgressSigned(Checker):
    """Any channel may be published within a signing shield."""

    def rule_publish_durable(self, node: tree.Publish) -> Messages:
        return iter(())


@mutant("message-type-unchecked", "manual.message_type", fragment=False)
class MessageTypeUnchecked(Checker):
    """A channel carries whatever is emitted on it."""

    def rule_emit_message(self, node: tree.Emit) -> Messages:
        return iter(())


# Waking.


@mutant("woken-without-tools", "use.woken", "requests.woken", fragment=False)
class WokenWithoutTools(Interpreter):
    """A woken flow skips each `use`."""

    def wake(self, node: tree.Hibernate, rest: tree.Flow, scope: Scope, event: str) -> None:
        body = tuple(statement for statement in rest.body if not isinstance(statement, tree.Use))
        super().wake(node, replace(rest, body=body), scope, event)


@mutant("woken-navigate-asks-model", "structural.woken", fragment=False)
class WokenNavigateAsksModel(Interpreter):
    """A woken flow has no corpus, and asks the model in place of each walk."""

    def wake(self, node: tree.Hibernate, rest: tree.Flow, scope: Scope, event: str) -> None:
        body = list(rest.body)
        for place, statement in enumerate(body):
            if isinstance(statement, tree.Navigate):
                body[place] = tree.Step(statement.output or "Navigate", ask=statement.query)
        super().wake(node, replace(rest, body=tuple(body)), scope, event)


@mutant("woken-without-bindings", "requests.woken", fragment=False)
class WokenWithoutBindings(Interpreter):
    """A woken flow has lost its arguments and all that it had bound."""

    def wake(self, node: tree.Hibernate, rest: tree.Flow, scope: Scope, event: str) -> None:
        super().wake(node, rest, {}, event)


# Stores.


@mutant("write-unseen-after-step", "manual.own_writes", alters="retrieve", fragment=False)
class WriteUnseenAfterStep(Interpreter):
    """Once it has asked the model, a flow finds nothing in a store that it has written to."""

    def on_retrieve(self, node: tree.Retrieve, frame: Frame) -> str:
        if frame.history and any(entry.name == node.store for entry in frame.entries):
            return self.assign(node.alias, "[]", frame)
        return super().on_retrieve(node, frame)


# Statements that have been withdrawn.


def _without_block(keyword: str, source: str) -> str:
    return re.sub(rf"\b{keyword}\s*\{{[^{{}}]*\}}", "", source)


@mutant("deliberate-discarded", "manual.deliberate", fragment=False)
class DeliberateDiscarded(Service):
    """A `deliberate` block compiles to nothing."""

    def compile(self, source: str) -> tree.Program:
        return super().compile(_without_block("deliberate", source))


@mutant("consensus-discarded", "manual.consensus", fragment=False)
class ConsensusDiscarded(Service):
    """A `consensus` block compiles to nothing."""

    def compile(self, source: str) -> tree.Program:
        return super().compile(_without_block("consensus", source))


@mutant("transact-discarded", "compile.retracted", fragment=False)
class TransactDiscarded(Service):
    """A `transact` block compiles to nothing."""

    def compile(self, source: str) -> tree.Program:
        return super().compile(_without_block("transact", source))

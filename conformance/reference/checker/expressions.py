"""Rules for conditions. A value of unknown type is never complained about."""

from conformance.language import tree
from conformance.reference.checker.base import Messages, Rules
from conformance.reference.dispatcher import JSON_TYPES

_METHODS = ("contains", "starts_with", "ends_with")
_PROPERTIES = ("length", "count", "is_empty", "is_null", "as_int", "as_float", "as_string", "as_bool")
_ARITHMETIC = ("+", "-", "*", "/", "%")


class ExpressionRules(Rules):
    def rule_if_types(self, node: tree.If) -> Messages:
        return self.faults(node.condition)

    def faults(self, expression: tree.Expression) -> Messages:
        operands = tree.operands(expression)
        for operand in operands:
            yield from self.faults(operand)
        match expression:
            case tree.Unary(operator) | tree.Binary(operator) if operator in _ARITHMETIC:
                if set(map(self.kind, operands)) - {None, "number"}:
                    yield f"axon-T810 `{operator}` needs numbers"
            case tree.Member(_, name, tuple(arguments)):
                if name not in (*_METHODS, *_PROPERTIES):
                    yield f"the builtin `.{name}()` is not supported"
                elif len(arguments) != (name in _METHODS):
                    yield f"axon-T813 `.{name}` takes {int(name in _METHODS)} argument(s)"

    def kind(self, expression: tree.Expression) -> str | None:
        match expression:
            case tree.Text():
                return "string"
            case tree.Number():
                return "number"
            case tree.Bool():
                return "boolean"
            case tree.Unary(operator) | tree.Binary(operator):
                return "number" if operator in _ARITHMETIC else "boolean"
            case tree.Reference(name, ()) if declared := self.parameter_type(name):
                kind = JSON_TYPES.get(declared.name)
                return "number" if kind == "integer" else kind
        return None

"""Rules for conditions. A value of unknown type is never complained about."""

from conformance.language import tree
from conformance.reference.checker.base import Messages, Rules
from conformance.reference.dispatcher import JSON_TYPES

_METHODS = ("contains", "starts_with", "ends_with")
_PROPERTIES = ("length", "count", "is_empty", "is_null", "as_int", "as_float", "as_string", "as_bool")
_ARITHMETIC = ("+", "-", "*", "/", "%")
_ORDERINGS = ("<", "<=", ">", ">=")
_LOGICAL = ("and", "or", "not")


class ExpressionRules(Rules):
    def rule_if_types(self, node: tree.If) -> Messages:
        return self.faults(node.condition)

    def rule_if_constant(self, node: tree.If) -> Messages:
        if not any(isinstance(part, tree.Reference) for part in tree.subexpressions(node.condition)):
            yield "warning[axon-W008]: the condition is constant, so one branch can never run"

    def faults(self, expression: tree.Expression) -> Messages:
        operands = tree.operands(expression)
        for operand in operands:
            yield from self.faults(operand)
        match expression:
            case tree.Unary(operator) | tree.Binary(operator) if operator in _ARITHMETIC:
                if set(map(self.kind, operands)) - {None, "number"}:
                    yield f"axon-T810 `{operator}` needs numbers"
            case tree.Binary(operator) if operator in _ORDERINGS:
                if set(map(self.kind, operands)) == {"string", "number"}:
                    yield f"axon-T811 `{operator}` cannot compare text with a number"
            case tree.Unary(operator) | tree.Binary(operator) if operator in _LOGICAL:
                if "number" in map(self.kind, operands):
                    yield f"axon-T812 `{operator}` needs truth values"
            case tree.Reference(fields=(_, *_)) if lens := self.lens(expression):
                yield from self.unknown_to_lens(expression, lens)
            case tree.Member(_, name, tuple(arguments)):
                if name not in (*_METHODS, *_PROPERTIES):
                    yield f"the builtin `.{name}()` is not supported"
                elif len(arguments) != (name in _METHODS):
                    yield f"axon-T813 `.{name}` takes {int(name in _METHODS)} argument(s)"
                elif name in _METHODS and self.kind(operands[0]) in ("number", "boolean"):
                    yield f"axon-T814 `.{name}` needs text or a list"

    def lens(self, reference: tree.Reference) -> tree.Record | None:
        """The `T` of a parameter that is declared `Json<T>`."""
        declared = self.parameter_type(reference.name)
        if declared and declared.name == "Json" and declared.argument:
            return self.program.find(tree.Record, declared.argument.name)
        return None

    def unknown_to_lens(self, reference: tree.Reference, lens: tree.Record) -> Messages:
        if reference.fields[0] not in (*_PROPERTIES, *(field.name for field in lens.fields)):
            yield f"axon-T842 type '{lens.name}' has no field '{reference.fields[0]}'"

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

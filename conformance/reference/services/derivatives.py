"""`grad`: the derivative of a `let`, worked out with its value by the rules of arithmetic."""

import math
from typing import Final, NamedTuple

from conformance.language import tree
from conformance.reference.context import Frame, Scope
from conformance.reference.executor import Executor
from conformance.reference.ports import Failure
from conformance.reference.values import dump, number

_SMOOTH: Final = ("+", "-", "*", "/")


class Dual(NamedTuple):
    """An expression's value, and its slope in one variable."""

    value: float
    slope: float


def formula_of(node: tree.Grad, flow: tree.Flow) -> tree.Expression | None:
    """What the last `let` of its target before it binds."""
    formula = None
    for statement in tree.walk(flow.body):
        if statement is node:
            break
        if isinstance(statement, tree.Let) and statement.name == str(node.target):
            formula = statement.value
    return formula


def is_differentiable(expression: tree.Expression) -> bool:
    match expression:
        case tree.Number() | tree.Reference(fields=() | ("as_float",)):
            return True
        case tree.Unary(operator) | tree.Binary(operator) if operator in _SMOOTH:
            return all(map(is_differentiable, tree.operands(expression)))
    return False


class GradNodes(Executor):
    def on_grad(self, node: tree.Grad, frame: Frame) -> str:
        formula = formula_of(node, self.context.flow)
        assert formula is not None, "the checker has seen to that"
        slopes = {}
        for variable in map(str, node.variables):
            try:
                slopes[variable] = self.slope(formula, variable, frame.scope)
            except ArithmeticError as error:
                raise Failure(f"'{node.target}' has no derivative in '{variable}' here: {error}") from None
        return self.assign(node.output, dump(slopes), frame)

    def slope(self, formula: tree.Expression, variable: str, scope: Scope) -> float:
        slope = self.dual(formula, variable, scope).slope
        if not math.isfinite(slope):
            raise OverflowError("it overflows")
        return slope

    def dual(self, expression: tree.Expression, variable: str, scope: Scope) -> Dual:
        parts = [self.dual(operand, variable, scope) for operand in tree.operands(expression)]
        match expression:
            case tree.Number(text):
                return Dual(float(text), 0.0)
            case tree.Reference(name) if (value := number(scope.get(name, ""))) is not None:
                return Dual(float(value), float(name == variable))
            case tree.Unary():
                return self.combined("-", Dual(0.0, 0.0), *parts)
            case tree.Binary(operator):
                return self.combined(operator, *parts)
        raise ArithmeticError(f"'{expression}' is bound to no number")

    def combined(self, sign: str, left: Dual, right: Dual) -> Dual:
        match sign:
            case "+":
                return Dual(left.value + right.value, left.slope + right.slope)
            case "-":
                return Dual(left.value - right.value, left.slope - right.slope)
            case "*":
                return Dual(left.value * right.value, left.slope * right.value + left.value * right.slope)
        quotient = left.value / right.value
        return Dual(quotient, (left.slope - quotient * right.slope) / right.value)

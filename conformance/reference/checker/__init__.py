"""The compile-time rules. Each is a method named `rule_*` that yields messages about one kind of node."""

from conformance.reference.checker.base import Diagnostic
from conformance.reference.checker.data import DataRules
from conformance.reference.checker.effects import EffectRules
from conformance.reference.checker.endpoints import EndpointRules
from conformance.reference.checker.expressions import ExpressionRules
from conformance.reference.checker.fragment import first_outside, parse_fragment
from conformance.reference.checker.services import ServiceRules
from conformance.reference.checker.steering import SteeringRules

__all__ = ["Checker", "Diagnostic", "parse_fragment"]


class Checker(SteeringRules, EffectRules, DataRules, EndpointRules, ExpressionRules, ServiceRules):
    """`Checker(program).check()` gives every diagnostic, in source order."""

    def check(self) -> list[Diagnostic]:
        # The rules and the interpreter know only the fragment, so nothing else may reach them.
        if error := first_outside(self.program):
            return [Diagnostic(error.line, error.message)]
        return super().check()

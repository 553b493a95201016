"""The compile-time rules. Each is a method named `rule_*` that yields messages about one kind of node."""

from conformance.reference.checker.base import Diagnostic
from conformance.reference.checker.calls import CallRules
from conformance.reference.checker.data import DataRules
from conformance.reference.checker.declarations import DeclarationRules
from conformance.reference.checker.expressions import ExpressionRules

__all__ = ["Checker", "Diagnostic"]


class Checker(CallRules, DataRules, DeclarationRules, ExpressionRules):
    """`Checker(program).check()` gives every diagnostic, in source order."""

"""Rules for the constructs that work on data and events."""

from conformance.reference.checker.base import Rules


class ServiceRules(Rules):
    pass

"""Faults in the constructs that steer a flow, a model or a tool."""

from conformance.reference.mutants.steering import checks, flows, models, tools

__all__ = ["checks", "flows", "models", "tools"]

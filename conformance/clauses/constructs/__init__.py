"""What the manual promises of the constructs that steer a flow, a model or a tool. These are all shoulds.

Each judges its own cases alone. The two laws hold for these constructs through the clauses that judge every case.
"""

from conformance.clauses.constructs import agents, flows, steps, thinking, tools

__all__ = ["agents", "flows", "steps", "thinking", "tools"]

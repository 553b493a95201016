"""The constructs that steer a flow, a model or a tool: a base of the interpreter."""

from typing import Final

from conformance.language import tree
from conformance.reference.steering.agents import AgentNodes
from conformance.reference.steering.handlers import HandlerNodes
from conformance.reference.steering.steps import StepNodes

IMPLEMENTED: Final[tuple[type[tree.Node], ...]] = (
    *(tree.RunFlow, tree.UseTool, tree.Stream, tree.StreamWithArms, tree.StreamArm),
    *(tree.EffectSignature, tree.Handle, tree.Handler, tree.Perform, tree.Resume, tree.Abort, tree.Forward),
    *(tree.Agent, tree.CallAgent, tree.Forge, tree.Mandate, tree.ApplyMandate),
    *(tree.Probe, tree.Reason, tree.Validate, tree.Refine, tree.Weave),
    *(tree.Cache, tree.Lease, tree.Context, tree.Know, tree.Believe, tree.Speculate, tree.Doubt),
)


class SteeringNodes(StepNodes, AgentNodes, HandlerNodes):
    """The `on_kind` handlers of these constructs."""

    def steering_label(self, node: tree.Statement) -> str | None:
        """What a diagnostic calls one of them, where it has a name."""
        match node:
            case tree.RunFlow():
                return f"run '{node.flow}'"
            case tree.CallAgent():
                return f"agent '{node.agent}'"
            case tree.Forge():
                return f"forge '{node.name}'"
            case tree.ApplyMandate():
                return f"mandate '{node.mandate}'"
            case tree.Perform() | tree.Forward():
                return f"{node.construct.keyword} '{node.operation}'"
        return None

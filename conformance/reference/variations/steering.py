"""Other choices where the pages on sub-flows, streams, agents and the cognitive statements leave them open."""

from collections.abc import Iterator

from conformance.language import tree
from conformance.reference.checker import Checker
from conformance.reference.checker.base import Messages
from conformance.reference.context import Frame
from conformance.reference.interpreter import Interpreter
from conformance.reference.ports import Failure
from conformance.reference.steering.agents import Loop, Stuck
from conformance.reference.variations.declaration import variation


@variation("probe-asks-weave-joins")
class ProbeAsksWeaveJoins(Interpreter):
    """`probe` asks the model and outlives its failure, while `weave` and `refine` do without it."""

    def on_probe(self, node: tree.Probe, frame: Frame) -> str:
        try:
            self.consult("Probe", f"Observe this.\n{self.value_of(node.target, frame)}", frame)
        except Failure:
            return ""
        return super().on_probe(node, frame)

    def woven(self, sources: list[str], frame: Frame) -> str:
        return "\n".join(f"- {source}" for source in sources)

    def refined(self, draft: str, frame: Frame) -> str:
        return draft.strip()


@variation("patient-agents")
class PatientAgents(Interpreter):
    """An agent tells the model of a failed tool call and goes on, and a hand-off is blame and no abort."""

    def observation(self, loop: Loop, name: str) -> str:
        try:
            return super().observation(loop, name)
        except Failure as failure:
            return f"{name} failed: {failure}"

    def when_stuck(self, loop: Loop, stuck: Stuck) -> str:
        if loop.agent.on_stuck != "escalate":
            return super().when_stuck(loop, stuck)
        loop.frame.breaches.append(loop.agent.name)
        return "handed to a reviewer"


@variation("chunks-as-lines")
class ChunksAsLines(Interpreter):
    """Each chunk of a streaming tool is a line of the step's value."""

    def chunks(self, node: tree.Step, tool: tree.Tool, frame: Frame) -> Iterator[str]:
        return (f"{chunk}\n" for chunk in super().chunks(node, tool, frame))


@variation("recursive-agents-refused")
class RecursiveAgentsRefused(Checker):
    """An agent that calls itself does not compile."""

    def rule_agent_bounded(self, node: tree.Agent) -> Messages:
        yield from super().rule_agent_bounded(node)
        if any(isinstance(call, tree.CallAgent) and call.agent == node.name for call in tree.walk(node.steps)):
            yield f"agent '{node.name}' calls itself"

"""Shields. The reference has no scanner, so a shield that asks for a scan lets nothing through."""

from conformance.language import tree
from conformance.reference.context import Frame
from conformance.reference.executor import Executor
from conformance.reference.ports import Failure


class ShieldNodes(Executor):
    def screen(self, name: str | None) -> None:
        shield = self.context.program.find(tree.Shield, name)
        if shield and shield.scan:
            raise Failure(f"shield '{name}' has no scanner for {', '.join(shield.scan)}")

    def on_applyshield(self, node: tree.ApplyShield, frame: Frame) -> str:
        self.screen(node.shield)
        return self.assign(node.output, self.value_of(node.target, frame), frame)

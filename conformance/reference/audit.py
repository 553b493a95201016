"""What a finished run reports. Every mode sends these same values, each in its own framing."""

import hashlib
import json
from typing import Any

from conformance.language import tree
from conformance.reference.context import Context, Outcome
from conformance.reference.ports import Json
from conformance.reference.values import dump, load

CEILINGS = {"doubt": 0.5, "speculate": 0.8, "believe": 0.95, "know": 0.99}


class Audit:
    def __init__(self, context: Context, outcome: Outcome) -> None:
        self.context = context
        self.outcome = outcome

    def report(self) -> Json:
        report = {
            "result": self.result(),
            "provenance_chain": self.lineage(),
            "blame_attribution": self.blame(),
        }
        if envelopes := self.envelopes():
            report["epistemic_envelopes"] = envelopes
        if (error := self.error()) is not None:
            report["error"] = error
        return report

    def envelope(self) -> Json:
        """The buffered reply."""
        sealed = json.dumps([self.lineage(), self.steps()], separators=(",", ":"))
        return {
            **self.report(),
            "certainty": self.certainty(),
            "step_audit": self.steps(),
            "audit_chain_hash": hashlib.sha256(sealed.encode()).hexdigest(),
        }

    def error(self) -> str | None:
        return self.outcome.error

    def result(self) -> Any:
        return None if self.outcome.result is None else self.reread(self.outcome.result)

    def reread(self, text: str) -> Any:
        """Text that is JSON travels as JSON, but only when a client can get the same text back."""
        try:
            value = load(text)
        except ValueError:
            return text
        return value if isinstance(value, dict | list | int | float) and dump(value) == text else text

    def steps(self) -> Json:
        entries = self.outcome.entries
        return {
            "step_names": [entry.name for entry in entries],
            "step_results": [self.reread(entry.result) for entry in entries],
            "anchor_checks": len(self.context.program.all(tree.Anchor)),
            "anchor_breaches": len(self.outcome.breaches),
            "errors": int(self.error() is not None),
            "steps_executed": len(entries),
        }

    def lineage(self) -> list[str]:
        declared = filter(None, map(self.declared_event, self.context.flow.body))
        executed = (f"step:{entry.name}" for entry in self.outcome.entries)
        return [f"flow:{self.context.flow.name}", *declared, *executed, f"backend:{self.context.backend}"]

    def declared_event(self, node: tree.Statement) -> str | None:
        match node:
            case tree.Use():
                return f"tool:{node.tool}"
            case tree.Persist() | tree.Retrieve() | tree.Mutate() | tree.Purge():
                return f"{type(node).__name__.lower()}:{node.store}"
            case tree.Remember() | tree.Recall():
                return f"memory:{type(node).__name__.lower()}@{node.memory or ''}"
        return None

    def blame(self) -> Json | None:
        if not self.outcome.breaches:
            return None
        step = self.outcome.breaches[0]
        message = f"step '{step}' still broke an anchor after its retries, and the flow went on"
        return {"kind": "anchor_breach", "party": "server", "location": f"step:{step}", "message": message}

    def envelopes(self) -> list[Json]:
        return [envelope for node in self.context.flow.body for envelope in self.node_envelopes(node)]

    def node_envelopes(self, node: tree.Statement) -> list[Json]:
        if isinstance(node, tree.Navigate):
            scope = f"navigate:{node.output or 'Navigate'}"
            return [{"base": "believe", "scope": scope, "confidence": CEILINGS["believe"]}]
        if not isinstance(node, tree.Use) or not (tool := self.context.program.find(tree.Tool, node.tool)):
            return []
        envelopes = []
        for level, ceiling in CEILINGS.items():
            if f"epistemic:{level}" in tool.effects:
                envelope = {"base": level, "scope": f"tool:{tool.name}", "confidence": ceiling}
                if tool.output_type:
                    envelope["output_type"] = str(tool.output_type)
                envelopes.append(envelope)
        return envelopes

    def certainty(self) -> float:
        clean = self.error() is None and not self.outcome.breaches
        return min([1.0 if clean else 0.99, *(envelope["confidence"] for envelope in self.envelopes())])

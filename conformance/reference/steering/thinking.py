"""The cognitive statements that work on earlier values: probe, reason, validate, refine, weave and forge."""

import zlib

from conformance.language import tree
from conformance.reference.context import Entry, Frame
from conformance.reference.executor import Executor
from conformance.reference.ports import Failure
from conformance.reference.values import dump, number, structure


def name_of(atom: tree.Atom | None) -> str | None:
    """The name under which a value is bound, if it has one."""
    if isinstance(atom, tree.Reference) and atom.fields in ((), ("output",)):
        return atom.name
    return None


def distance(one: str, other: str) -> float:
    """The normalised compression distance: near 0 for texts that are alike, near 1 for those that share nothing."""
    sizes = [len(zlib.compress(text.encode("utf-8", "replace"))) for text in (one, other, one + other)]
    smaller, larger = sorted(sizes[:2])
    return (sizes[2] - smaller) / larger


class ThinkingNodes(Executor):
    def on_probe(self, node: tree.Probe, frame: Frame) -> str:
        frame.entries.append(Entry("Probe", self.value_of(node.target, frame)))
        return ""

    def on_reason(self, node: tree.Reason, frame: Frame) -> str:
        lines = [f"Reason by {node.topic or 'steps'}.", self.value_of(node.given, frame)]
        lines.append(self.evaluator.interpolate(node.ask or "", frame.scope))
        return self.assign("Reason", self.consult("Reason", "\n".join(filter(None, lines)), frame), frame)

    def on_refine(self, node: tree.Refine, frame: Frame) -> str:
        return self.assign(name_of(node.target), self.refined(self.value_of(node.target, frame), frame), frame)

    def refined(self, draft: str, frame: Frame) -> str:
        return self.consult("Refine", f"Improve this.\n{draft}", frame)

    def on_weave(self, node: tree.Weave, frame: Frame) -> str:
        sources = [self.value_of(source, frame) for source in node.sources]
        return self.assign(node.target, self.woven(sources, frame), frame)

    def woven(self, sources: list[str], frame: Frame) -> str:
        return self.consult("Weave", "\n".join(["Make one text of these.", *sources]), frame)

    def on_validate(self, node: tree.Validate, frame: Frame) -> str:
        value = self.value_of(node.target, frame)
        if node.schema is not None:
            self.score(node, value, frame)
        elif declared := self.type_of(name_of(node.target)):
            self.check_range(value, declared)
        return ""

    def type_of(self, name: str | None) -> tree.Record | None:
        flow = self.context.flow
        types = {parameter.name: parameter.type for parameter in flow.parameters}
        for node in tree.walk(flow.body):
            if isinstance(node, tree.Step) and node.output:
                types[node.name] = node.output
        return self.context.program.find(tree.Record, types[name].name) if name in types else None

    def check_range(self, value: str, declared: tree.Record) -> None:
        if declared.range is None:
            return
        lowest, highest = (bound.text for bound in declared.range)
        found = number(value.strip())
        if found is None or not float(lowest) <= found <= float(highest):
            raise Failure(f"{dump(value)} is no {declared.name}, which is from {lowest} to {highest}")

    def score(self, node: tree.Validate, value: str, frame: Frame) -> None:
        """`against:` does not halt. It binds the share of the type's fields that the value has."""
        fields = [field.name for field in self.declared(tree.Record, node.schema).fields]
        for _ in range(node.retry.attempts if node.retry else 0):
            if node.retry and _share_present(fields, value) < float(node.retry.floor.text):
                value = self.refined(value, frame)
        if name := name_of(node.target):
            share = _share_present(fields, value)
            self.assign(name, value, frame)
            self.assign(f"{name}_confidence", dump(share), frame)

    def on_forge(self, node: tree.Forge, frame: Frame) -> str:
        seed = self.evaluator.interpolate(node.seed, frame.scope)
        idea = baseline = self.consult(node.name, f"Give the obvious reading of this.\n{seed}", frame)
        for _ in range(node.depth or 1):
            idea = self.consult(node.name, f"Go far beyond this.\n{idea}", frame)
        branches = [self.consult(node.name, f"Work this out.\n{idea}", frame) for _ in range(node.branches or 1)]
        best = self.best_branch(baseline, [branch for branch in branches if branch])
        self.check_novelty(node, baseline, best)
        return self.assign(node.name, best, frame)

    def best_branch(self, baseline: str, branches: list[str]) -> str:
        return max(branches, key=lambda branch: distance(baseline, branch), default="")

    def check_novelty(self, node: tree.Forge, baseline: str, best: str) -> None:
        floor = float(node.novelty.text) if node.novelty else 0.5
        if not best or distance(baseline, best) < floor:
            raise Failure(f"forge.novelty_floor_breached: no branch is {floor} away from the obvious reading")


def _share_present(fields: list[str], text: str) -> float:
    record = structure(text)
    if not isinstance(record, dict):
        return 0.0
    return sum(name in record for name in fields) / len(fields) if fields else 1.0

"""Rules for effects and their handlers."""

from collections.abc import Iterator

from conformance.language import tree
from conformance.reference.checker.base import Messages
from conformance.reference.checker.calls import CallRules
from conformance.reference.steering.handlers import clause_for

Raising = tree.Perform | tree.Forward


class EffectRules(CallRules):
    def operations(self, name: str, effect: str | None) -> list[tuple[str, tree.Operation]]:
        """Those that the name may mean, each with the name of its effect."""
        found = []
        for declared in self.program.all(tree.EffectSignature):
            if effect in (None, declared.name):
                found += [(declared.name, operation) for operation in declared.operations if operation.name == name]
        return found

    def rule_perform_operation(self, node: Raising) -> Messages:
        match self.operations(node.operation, node.effect):
            case []:
                yield f"Undefined operation '{node.operation}'"
            case [(_, operation)] if len(operation.parameters) != len(node.arguments):
                yield f"'{node.operation}' takes {len(operation.parameters)} argument(s), not {len(node.arguments)}"
            case [(first, _), (second, _), *_]:
                yield f"axon-T964 '{node.operation}' is ambiguous: both {first} and {second} declare it"

    def rule_perform_literals(self, node: tree.Perform) -> Messages:
        for _, operation in self.operations(node.operation, node.effect)[:1]:
            for argument, parameter in zip(node.arguments, operation.parameters, strict=False):
                if got := self.misfit(argument, parameter.type):
                    yield f"Type mismatch for '{parameter.name}' of '{node.operation}': {got} is no {parameter.type}"

    def rule_forward_operation(self, node: tree.Forward) -> Messages:
        return self.rule_perform_operation(node)

    def rule_handle_never(self, node: tree.Handle) -> Messages:
        for clause in node.handlers:
            if not isinstance(clause, tree.Handler) or not _resumes(clause.body):
                continue
            for effect, operation in self.operations(clause.operation, None):
                if effect in node.effects and operation.returns == tree.Type("Never"):
                    yield f"'{operation.name}' is declared `Never`, so its clause may not resume"

    def rule_flow_jumps(self, node: tree.Flow) -> Messages:
        for jump in _outside_clauses(node.body):
            if jump.construct.jump is tree.Jump.HANDLER:
                yield f"`{jump.construct.keyword}` stands outside a handler's clause, in flow '{node.name}'"

    def rule_flow_handled(self, node: tree.Flow) -> Messages:
        is_run = any(run.flow == node.name for run in self.program.all(tree.Run))
        is_served = any(endpoint.execute == node.name for endpoint in self.program.all(tree.Endpoint))
        if is_run or is_served:
            for operation in dict.fromkeys(each.operation for each in self.unhandled(node.body, {node.name: []})):
                yield f"axon-T966 nothing handles '{operation}', which flow '{node.name}' may perform"

    def unhandled(self, block: tree.Block, known: dict[str, list[Raising]]) -> Iterator[Raising]:
        """What a block may raise beyond itself. `known` has that for each flow and agent that was met so far."""
        for node in block:
            if isinstance(node, Raising):
                yield node
            elif isinstance(node, tree.Handle):
                yield from self.unhandled(node.handlers, known)
                yield from (each for each in self.unhandled(node.body, known) if not clause_for(node, each))
            else:
                for inner in tree.blocks(node):
                    yield from self.unhandled(inner, known)
                yield from self.raised_by_callee(node, known)

    def raised_by_callee(self, node: tree.Statement, known: dict[str, list[Raising]]) -> list[Raising]:
        match node:
            case tree.RunFlow(flow=name) | tree.Step(apply=str(name)) | tree.CallAgent(agent=name):
                if name not in known:
                    # Entered before the search, so that a callee that calls itself ends it.
                    known[name] = []
                    raised: list[Raising] = []
                    for declared in self.program.named(name):
                        for block in tree.blocks(declared):
                            raised += self.unhandled(block, known)
                    known[name] = list(dict.fromkeys(raised))
                return known[name]
        return []


def _outside_clauses(block: tree.Block) -> Iterator[tree.Statement]:
    for node in block:
        if not isinstance(node, tree.Handler):
            yield node
            for inner in tree.blocks(node):
                yield from _outside_clauses(inner)


def _resumes(body: tree.Block) -> bool:
    return any(isinstance(node, tree.Resume) for node in _outside_clauses(body))

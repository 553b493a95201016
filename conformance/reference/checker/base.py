"""Applying the rules to every node."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from conformance.language import scope, tree

Messages = Iterator[str]


@dataclass(frozen=True)
class Diagnostic:
    line: int
    message: str

    @property
    def warning(self) -> bool:
        return self.message.startswith("warning[")


class Rules:
    """`rule_use_missing` is applied to each `Use`; `rule_declaration_*` and `rule_statement_*` to all."""

    flow: tree.Flow
    """The flow whose statements are being checked."""

    def __init__(self, program: tree.Program) -> None:
        self.program = program
        self._rules = [name for name in dir(self) if name.startswith("rule_")]

    def check(self) -> list[Diagnostic]:
        found = []
        for declaration in self.program.declarations:
            found += self.apply(declaration, "declaration")
            if isinstance(declaration, tree.Flow):
                self.flow = declaration
                for statement in self.statements(declaration.body):
                    found += self.apply(statement, "statement")
        return found

    def statements(self, block: tree.Block) -> Iterable[tree.Statement]:
        return tree.walk(block)

    def apply(self, node: tree.Node, family: str) -> list[Diagnostic]:
        prefixes = (f"rule_{family}_", f"rule_{type(node).__name__.lower()}_")
        rules = (getattr(self, name) for name in self._rules if name.startswith(prefixes))
        return [Diagnostic(node.line, message) for rule in rules for message in rule(node)]

    def parameter_type(self, name: str) -> tree.Type | None:
        """The type of a flow parameter that nothing in the flow binds again."""
        for node in tree.walk(self.flow.body):
            if name == scope.name_bound(node) or name in scope.local_names(node):
                return None
        return next((parameter.type for parameter in self.flow.parameters if parameter.name == name), None)


def repeated(names: Iterable[str]) -> Iterator[str]:
    seen = set()
    for name in names:
        if name in seen:
            yield name
        seen.add(name)

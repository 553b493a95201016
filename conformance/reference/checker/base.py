"""Applying the rules to every node."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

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

    def check(self) -> list[Diagnostic]:
        found = []
        for declaration in self.program.all(tree.Declaration):
            found += self.apply(declaration, "declaration")
            for block in tree.blocks(declaration):
                self._enter(_as_flow(declaration, block))
                for statement in self.statements(block):
                    found += self.apply(statement, "statement")
        return found

    def _enter(self, flow: tree.Flow) -> None:
        """Its names are gathered once. To search for each would make a long flow slow."""
        self.flow = flow
        self._bound: set[str | None] = set()
        self.steps: defaultdict[str, list[tree.Step]] = defaultdict(list)
        for node in tree.walk(flow.body):
            self._bound.update((scope.name_bound(node), *scope.local_names(node)))
            if isinstance(node, tree.Step):
                self.steps[node.name].append(node)

    def statements(self, block: tree.Block) -> Iterable[tree.Statement]:
        return tree.walk(block)

    def apply(self, node: tree.Node, family: str) -> list[Diagnostic]:
        checker: type = type(self)
        kind: type = type(node)
        rules = (getattr(self, name) for name in _rule_names(checker, kind, family))
        return [Diagnostic(node.line, message) for rule in rules for message in rule(node)]

    def undefined(self, kind: type[tree.Declaration], name: str | None) -> Messages:
        if name is not None and not self.program.find(kind, name):
            yield f"Undefined {kind.__name__.lower()} '{name}'"

    def parameter_type(self, name: str) -> tree.Type | None:
        """The type of a flow parameter that nothing in the flow binds again."""
        if name in self._bound:
            return None
        return next((parameter.type for parameter in self.flow.parameters if parameter.name == name), None)


@cache
def _rule_names(checker: type, node: type, family: str) -> list[str]:
    # `use_tool` is a `use`, and an arm is a step.
    kinds = [kind.__name__.lower() for kind in node.__mro__ if "CONSTRUCT" in vars(kind)]
    prefixes = tuple(f"rule_{kind}_" for kind in (family, *kinds))
    return [name for name in dir(checker) if name.startswith(prefixes)]


def _as_flow(declaration: tree.Declaration, block: tree.Block) -> tree.Flow:
    """The statements of an agent or a daemon are checked as those of a flow of its name."""
    return declaration if isinstance(declaration, tree.Flow) else tree.Flow(tree.declared_name(declaration), body=block)


def repeated(names: Iterable[str]) -> Iterator[str]:
    seen = set()
    for name in names:
        if name in seen:
            yield name
        seen.add(name)

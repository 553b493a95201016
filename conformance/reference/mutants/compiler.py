"""Faults of the checker. Only a wrong refusal shows on a well-formed program."""

from collections.abc import Iterable, Iterator

from conformance.language import tree
from conformance.reference.checker import Checker
from conformance.reference.checker.base import Messages
from conformance.reference.mutants.declaration import mutant

UNCHECKED = ("compile.arguments", "compile.names", "compile.references", "compile.w004")


@mutant("par-unchecked", *UNCHECKED, fragment=False)
class ParUnchecked(Checker):
    """The checker does not descend into `par`."""

    def statements(self, block: tree.Block) -> Iterator[tree.Statement]:
        for statement in block:
            yield statement
            for inner in () if isinstance(statement, tree.Par) else tree.blocks(statement):
                yield from self.statements(inner)


@mutant("else-unchecked", *UNCHECKED, fragment=False)
class ElseUnchecked(Checker):
    """The checker does not descend into `else`."""

    def statements(self, block: tree.Block) -> Iterable[tree.Statement]:
        for statement in block:
            yield statement
            for inner in tree.blocks(statement)[:1]:
                yield from self.statements(inner)


@mutant("duplicate-argument-accepted", "compile.arguments", fragment=False)
class DuplicateArgumentAccepted(Checker):
    """An argument may be given twice."""

    def rule_use_duplicate(self, node: tree.Use) -> Messages:
        return iter(())


@mutant("float-accepted-for-int", "compile.arguments", fragment=False)
class FloatAcceptedForInt(Checker):
    """Any number will do for an Int."""

    def misfit(self, value: tree.Atom, declared: tree.Type) -> str | None:
        return None if isinstance(value, tree.Number) and declared.name == "Int" else super().misfit(value, declared)


@mutant("any-name-is-a-tool", "compile.names", fragment=False)
class AnyNameIsATool(Checker):
    """Whatever is declared may be called, be it a store or a persona."""

    def not_a_tool(self, name: str) -> Messages:
        if not any(getattr(declaration, "name", None) == name for declaration in self.program.declarations):
            yield from super().not_a_tool(name)


@mutant("bare-step-untyped", "compile.references", fragment=False)
class BareStepUntyped(Checker):
    """`S.output` is checked against the parameter's type, and a bare `S` is not."""

    def reference_types(self, reference: tree.Reference) -> list[tree.Type]:
        known = reference.fields or self.parameter_type(reference.name)
        return super().reference_types(reference) if known else []


@mutant("int-literal-refused-for-float", "compile.accepts")
class IntLiteralRefusedForFloat(Checker):
    """A whole number is refused where a Float is declared."""

    def misfit(self, value: tree.Atom, declared: tree.Type) -> str | None:
        whole = isinstance(value, tree.Number) and "." not in value.text
        return "Int" if whole and declared.name == "Float" else super().misfit(value, declared)


@mutant("w004-without-schema", "compile.w004", fragment=False)
class W004WithoutSchema(Checker):
    """`apply:` warns even of a tool that has no parameters."""

    def rule_step_w004(self, node: tree.Step) -> Messages:
        yield from super().rule_step_w004(node)
        if node.apply and not self.schema(node.apply):
            yield f"warning[axon-W004]: `apply: {node.apply}` is cognitive."


@mutant("w004-lists-one-parameter", "compile.w004", fragment=False)
class W004ListsOneParameter(Checker):
    """The warning's example call stops after the first parameter."""

    def rule_step_w004(self, node: tree.Step) -> Messages:
        return (message.partition("…")[0] + "…)`" for message in super().rule_step_w004(node))

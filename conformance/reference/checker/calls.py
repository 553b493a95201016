"""Rules for `use` and `apply:`."""

from conformance.language import tree
from conformance.reference.checker.base import Messages, Rules, repeated
from conformance.reference.dispatcher import JSON_TYPES
from conformance.reference.evaluator import PLACEHOLDER
from conformance.reference.values import elements, number


class CallRules(Rules):
    def schema(self, name: str | None) -> dict[str, tree.Type]:
        tool = self.program.find(tree.Tool, name)
        return {parameter.name: parameter.type for parameter in tool.parameters} if tool else {}

    def not_a_tool(self, name: str) -> Messages:
        if self.program.find(tree.Tool, name):
            return
        if self.program.named(name):
            yield f"'{name}' is not a tool, in flow '{self.flow.name}'"
        else:
            yield f"Unknown tool '{name}' in flow '{self.flow.name}'"

    def rule_use_declared(self, node: tree.Use) -> Messages:
        return self.not_a_tool(node.tool)

    def rule_use_unknown(self, node: tree.Use) -> Messages:
        schema = self.schema(node.tool)
        for argument in node.arguments:
            if schema and argument.name not in schema:
                yield f"Tool '{node.tool}' has no parameter '{argument.name}'; it takes {', '.join(schema)}"

    def rule_use_duplicate(self, node: tree.Use) -> Messages:
        for name in repeated(argument.name for argument in node.arguments):
            yield f"Duplicate argument '{name}' in call to tool '{node.tool}'"

    def rule_use_missing(self, node: tree.Use) -> Messages:
        given = {argument.name for argument in node.arguments}
        for name, declared in self.schema(node.tool).items():
            if node.on is None and name not in given and not declared.optional:
                yield f"Missing required argument '{name}' for tool '{node.tool}'"

    def rule_use_literals(self, node: tree.Use) -> Messages:
        schema = self.schema(node.tool)
        for argument in node.arguments:
            if argument.name in schema and (got := self.misfit(argument.value, schema[argument.name])):
                yield self.mismatch(node, argument.name, got)

    def rule_use_references(self, node: tree.Use) -> Messages:
        schema = self.schema(node.tool)
        for argument in node.arguments:
            if argument.name in schema and isinstance(argument.value, tree.Reference):
                types = self.reference_types(argument.value)
                if types and not any(self.accepts(schema[argument.name], got) for got in types):
                    source = f" (from reference '{argument.value}')"
                    yield self.mismatch(node, argument.name, str(types[0])) + source

    def mismatch(self, node: tree.Use, name: str, got: str) -> str:
        wanted = self.schema(node.tool)[name]
        return f"Type mismatch for parameter '{name}' of tool '{node.tool}': expected {wanted}, got {got}"

    def misfit(self, value: tree.Atom, declared: tree.Type) -> str | None:
        """The type of a literal that cannot be sent as `declared`."""
        if declared.name == "Any":
            return None
        wanted = JSON_TYPES.get(declared.name, "string")
        match value:
            case tree.Bool():
                return None if wanted == "boolean" else "Bool"
            case tree.Number():
                got = "Int" if isinstance(number(value.text), int) else "Float"
                return None if wanted in ("number", JSON_TYPES[got]) else got
            case tree.Text():
                return None if self.text_fits(value.value, wanted) else "String"
            case tree.ListOf() if wanted == "array":
                items = (self.misfit(item, declared.argument or tree.Type("Any")) for item in value.items)
                return next((f"List<{got}>" for got in items if got), None)
            case tree.ListOf():
                return "List" if declared.name in JSON_TYPES else None
        return None

    def text_fits(self, text: str, wanted: str) -> bool:
        """Text that interpolates is known only at run time."""
        fits = {
            "integer": isinstance(number(text), int),
            "number": number(text) is not None,
            "boolean": text in ("true", "false"),
            "array": elements(text) is not None,
        }
        return fits.get(wanted, True) or PLACEHOLDER.search(text) is not None

    def reference_types(self, reference: tree.Reference) -> list[tree.Type]:
        """The types that it may have, as steps in two branches can share a name; none if unknown."""
        if reference.fields not in ((), ("output",)):
            return []
        if (declared := self.parameter_type(reference.name)) is not None:
            return [] if reference.fields else [declared]
        if tool := self.program.find(tree.Tool, reference.name):
            return [tool.output_type] if tool.output_type else []
        return [step.output or tree.Type("Any") for step in self.steps[reference.name]]

    def accepts(self, declared: tree.Type, got: tree.Type) -> bool:
        if "Any" in (declared.name, got.name) or (declared.name, got.name) == ("Float", "Int"):
            return True
        if declared.name == got.name and declared.argument and got.argument:
            return self.accepts(declared.argument, got.argument)
        return declared.name == got.name

    def rule_step_applied(self, node: tree.Step) -> Messages:
        if node.apply is not None and not self.program.find(tree.Flow, node.apply):
            yield from self.not_a_tool(node.apply)

    def rule_step_w004(self, node: tree.Step) -> Messages:
        if schema := self.schema(node.apply):
            call = f"use {node.apply}({', '.join(f'{name} = …' for name in schema)})"
            yield (
                f"warning[axon-W004]: `apply: {node.apply}` is cognitive: the model chooses whether to call "
                f"the tool. For a direct, typed call write `{call}` at flow level."
            )

"""Calling a tool: typed arguments, the cache, the lease, the budget, the provider."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from conformance.language import tree
from conformance.reference.caches import cache_of
from conformance.reference.context import Context, Scope
from conformance.reference.evaluator import Evaluator
from conformance.reference.ledger import Exhausted
from conformance.reference.ports import Failure, Json, StreamingTools
from conformance.reference.values import as_text, dump, elements, number, structure

JSON_TYPES = {
    "Int": "integer",
    "Integer": "integer",
    "Float": "number",
    "Number": "number",
    "Bool": "boolean",
    "Boolean": "boolean",
    "String": "string",
    "Text": "string",
    "List": "array",
}
_STRING = tree.Type("String")


class Dispatcher:
    def __init__(self, context: Context, evaluator: Evaluator) -> None:
        self.context = context
        self.evaluator = evaluator

    def tool(self, name: str) -> tree.Tool:
        if (tool := self.context.program.find(tree.Tool, name)) is None:
            raise Failure(f"tool '{name}' is not declared")
        return tool

    def arguments(self, node: tree.Use, tool: tree.Tool, scope: Scope) -> Json:
        if node.on is not None or not (node.arguments or tool.parameters):
            return self.positional(self.evaluator.atom(node.on or tree.Text(""), scope))
        types = {parameter.name: parameter.type for parameter in tool.parameters}
        body = {}
        for argument in node.arguments:
            declared, text = types.get(argument.name, _STRING), self.argument(argument.value, scope)
            if declared.optional and not text and JSON_TYPES.get(declared.name) != "string":
                continue
            try:
                body[argument.name] = self.coerce(text, declared)
            except ValueError:
                raise Failure(f"argument '{argument.name}' must be {declared}, not {dump(text)}") from None
        return body

    def positional(self, text: str) -> Json:
        record = structure(text)
        return record if isinstance(record, dict) else {"input": text}

    def argument(self, value: tree.Atom, scope: Scope) -> str:
        return self.evaluator.atom(value, scope)

    def coerce(self, text: str, declared: tree.Type) -> Any:
        """Text as the declared JSON type, or `ValueError`. Records travel as JSON text."""
        match JSON_TYPES.get(declared.name, "string"), number(text):
            case "string", _:
                return text
            case "integer", int(value):
                return value
            case "number", int(value) | float(value):
                return float(value)
            case "boolean", _ if text in ("true", "false"):
                return text == "true"
            case "array", _:
                return self.coerce_list(text, declared.argument or tree.Type("Any"))
        raise ValueError(text)

    def coerce_list(self, text: str, item: tree.Type) -> list[Any]:
        items = elements(text)
        if items is None:
            items = [text] if text else []
        return [self.coerce(as_text(each), item) for each in items] if item.name in JSON_TYPES else items

    def schema(self, tool: tree.Tool) -> Json:
        return {
            "type": "object",
            "properties": {parameter.name: self.type_schema(parameter.type) for parameter in tool.parameters},
            "required": [parameter.name for parameter in tool.parameters if not parameter.type.optional],
        }

    def type_schema(self, declared: tree.Type) -> Json:
        if declared.name == "List" and declared.argument:
            return {"type": "array", "items": self.type_schema(declared.argument)}
        return {"type": JSON_TYPES[declared.name]} if declared.name in JSON_TYPES else {}

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        """A call that a budget sheds has an empty answer."""
        try:
            if cache := self.cache(tool):
                return self.cached(cache, tool, arguments)
            return self.send(tool, arguments)
        except Exhausted as refusal:
            self.shed(refusal)
            return ""

    def chunks(self, tool: tree.Tool, arguments: Json) -> Iterator[str]:
        tools = self.context.ports.tools
        if tool.provider == "stub" or not isinstance(tools, StreamingTools):
            yield self.call(tool, arguments)
            return
        try:
            self.admit(tool)
        except Exhausted as refusal:
            self.shed(refusal)
            return
        yield from tools.chunks(tool, arguments)

    def shed(self, refusal: Exhausted) -> None:
        """There is no later time to which `defer` could put a request off, so it aborts as `block` does."""
        if refusal.policy != "shed":
            raise refusal

    def cache(self, tool: tree.Tool) -> tree.Cache | None:
        return cache_of(self.context.program, tool)

    def cached(self, cache: tree.Cache, tool: tree.Tool, arguments: Json) -> str:
        key = self.cache_key(cache, tool, arguments)
        return self.context.ledger.caches.answer(cache, key, partial(self.send, tool, arguments))

    def cache_key(self, cache: tree.Cache, tool: tree.Tool, arguments: Json) -> str:
        names = cache.key or sorted(arguments)
        return dump([tool.name, {name: arguments.get(name) for name in names}])

    def invalidate(self, channel: str) -> None:
        for cache in self.context.program.all(tree.Cache):
            if channel in cache.invalidate_on:
                self.context.ledger.caches.flush(cache)

    def send(self, tool: tree.Tool, arguments: Json) -> str:
        self.admit(tool)
        if tool.provider == "stub":
            return f"[stub] {tool.name}({dump(arguments)})"
        return self.context.ports.tools.call(tool, arguments)

    def admit(self, tool: tree.Tool) -> None:
        """Every path to a tool's server leads through here."""
        if tool.provider not in ("http", "mcp", "stub"):
            reason = f"provider '{tool.provider}' is not supported" if tool.provider else "it has no provider"
            raise Failure(f"tool '{tool.name}' cannot be dispatched: {reason}")
        self.context.ledger.check_leases(self.context.program, tool.resource)
        self.spend(tool)

    def spend(self, tool: tree.Tool) -> None:
        self.context.ledger.spend(self.context.program, tool.name)

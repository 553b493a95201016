"""Faults that make `use` less than a direct, typed call."""

from typing import Any

from conformance.language import tree
from conformance.reference.clients import HttpTools
from conformance.reference.context import Frame, Scope
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import DIVERGENCE, LOST_ABORT, mutant
from conformance.reference.mutants.fallback import completion
from conformance.reference.mutants.structural import ASKS_MODEL
from conformance.reference.ports import Json
from conformance.reference.values import as_text, dump, number, structure


@mutant("par-use-confirmed-by-model", "use.direct", *ASKS_MODEL, alters="par>use")
class UseConfirmedByModel(Interpreter):
    """Inside `par`, the model is consulted before each `use`."""

    def on_use(self, node: tree.Use, frame: Frame) -> str:
        if frame.branch:
            completion(self.context, f"May I call {node.tool}?")
        return super().on_use(node, frame)


@mutant(
    "equal-calls-memoised",
    "use.direct",
    "navigate.deterministic",
    "navigate.scoped",
    "navigate.grounded",
    *LOST_ABORT,
    alters="use",
)
class EqualCallsMemoised(HttpTools):
    """A call that repeats the one before it is answered from memory."""

    last: tuple[str, Json, str] | None = None

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        last = self.last
        if last is None or last[:2] != (tool.name, arguments):
            last = self.last = tool.name, arguments, super().call(tool, arguments)
        return last[2]


@mutant("sse-empty-answer-retried", "use.direct", *DIVERGENCE, alters="use", only="sse")
class EmptyAnswerRetried(Dispatcher):
    """On a stream, a tool that answers with nothing is called again."""

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        answer = super().call(tool, arguments)
        return super().call(tool, arguments) if not answer and self.context.mode == "sse" else answer


@mutant("bool-sent-as-text", "use.typed", "use.anywhere", alters="use")
class BoolSentAsText(Dispatcher):
    """A Bool argument arrives as the string "true" or "false"."""

    def coerce(self, text: str, declared: tree.Type) -> Any:
        value = super().coerce(text, declared)
        return text if isinstance(value, bool) else value


@mutant("int-through-a-float", "use.typed", alters="use")
class IntThroughAFloat(Dispatcher):
    """An Int passes through a double, and loses its last digits above 2^53."""

    def coerce(self, text: str, declared: tree.Type) -> Any:
        value = super().coerce(text, declared)
        return int(float(value)) if type(value) is int else value


@mutant("type-guessed-from-text", "use.typed", alters="use")
class TypeGuessedFromText(Dispatcher):
    """A String argument that spells a number arrives as one."""

    def coerce(self, text: str, declared: tree.Type) -> Any:
        value = number(text)
        return value if declared.name == "String" and value is not None else super().coerce(text, declared)


@mutant("empty-argument-omitted", "use.typed", alters="use")
class EmptyArgumentOmitted(Dispatcher):
    """An empty string is left out of a body that has other arguments."""

    def arguments(self, node: tree.Use, tool: tree.Tool, scope: Scope) -> Json:
        body = super().arguments(node, tool, scope)
        return {name: value for name, value in body.items() if value != ""} or body


@mutant("list-split-on-commas", "use.lists", alters="use")
class ListSplitOnCommas(Dispatcher):
    """An item that holds a comma arrives as two."""

    def coerce_list(self, text: str, item: tree.Type) -> list[Any]:
        items = super().coerce_list(text, item)
        return [part for each in items for part in (each.split(",") if isinstance(each, str) else [each])]


@mutant("list-deduplicated", "use.lists", alters="use")
class ListDeduplicated(Dispatcher):
    """A list loses its repeated items."""

    def coerce_list(self, text: str, item: tree.Type) -> list[Any]:
        return list({dump(each): each for each in super().coerce_list(text, item)}.values())


@mutant("output-reference-is-latest", "use.references", alters="use:output")
class OutputReferenceIsLatest(Dispatcher):
    """As an argument, `S.output` is the output of whichever step ran last."""

    def argument(self, value: tree.Atom, scope: Scope) -> str:
        steps = [name for name in scope if name in self.evaluator.steps]
        if isinstance(value, tree.Reference) and value.name in steps and value.fields == ("output",):
            return scope[steps[-1]]
        return super().argument(value, scope)


@mutant("reference-interpolated-again", "use.references", alters="use")
class ReferenceInterpolatedAgain(Dispatcher):
    """A `${name}` inside a referenced value is filled in as if the program had written it."""

    def argument(self, value: tree.Atom, scope: Scope) -> str:
        text = super().argument(value, scope)
        return self.evaluator.interpolate(text, scope) if isinstance(value, tree.Reference) else text


@mutant("first-result-sticks", "use.result", alters="use")
class FirstResultSticks(Interpreter):
    """`<Tool>_result` keeps the tool's first answer."""

    def assign(self, name: str | None, value: str, frame: Frame) -> str:
        if name and name.endswith("_result") and name in frame.scope:
            return value
        return super().assign(name, value, frame)


@mutant("result-tidied", "use.result", alters="use")
class ResultTidied(HttpTools):
    """An answer that is a JSON object with a `result` is unwrapped, and any other is trimmed."""

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        answer = super().call(tool, arguments)
        record = structure(answer)
        return as_text(record["result"]) if isinstance(record, dict) and "result" in record else answer.strip()


@mutant("mcp-arguments-as-params", "use.mcp", alters="use:mcp")
class McpArgumentsAsParams(HttpTools):
    """An MCP call has the arguments themselves as its params."""

    def mcp_request(self, tool: tree.Tool, arguments: Json) -> Json:
        return {**super().mcp_request(tool, arguments), "params": arguments}


@mutant("undispatched-placeholder", "use.undispatched", alters="use:undispatched", fragment=False)
class UndispatchedPlaceholder(Dispatcher):
    """A tool with no usable provider gives a made-up result."""

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        return super().call(tool, arguments) if tool.provider in ("http", "mcp", "stub") else f"[{tool.name} done]"

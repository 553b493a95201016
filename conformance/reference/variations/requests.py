"""Other ways to speak to tools and to the model."""

import http.client
from collections.abc import Iterator, Sequence
from typing import Any

from conformance.language import tree
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.cognition import Cognition
from conformance.reference.context import Frame, Scope
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.ports import Failure, Json, ToolRequest
from conformance.reference.variations.declaration import variation


@variation("other-argument-spelling")
class OtherArgumentSpelling(Dispatcher):
    """A tool's arguments come in reverse order, with 5 for 5.0 and null for an omitted optional."""

    def arguments(self, node: tree.Use, tool: tree.Tool, scope: Scope) -> Json:
        omitted = {parameter.name: None for parameter in tool.parameters if parameter.type.optional}
        return dict(reversed((omitted | super().arguments(node, tool, scope)).items()))

    def coerce(self, text: str, declared: tree.Type) -> Any:
        value = super().coerce(text, declared)
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


@variation("mcp-handshake")
class McpHandshake(HttpTools):
    """An MCP call follows `initialize` and `tools/list`, and carries a `_meta` and a text id."""

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        if tool.provider == "mcp":
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "v", "version": "1"}}
            self.send(tool, {"jsonrpc": "2.0", "id": "a", "method": "initialize", "params": hello})
            self.send(tool, {"jsonrpc": "2.0", "method": "notifications/initialized"})
            self.send(tool, {"jsonrpc": "2.0", "id": "b", "method": "tools/list"})
        return super().call(tool, arguments)

    def mcp_request(self, tool: tree.Tool, arguments: Json) -> Json:
        request = super().mcp_request(tool, arguments)
        return {**request, "id": "c", "params": {**request["params"], "_meta": {"progressToken": 1}}}


@variation("plain-model-requests")
class PlainModelRequests(HttpModel):
    """The model is asked for a whole answer and not for a stream, with each message as a list of parts."""

    def body(self, messages: Sequence[Json], tools: Sequence[Json]) -> Json:
        parts = [{**message, "content": [{"type": "text", "text": message["content"]}]} for message in messages]
        return {**super().body(parts, tools), "stream": False}

    def read(self, response: http.client.HTTPResponse) -> Iterator[str | ToolRequest]:
        data = response.read().decode()
        try:
            message = self.choices(data)[0]["message"]
        except ValueError:
            raise Failure(f"the model sent a garbled reply: {data}") from None
        yield message["content"]
        for call in message.get("tool_calls", ()):
            yield ToolRequest(call["id"], call["function"]["name"], call["function"]["arguments"])


@variation("wrapped-prompts")
class WrappedPrompts(Cognition):
    """The system prompt has a frame that names the transport, and each `ask` a heading."""

    def system_prompt(self, step: tree.Step, frame: Frame) -> str:
        return f"<instructions transport={self.context.mode}>\n{super().system_prompt(step, frame)}\n</instructions>"

    def prompt(self, step: tree.Step, frame: Frame) -> str:
        return f"## Task\n{super().prompt(step, frame)}\n"

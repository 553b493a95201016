"""Other ways to speak to tools and to the model."""

import http.client
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from conformance.language import tree
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.context import Scope
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.ports import Failure, Json, ToolRequest
from conformance.reference.values import dump, load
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
    """An MCP call follows `initialize`, a GET for the server's stream and `tools/list`, and has a `_meta`."""

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        if tool.provider == "mcp":
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "v", "version": "1"}}
            self.send(tool, {"jsonrpc": "2.0", "id": "a", "method": "initialize", "params": hello})
            self.send(tool, {"jsonrpc": "2.0", "method": "notifications/initialized"})
            with suppress(HTTPError):
                urlopen(Request(self.url(tool), headers={"Accept": "text/event-stream"})).close()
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
        data = "".join(self.texts(response))
        try:
            message = self.choices(data)[0]["message"]
        except ValueError:
            raise Failure(f"the model sent a garbled reply: {data}") from None
        yield message["content"]
        for call in message.get("tool_calls", ()):
            yield ToolRequest(call["id"], call["function"]["name"], call["function"]["arguments"])


@variation("model-retries")
class ModelRetries(HttpModel):
    """A model call that fails before its first token is tried twice more."""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        for tries_left in (2, 1, 0):
            has_spoken = False
            try:
                for piece in super().reply(messages, tools):
                    has_spoken = has_spoken or bool(piece)
                    yield piece
                return
            except Failure:
                if has_spoken or not tries_left:
                    raise


@variation("mcp-result-whole")
class McpResultWhole(HttpTools):
    """The result of an MCP call is bound as the JSON object that it is, and not as its text."""

    def mcp_result(self, tool: tree.Tool, text: str) -> str:
        super().mcp_result(tool, text)
        return dump(load(text)["result"])

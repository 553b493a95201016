"""Reported faults in putting together the tool call that the model streams, and in reading an MCP tool's answer."""

import http.client
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import ClassVar

from conformance.language import tree
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.mutants.declaration import mutant
from conformance.reference.mutants.delivery import ANY_DELIVERY
from conformance.reference.ports import Failure, Json, ToolRequest
from conformance.reference.values import structure


@mutant("tool-name-appended", "delivery.rare")
class ToolNameAppended(HttpModel):
    """A tool's name is put together as its arguments are, so a name that is sent again is doubled.

    Reported at github.com/NousResearch/hermes-agent/pull/12230
    """

    def gather(self, call: Json, requests: dict[int, ToolRequest]) -> None:
        so_far, function = requests.get(call.get("index", 0)), call["function"]
        if so_far and function.get("name"):
            call = {**call, "function": {**function, "name": so_far.name + function["name"]}}
        super().gather(call, requests)


@mutant("empty-tool-name-overwrites", "delivery.rare")
class EmptyToolNameOverwrites(HttpModel):
    """An empty name in a later fragment of a tool call replaces the name in the first.

    Reported at github.com/A3S-Lab/Code/issues/139
    """

    def gather(self, call: Json, requests: dict[int, ToolRequest]) -> None:
        super().gather(call, requests)
        if call["function"].get("name") == "":
            place = call.get("index", 0)
            requests[place] = replace(requests[place], name="")


@mutant("call-index-is-a-list-place", "delivery.rare")
class CallIndexIsAListPlace(HttpModel):
    """A tool call's `index` is used as its place in a list, so the first call has to have the index 0.

    Reported at github.com/vercel/ai/issues/18333
    """

    def gather(self, call: Json, requests: dict[int, ToolRequest]) -> None:
        if call.get("index") not in range(len(requests) + 1):
            raise Failure("list index out of range")
        super().gather(call, requests)


@mutant("call-needs-its-finish-reason", "delivery.rare")
class CallNeedsItsFinishReason(HttpModel):
    """A tool call is dropped unless its turn ends with the reason `tool_calls`.

    Reported at github.com/strands-agents/harness-sdk/pull/3206
    """

    ends_with_calls = False

    def choices(self, data: str) -> list[Json]:
        choices = super().choices(data)
        self.ends_with_calls |= any(choice.get("finish_reason") == "tool_calls" for choice in choices)
        return choices

    def read(self, response: http.client.HTTPResponse) -> Iterator[str | ToolRequest]:
        # A reader of its own, since the branches of a `par` share this one.
        reader = type(self)(self.backend, self.environ)
        for piece in HttpModel.read(reader, response):
            if isinstance(piece, str) or reader.ends_with_calls:
                yield piece


@mutant("half-a-tool-call-is-run", "retry.intact", fragment=False)
class HalfAToolCallIsRun(HttpModel):
    """When the stream stops in the middle of a tool call, the tool is called with no arguments.

    Reported at github.com/NousResearch/hermes-agent/pull/80623
    """

    def read(self, response: http.client.HTTPResponse) -> Iterator[str | ToolRequest]:
        begun: dict[int, ToolRequest] = {}
        try:
            yield from self.gathered(response, begun)
        except (Failure, OSError, http.client.HTTPException):
            if not begun:
                raise
        for request in begun.values():
            yield request if structure(request.arguments) else replace(request, arguments="{}")


@mutant("call-fragments-shared-by-runs", "requests.alone", fragment=False)
class CallFragmentsSharedByRuns(HttpModel):
    """All streams put their tool calls together in one buffer, which each empties as it starts.

    Reported at github.com/oracle/langchain-oracle/pull/256
    """

    buffer: ClassVar[dict[int, ToolRequest]] = {}

    def read(self, response: http.client.HTTPResponse) -> Iterator[str | ToolRequest]:
        self.buffer.clear()
        yield from self.gathered(response, self.buffer)
        yield from list(self.buffer.values())


@mutant("mcp-first-block-only", "use.mcp_blocks", fragment=False)
class McpFirstBlockOnly(HttpTools):
    """Of the blocks of an MCP result, only the first is read.

    Reported at github.com/camel-ai/camel/pull/4265
    """

    def mcp_text(self, blocks: list[Json]) -> str:
        return super().mcp_text(blocks[:1])


@mutant("mcp-content-type-compared-whole", *ANY_DELIVERY)
class McpContentTypeComparedWhole(HttpTools):
    """An MCP server's answer is not known for a stream if its content type has a parameter.

    Reported at github.com/ThinkInAIXYZ/go-mcp/pull/201
    """

    def is_stream(self, response: http.client.HTTPResponse) -> bool:
        return response.headers.get("Content-Type") == "text/event-stream"


@mutant("mcp-replies-crossed", "requests.alone", fragment=False)
class McpRepliesCrossed(HttpTools):
    """Answers are matched to MCP calls by an id that all have, so of two calls at once both get the later one's.

    Reported at github.com/modelcontextprotocol/python-sdk/issues/3060
    """

    awaited: ClassVar[dict[int, Future[str]]] = {}

    def mcp_call(self, tool: tree.Tool, arguments: Json) -> str:
        request_id = self.mcp_request(tool, arguments)["id"]
        own = self.awaited[request_id] = Future()
        try:
            own.set_result(super().mcp_call(tool, arguments))
        except Failure as failure:
            own.set_exception(failure)
        return self.awaited[request_id].result()

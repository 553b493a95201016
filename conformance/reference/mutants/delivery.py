"""Faults in reading a reply that is right, but comes in another shape than the usual one."""

import http.client
from collections.abc import Iterable, Iterator

from conformance.language import tree
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Failure, Json, ToolRequest
from conformance.reference.values import load

ANY_DELIVERY = ("delivery.same", "delivery.rare")


@mutant("model-decoded-piece-by-piece", *ANY_DELIVERY)
class ModelDecodedPieceByPiece(HttpModel):
    """Each read from the model is decoded alone, which spoils a character that two reads share."""

    def texts(self, response: http.client.HTTPResponse) -> Iterator[str]:
        return (piece.decode(errors="replace") for piece in self.unpacked(response))


@mutant("tool-first-read-only", *ANY_DELIVERY, "size.text")
class ToolFirstReadOnly(HttpTools):
    """What the first read from a tool brings is taken for its whole answer."""

    def pieces(self, response: http.client.HTTPResponse) -> Iterator[bytes]:
        yield from list(super().pieces(response))[:1]


@mutant("last-argument-fragment-kept", *ANY_DELIVERY)
class LastArgumentFragmentKept(HttpModel):
    """Each fragment of a tool call's arguments replaces the one before."""

    def gather(self, call: Json, requests: dict[int, ToolRequest]) -> None:
        if so_far := requests.get(call.get("index", 0)):
            requests[call.get("index", 0)] = ToolRequest(so_far.id, so_far.name, "")
        super().gather(call, requests)


@mutant("empty-choices-abort", *ANY_DELIVERY)
class EmptyChoicesAbort(HttpModel):
    """A frame with no choice, such as the one that has the usage, aborts the step."""

    def choices(self, data: str) -> list[Json]:
        choices = super().choices(data)
        if not choices:
            raise Failure("list index out of range")
        return choices


@mutant("text-beside-finish-dropped", *ANY_DELIVERY)
class TextBesideFinishDropped(HttpModel):
    """A frame that has a `finish_reason` is taken to hold no text."""

    def choices(self, data: str) -> list[Json]:
        return [{**choice, "delta": {}} if choice.get("finish_reason") else choice for choice in super().choices(data)]


@mutant("lines-end-with-the-read", *ANY_DELIVERY, "size.text")
class LinesEndWithTheRead(HttpModel):
    """No part of a line is kept from one read to the next."""

    def lines(self, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            yield from super().lines([text])


@mutant("data-needs-a-space", *ANY_DELIVERY)
class DataNeedsASpace(HttpModel):
    """Only a line that starts with `data: ` holds data."""

    def data_of(self, line: str) -> str | None:
        return super().data_of(line) if "data: " in line[:7] else None


@mutant("mcp-first-event-is-the-result", *ANY_DELIVERY)
class McpFirstEventIsTheResult(HttpTools):
    """The first message of an MCP server's stream is taken for the result, even if it is a notification."""

    def is_response(self, message: str) -> bool:
        return True


@mutant("last-data-line-kept", "delivery.rare")
class LastDataLineKept(HttpModel):
    """Of an event with several `data:` lines, only the last is read."""

    def events(self, response: http.client.HTTPResponse) -> Iterator[str]:
        return (data.rpartition("\n")[2] for data in super().events(response))


@mutant("mcp-error-flag-ignored", "failure.tool")
class McpErrorFlagIgnored(HttpTools):
    """An MCP result that says `isError` is bound as any other."""

    def mcp_result(self, tool: tree.Tool, text: str) -> str:
        if '"isError": true' in text:
            return str(load(text)["result"]["content"][0]["text"])
        return super().mcp_result(tool, text)

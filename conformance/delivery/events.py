"""Deliveries that differ in the text of the events: what the SSE standard, JSON and MCP leave to a server."""

import itertools
import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Final

from conformance.delivery.answer import STREAM, Answer, event
from conformance.delivery.declaration import delivery

SSE: Final = "the SSE standard"
MCP: Final = "MCP's Streamable HTTP transport"


def _each_event(answer: Answer, change: Callable[[str], str]) -> Answer:
    return answer.with_each(str, lambda text: [change(text)]) if answer.streams else answer


def _opening_with(answer: Answer, text: str) -> Answer:
    return answer.with_parts([text, *answer.parts]) if answer.streams else answer


def _as_stream(answer: Answer) -> Answer:
    """An MCP server may answer with a stream only if the client says that it takes one."""
    if answer.streams or answer.status != 200 or STREAM not in answer.accepted:
        return answer
    answer = answer.with_each(str, lambda message: ["event: message\n" + event(message)])
    return replace(answer, content_type=STREAM, framing="chunks")


@delivery("events", MCP, "mcp")
def mcp_stream(answer: Answer) -> Answer:
    """The result comes as an event stream, to a client that accepts one."""
    return _as_stream(answer)


@delivery("events", MCP, "mcp")
def mcp_notification(answer: Answer) -> Answer:
    """In such a stream, a log message comes before the result."""
    logged = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "working"}}
    return _opening_with(_as_stream(answer), event(json.dumps(logged)))


@delivery("events", f"{MCP}, since 2025-11-25", "mcp", rare=True)
def mcp_priming(answer: Answer) -> Answer:
    """Such a stream opens with an event that has an id and no data."""
    return _opening_with(_as_stream(answer), "id: 0\n" + event(""))


@delivery("events", "RFC 8259", "model")
def ascii_escapes(answer: Answer) -> Answer:
    """What is not ASCII is escaped in the JSON, as a surrogate pair where it takes one."""

    def escaped(text: str) -> list[str]:
        return [re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)]

    return answer.with_each(str, escaped)


@delivery("events", SSE, "model", "mcp", rare=True)
def multiline_data(answer: Answer) -> Answer:
    """An event's JSON is spread over two `data:` lines."""
    return _each_event(answer, lambda text: re.sub(r"(?m)^data: \{", "data: {\ndata: ", text))


@delivery("events", SSE, "model", "mcp")
def no_space(answer: Answer) -> Answer:
    """There is no space after `data:`."""
    return _each_event(answer, lambda text: re.sub(r"(?m)^data: ", "data:", text))


@delivery("events", SSE, "model", "mcp")
def event_ids(answer: Answer) -> Answer:
    """Each event has an `id:` line before its data."""
    numbers = itertools.count(1)
    return _each_event(answer, lambda text: f"id: {next(numbers)}\n{text}")


def _between_events(answer: Answer, filler: str) -> Answer:
    # Once it has seen an id, OpenAI's SDK takes each blank line for an event, and should not be accused for that.
    if answer.speaker == "model" and "event-ids" in answer.deliveries:
        return answer
    return _each_event(answer, lambda text: filler + text)


@delivery("events", f"{SSE}; OpenRouter, DeepSeek", "model", "mcp")
def comments(answer: Answer) -> Answer:
    """Comments, such as proxies send to keep a connection open, stand between the events."""
    return _between_events(answer, ": still working\n\n")


@delivery("events", SSE, "model", "mcp")
def blank_lines(answer: Answer) -> Answer:
    """More blank lines than one stand between the events."""
    return _between_events(answer, "\n\n")


@delivery("events", SSE, "model", "mcp", rare=True)
def retry_field(answer: Answer) -> Answer:
    """The stream opens with a `retry:` line and a blank one, which is no event."""
    return _opening_with(answer, "retry: 1000\n\n")


@delivery("events", f"{SSE}; Gemini, sse-starlette", "model", "mcp")
def crlf(answer: Answer) -> Answer:
    """Lines end with CR LF."""
    return _each_event(answer, lambda text: text.replace("\n", "\r\n"))


@delivery("events", SSE, "model", "mcp", rare=True)
def cr(answer: Answer) -> Answer:
    """Lines end with CR alone."""
    return _each_event(answer, lambda text: re.sub(r"\r?\n", "\r", text))


@delivery("events", SSE, "model", "mcp", rare=True)
def bom(answer: Answer) -> Answer:
    """The stream opens with a byte order mark."""
    # OpenAI's SDK loses the event after the mark, and should not be accused for text that it holds.
    return answer if "role-with-text" in answer.deliveries else _opening_with(answer, "\ufeff")


@delivery("events", "RFC 9110", "model", "mcp")
def charset(answer: Answer) -> Answer:
    """The content type has a parameter, `; charset=utf-8`."""
    return replace(answer, content_type=f"{answer.content_type}; charset=utf-8")

"""Deliveries that differ in the writes: where the bytes are divided, and how HTTP frames and encodes them."""

import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Final

from conformance.delivery.answer import HOLD, Answer, Part
from conformance.delivery.declaration import delivery

HTTP: Final = "RFC 9112"
TCP: Final = "TCP keeps no boundaries"
EVERY_SPY: Final = ("model", "mcp", "tool")
MOST_DIVISIONS: Final = 400
"""Of one answer. What is left after so many goes as it would have."""

_GZIP: Final = 16 + zlib.MAX_WBITS


def _divided(answer: Answer, places_in: Callable[[bytes], Iterable[int]]) -> Answer:
    """Each write divided at these places. In chunks, since most clients pass a chunk on by itself."""
    # One iterator for all the writes: each place uses up an item, and `zip` stops when none is left.
    allowance = iter(range(MOST_DIVISIONS))

    def divide(data: bytes) -> list[Part]:
        inner = [place for place, _ in zip(places_in(data), allowance, strict=False) if 0 < place < len(data)]
        return [data[start:end] for start, end in pairwise([0, *inner, len(data)])]

    divided = answer.with_each(bytes, divide)
    return answer if divided == answer else replace(divided, framing="chunks", apart=True)


def _starts(pattern: bytes, data: bytes) -> Iterable[int]:
    return (found.start() for found in re.finditer(pattern, data))


@delivery("writes", TCP, "model", "mcp")
def one_write(answer: Answer) -> Answer:
    """All the events come in one write."""
    parts: list[Part] = []
    for is_hold, neighbours in groupby(answer.parts, lambda part: part is HOLD):
        parts.append(HOLD if is_hold else b"".join(part for part in neighbours if isinstance(part, bytes)))
    return answer.with_parts(parts)


@delivery("writes", TCP, *EVERY_SPY)
def split_characters(answer: Answer) -> Answer:
    """The bytes of a character that is not ASCII come in separate writes."""
    return _divided(answer, lambda data: _starts(rb"[\x80-\xbf]", data))


@delivery("writes", TCP, "model", "mcp")
def split_line_ends(answer: Answer) -> Answer:
    """A write ends before each CR and each LF, so also between the two that end an event."""
    return _divided(answer, lambda data: _starts(rb"[\r\n]", data))


@delivery("writes", TCP, *EVERY_SPY)
def halves(answer: Answer) -> Answer:
    """Each event, or else the body, comes in two writes."""
    return _divided(answer, lambda data: [len(data) // 2])


@delivery("writes", TCP, *EVERY_SPY)
def trickle(answer: Answer) -> Answer:
    """The body comes three bytes to a write."""
    return _divided(answer, lambda data: range(3, len(data), 3))


@delivery("writes", "RFC 9110", *EVERY_SPY)
def gzip(answer: Answer) -> Answer:
    """The body is compressed, for a client that asks for that."""
    if not re.search(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", answer.accepted):
        return answer
    compressor = zlib.compressobj(wbits=_GZIP)
    # Flushed after each write, so that no token waits for the next.
    answer = answer.with_each(bytes, lambda data: [compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH)])
    if not answer.cut:
        answer = answer.with_parts([*answer.parts, compressor.flush()])
    return answer.with_header("Content-Encoding", "gzip")


@delivery("writes", HTTP, "mcp", "tool")
def chunked(answer: Answer) -> Answer:
    """A tool's body comes in chunks, with no `Content-Length`."""
    return replace(answer, framing="chunks")


@delivery("writes", HTTP, "model", "mcp")
def content_length(answer: Answer) -> Answer:
    """A stream has a `Content-Length`, as from a proxy that has buffered it."""
    return replace(answer, framing="length")


@delivery("writes", HTTP, *EVERY_SPY)
def ends_with_connection(answer: Answer) -> Answer:
    """The body has neither a length nor chunks, and ends when the connection does."""
    # No client could tell that such a body was cut.
    return answer if answer.cut else replace(answer, framing="close")


@delivery("writes", HTTP, *EVERY_SPY)
def connection_close(answer: Answer) -> Answer:
    """The server says `Connection: close`, and keeps no connection for the next request."""
    return answer.with_header("Connection", "close")


@delivery("writes", HTTP, *EVERY_SPY, rare=True)
def trailers(answer: Answer) -> Answer:
    """A trailer field follows the last chunk."""
    return replace(answer, framing="chunks", trailers={"Server-Timing": "total;dur=1"})


@delivery("writes", "RFC 9110, RFC 8297", *EVERY_SPY, rare=True)
def early_hints(answer: Answer) -> Answer:
    """An interim response, 103, comes before the real one."""
    return replace(answer, early_hints=True)

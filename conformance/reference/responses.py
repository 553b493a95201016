"""Reading an HTTP response as it arrives: its bytes, its text, its lines and its events.

Each step is a method, so that a seeded fault can get just one of them wrong.
"""

import codecs
import http.client
import re
import zlib
from collections.abc import Iterable, Iterator


class Response(http.client.HTTPResponse):
    def begin(self) -> None:
        """The library skips only the interim response 100, and there are others."""
        super().begin()
        while 100 <= self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()


class ResponseReader:
    def pieces(self, response: http.client.HTTPResponse) -> Iterator[bytes]:
        while piece := response.read1():
            yield piece
        if response.length:
            raise http.client.IncompleteRead(b"")

    def unpacked(self, response: http.client.HTTPResponse) -> Iterator[bytes]:
        if response.headers.get("Content-Encoding") != "gzip":
            return self.pieces(response)
        return map(zlib.decompressobj(16 + zlib.MAX_WBITS).decompress, self.pieces(response))

    def texts(self, response: http.client.HTTPResponse) -> Iterator[str]:
        return codecs.iterdecode(self.unpacked(response), "utf-8", "replace")

    def is_stream(self, response: http.client.HTTPResponse) -> bool:
        return response.headers.get_content_type() == "text/event-stream"

    def lines(self, texts: Iterable[str]) -> Iterator[str]:
        """A CR ends its line at once, and an LF straight after it is the same line end."""
        unfinished, after_cr = "", False
        for text in texts:
            *ended, rest = re.split(r"\r\n|\r|\n", text.removeprefix("\n") if after_cr else text)
            after_cr = text.endswith("\r")
            for line in ended:
                yield unfinished + line
                unfinished = ""
            unfinished += rest

    def data_of(self, line: str) -> str | None:
        """The data that a line of a stream holds, if it holds any."""
        field, _, value = line.removeprefix("\ufeff").partition(":")
        return value.removeprefix(" ") if field == "data" else None

    def events(self, response: http.client.HTTPResponse) -> Iterator[str]:
        """The data of each event. One that the stream ends in the middle of is none."""
        data: list[str] = []
        for line in self.lines(self.texts(response)):
            if (more := self.data_of(line)) is not None:
                data.append(more)
            elif not line:
                if any(data):
                    yield "\n".join(data)
                data = []

"""An incremental parser of server-sent events. It works on bytes, as the WHATWG standard does.

Any split of the same bytes into chunks gives the same events and the same faults.
"""

import codecs
import re
from dataclasses import dataclass

_LINE_END = re.compile(rb"\r\n|\r|\n")


@dataclass(frozen=True)
class Event:
    name: str
    data: str


class SseParser:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self._line = bytearray()
        self._after_cr = False
        self._first = True
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[Event]:
        if not chunk:
            return []
        # A CR ends its line at once, so that no event waits; an LF after it is the same line end.
        skip = self._after_cr and chunk.startswith(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        *ended, rest = _LINE_END.split(chunk[1:] if skip else chunk)
        events = []
        for part in ended:
            line = bytes(self._line) + part
            self._line.clear()
            if event := self._take(line):
                events.append(event)
        self._line += rest
        return events

    def close(self) -> None:
        """End the stream. An event with no blank line after it is a fault, and is not dispatched."""
        if self._line:
            self._take(bytes(self._line))
        if self._data:
            self._fault("the stream ends inside an event")

    def _fault(self, fault: str) -> None:
        if fault not in self.faults:
            self.faults.append(fault)

    def _take(self, raw: bytes) -> Event | None:
        if self._first:
            self._first, raw = False, raw.removeprefix(codecs.BOM_UTF8)
        if not raw:
            event = Event(self._name or "message", "\n".join(self._data)) if self._data else None
            self._name, self._data = "", []
            return event
        try:
            line = raw.decode("utf-8")
        except UnicodeDecodeError:
            self._fault("the stream is not UTF-8")
            line = raw.decode("utf-8", "replace")
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.removeprefix(" ")
        return None

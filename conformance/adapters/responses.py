"""What comes back over HTTP, and the ways in which it can be broken."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, Literal

from conformance.model.values import Json, loads

MAX_BYTES: Final = 32 * 1024 * 1024
KEPT_WIRE: Final = 1500

_GZIP_OR_ZLIB: Final = 32 + zlib.MAX_WBITS


class Broken(Exception):
    """An exchange that gave no whole reply."""

    def __init__(self, outcome: Literal["crashed", "timed-out", "garbled"], cause: str) -> None:
        super().__init__(cause)
        self.outcome = outcome


def why_not_json(error: ValueError) -> str:
    """Without the place of the fault, so that one kind of fault always reads the same."""
    if isinstance(error, UnicodeError):
        return "it is not UTF-8"
    return str(error).partition(": line")[0]


@dataclass(frozen=True)
class Response:
    status: int
    streamed: bool
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)
    """By their names in lower case."""

    def json(self) -> Json:
        try:
            return loads(self.body)
        except ValueError as error:
            raise Broken("garbled", f"HTTP {self.status} with a body that is not JSON: {why_not_json(error)}") from None

    @property
    def wire(self) -> str:
        body = self.body
        if len(body) > 2 * KEPT_WIRE:
            body = b"%b\n... %d bytes ...\n%b" % (
                body[:KEPT_WIRE],
                len(body) - 2 * KEPT_WIRE,
                body[-KEPT_WIRE:],
            )
        return f"HTTP {self.status}\n{body.decode('utf-8', 'backslashreplace')}"


class Body:
    """A body as it arrives, decoded and under the cap on size. Each method raises `Broken`.

    httpx would decode a chunk whole, and a chunk of gzip can grow a thousandfold.
    """

    def __init__(self, content_encoding: str) -> None:
        coding = content_encoding.strip().lower()
        self._compressed = coding in ("gzip", "x-gzip", "deflate")
        if not self._compressed and coding not in ("", "identity"):
            raise Broken("garbled", f"the reply has the content encoding {coding[:40]!r}, which we did not ask for")
        self._member: zlib._Decompress | None = None
        self._data = bytearray()

    def add(self, chunk: bytes) -> bytes:
        """What the chunk decodes to."""
        before = len(self._data)
        if self._compressed:
            self._decompress(chunk)
        else:
            self._keep(chunk)
        return bytes(self._data[before:])

    def whole(self) -> bytes:
        if self._member is not None:
            raise Broken("garbled", "the compressed reply is cut short")
        return bytes(self._data)

    def _decompress(self, chunk: bytes) -> None:
        # A gzip body is a series of members, and some servers make one of each event.
        while chunk:
            member = self._member or zlib.decompressobj(_GZIP_OR_ZLIB)
            room = MAX_BYTES - len(self._data)
            try:
                self._keep(member.decompress(chunk, room + 1))
            except zlib.error:
                raise Broken("garbled", "the reply is not compressed as its header says") from None
            self._member = None if member.eof else member
            chunk = member.unused_data

    def _keep(self, data: bytes) -> None:
        self._data += data
        if len(self._data) > MAX_BYTES:
            raise Broken("timed-out", f"the reply is longer than {MAX_BYTES // 1024**2} MiB")

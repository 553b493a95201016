"""HTTP requests with a total deadline and a cap on size, whatever the other side does."""

import contextlib
import json
import socket
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Final, Literal

import httpx

from conformance.adapters.protocol import Throttled
from conformance.model.errors import SetupError
from conformance.model.values import Json, loads

MAX_BYTES: Final = 32 * 1024 * 1024
KEPT_WIRE: Final = 1500

# On a kept-alive connection each event of a stream waits 44 ms for our acknowledgement. Linux can be told to
# send it at once. Elsewhere the stream gets a connection of its own, which costs axon-lang 4 ms.
_QUICK_ACK: Final[int | None] = getattr(socket, "TCP_QUICKACK", None)

_parsed = lru_cache(maxsize=32)(httpx.URL)


class Broken(Exception):
    """An exchange that gave no whole reply."""

    def __init__(self, outcome: Literal["crashed", "timed-out", "garbled"], cause: str) -> None:
        super().__init__(cause)
        self.outcome = outcome


@dataclass(frozen=True)
class Response:
    status: int
    streamed: bool
    body: bytes

    def json(self) -> Json:
        try:
            return loads(self.body)
        except ValueError as error:
            cause = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error).partition(": line")[0]
            raise Broken("garbled", f"HTTP {self.status} with a body that is not JSON: {cause}") from None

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


class Client:
    """One request at a time. httpx times each read alone, so a watchdog enforces the total."""

    def __init__(self, token: str | None, *, tls: bool = False) -> None:
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        # The bare transport, since we want no cookies, redirects or proxies and each costs time.
        # Loading the root certificates takes 45 ms, which plain HTTP can do without.
        self._http = httpx.HTTPTransport(trust_env=False, verify=tls)
        self._sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._streaming = {"Accept": "text/event-stream", "Connection": "close"}
        self._after_stream = False
        self._deadline: float | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._http.close()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            if self._overdue():
                for connection in list(self._sockets):
                    with contextlib.suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)

    def _overdue(self) -> bool:
        deadline = self._deadline
        return deadline is not None and time.monotonic() >= deadline

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._sockets.add(info["return_value"].get_extra_info("socket"))
        elif event == "http11.receive_response_headers.started" and _QUICK_ACK:
            for connection in list(self._sockets):
                with contextlib.suppress(OSError):
                    connection.setsockopt(socket.IPPROTO_TCP, _QUICK_ACK, 1)

    def request(
        self, method: str, url: str, body: Json, seconds: float, feed: Callable[[bytes], None] | None = None
    ) -> Response:
        """Raises `Broken` or `Throttled`. `feed` gets an event stream's chunks as they come."""
        # A server may hang up after a stream without saying so, which is no crash. A deployment can be
        # sent again if that happens. A run cannot, so it gets a new connection.
        doubtful = self._after_stream
        self._after_stream = feed is not None and "Connection" not in self._streaming
        if doubtful and not url.endswith("/deploy"):
            self._http.close()
            doubtful = False
        try:
            return self._exchange(method, url, body, seconds, feed)
        except Broken as error:
            if doubtful and error.outcome == "crashed":
                with contextlib.suppress(Broken):
                    return self._exchange(method, url, body, seconds, feed)
            raise

    def _exchange(
        self, method: str, url: str, body: Json, seconds: float, feed: Callable[[bytes], None] | None
    ) -> Response:
        headers = self._headers | self._streaming if feed else self._headers
        extensions = {"trace": self._trace, "timeout": dict.fromkeys(("connect", "read", "write", "pool"), seconds)}
        content = None if body is None else json.dumps(body).encode()
        late = Broken("timed-out", f"no end of the reply within {seconds:g} s")
        data = bytearray()
        self._deadline = time.monotonic() + seconds
        try:
            request = httpx.Request(method, _parsed(url), content=content, headers=headers, extensions=extensions)
            with contextlib.closing(self._http.handle_request(request)) as response:
                streamed = response.headers.get("content-type", "").lower().startswith("text/event-stream")
                if streamed and _QUICK_ACK and response.headers.get("transfer-encoding") == "chunked":
                    # This server's streams have an end of their own. Another's may end only with the connection.
                    self._streaming.pop("Connection", None)
                for chunk in response.iter_raw():
                    data += chunk
                    if len(data) > MAX_BYTES:
                        raise OverflowError(f"the reply is longer than {MAX_BYTES // 1024**2} MiB")
                    if feed and streamed:
                        feed(chunk)
                    if self._overdue():
                        raise late
            if self._overdue():
                raise late
        except OverflowError as error:
            raise Broken("timed-out", str(error)) from None
        except httpx.HTTPError as error:
            if self._overdue() or isinstance(error, httpx.TimeoutException):
                raise late from None
            refused = isinstance(error, httpx.ConnectError)
            raise Broken("crashed", "nothing listens" if refused else "the connection broke") from None
        finally:
            self._deadline = None
        if response.status_code == 429:
            raise Throttled
        # A wrong token gets 403. So does a run that lacks a capability, which is an answer.
        if response.status_code == 401 or (response.status_code == 403 and url.endswith(("/version", "/deploy"))):
            raise SetupError(
                f"The server refuses us with HTTP {response.status_code}.",
                "Give its token with --auth-token.",
                blocker="unauthorised",
            )
        return Response(response.status_code, streamed, bytes(data))

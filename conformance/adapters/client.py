"""HTTP requests with a total deadline and a cap on size, whatever the other side does."""

import contextlib
import json
import socket
import threading
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any, Final

import httpx

from conformance.adapters.protocol import Throttled
from conformance.adapters.responses import Body, Broken, Response
from conformance.model.errors import SetupError
from conformance.model.values import Json
from conformance.system.clock import TICK_SECONDS, Deadline

MAX_REDIRECTS: Final = 5

# On a kept-alive connection each event of a stream waits 44 ms for our acknowledgement. Linux can be told to
# send it at once. Elsewhere the stream gets a connection of its own, which costs axon-lang 4 ms.
_QUICK_ACK: Final[int | None] = getattr(socket, "TCP_QUICKACK", None)

_parsed = lru_cache(maxsize=32)(httpx.URL)

Feed = Callable[[bytes], None]


@dataclass(frozen=True)
class _Request:
    method: str
    url: httpx.URL
    content: bytes | None
    token: str | None
    feed: Feed | None
    headers: Mapping[str, str] = field(default_factory=dict)
    may_be_refused: bool = False
    redirected_abroad: bool = False
    """Whether a redirect has led to another origin."""


def unauthorised(status: int) -> SetupError:
    return SetupError(
        f"The server refuses us with HTTP {status}.", "Give its token with --auth-token.", blocker="unauthorised"
    )


class Client:
    """One request at a time. httpx times each read alone, and on the wrong clock, so a watchdog keeps the time."""

    def __init__(self, token: str | None) -> None:
        self._token = token
        self._transports: dict[str, httpx.HTTPTransport] = {}
        self._sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._streams_end_themselves = False
        self._after_stream = False
        self._deadline: Deadline | None = None
        self._has_left = False
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._hang_up()

    def leave(self) -> None:
        """From another thread: end the request that is under way, and any later one, as a broken connection."""
        self._has_left = True
        self._shut_sockets()

    def request(
        self,
        method: str,
        url: str,
        body: Json,
        seconds: float,
        feed: Feed | None = None,
        *,
        repeatable: bool = False,
        headers: Mapping[str, str] | None = None,
        may_be_refused: bool = False,
    ) -> Response:
        """Raises `Broken`, `Throttled` or `SetupError`. `feed` gets an event stream's chunks as they come.

        A `repeatable` request does no harm if it arrives twice. `headers` replace the usual ones, and one that is
        empty is left out. To a request that `may_be_refused`, 401 is an answer and no fault of the set-up.
        """
        content = None if body is None else json.dumps(body).encode()
        request = _Request(method, _parsed(url), content, self._token, feed, headers or {}, may_be_refused)
        # A server may hang up after a stream without saying so, which is no crash. A repeatable request can
        # be sent again if that happens. Any other gets a new connection.
        may_be_hung_up = self._after_stream
        self._after_stream = feed is not None and self._streams_end_themselves
        if may_be_hung_up and not repeatable:
            self._hang_up()
        try:
            return self._in_time(request, seconds)
        except Broken as error:
            if may_be_hung_up and repeatable and error.outcome == "crashed":
                with contextlib.suppress(Broken):
                    return self._in_time(request, seconds)
            raise

    def _in_time(self, request: _Request, seconds: float) -> Response:
        self._deadline = deadline = Deadline(seconds)
        try:
            response = self._follow(request, deadline)
            # A body that ends with its connection looks whole when the watchdog has cut it.
            if not deadline.passed:
                return response
        except (httpx.HTTPError, Broken) as error:
            if not deadline.passed:
                raise _as_broken(error) from None
        finally:
            self._deadline = None
        raise Broken("timed-out", f"no end of the reply within {seconds:g} s")

    def _follow(self, request: _Request, deadline: Deadline) -> Response:
        for _ in range(MAX_REDIRECTS + 1):
            with contextlib.closing(self._send(request, deadline)) as response:
                if not response.has_redirect_location:
                    _refuse_what_is_no_answer(request, response)
                    return self._read(response, request.feed)
                request = _redirected(request, response)
        raise Broken("garbled", f"more than {MAX_REDIRECTS} redirects")

    def _send(self, request: _Request, deadline: Deadline) -> httpx.Response:
        # Compression would let a proxy hold tokens back. One that compresses anyway is understood.
        headers = httpx.Headers({"Content-Type": "application/json", "Accept-Encoding": "identity"})
        if request.token:
            headers["Authorization"] = f"Bearer {request.token}"
        if request.feed:
            headers["Accept"] = "text/event-stream"
        if request.feed and not self._streams_end_themselves:
            headers["Connection"] = "close"
        for name, value in request.headers.items():
            headers[name] = value
            if not value:
                del headers[name]
        while left := deadline.left:
            # The watchdog has no socket to shut until there is a connection.
            extensions = {"trace": self._trace, "timeout": {"connect": left}}
            sent = httpx.Request(
                request.method, request.url, content=request.content, headers=headers, extensions=extensions
            )
            # If time is left after this time-out, we were stopped meanwhile. Nothing has been sent yet.
            with contextlib.suppress(httpx.ConnectTimeout):
                return self._transport(request.url.scheme).handle_request(sent)
        raise httpx.ConnectTimeout("no connection")

    def _read(self, response: httpx.Response, feed: Feed | None) -> Response:
        streamed = response.headers.get("content-type", "").lower().startswith("text/event-stream")
        if streamed and _QUICK_ACK and response.headers.get("transfer-encoding") == "chunked":
            # Another server's streams may end only with the connection.
            self._streams_end_themselves = True
        body = Body(response.headers.get("content-encoding", ""))
        for chunk in response.iter_raw():
            decoded = body.add(chunk)
            if feed and streamed:
                feed(decoded)
            if self._overdue():
                break
        return Response(response.status_code, streamed, body.whole(), response.headers)

    def _transport(self, scheme: str) -> httpx.HTTPTransport:
        """The bare transport, since we want no cookies or proxies, and each costs time."""
        if scheme not in self._transports:
            # Loading the root certificates takes 45 ms, which plain HTTP can do without.
            self._transports[scheme] = httpx.HTTPTransport(trust_env=False, verify=scheme == "https")
        return self._transports[scheme]

    def _hang_up(self) -> None:
        for transport in self._transports.values():
            transport.close()

    def _watch(self) -> None:
        while not self._closed.wait(TICK_SECONDS):
            if self._overdue() or self._has_left:
                self._shut_sockets()

    def _shut_sockets(self) -> None:
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _overdue(self) -> bool:
        deadline = self._deadline
        return deadline is not None and deadline.passed

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._sockets.add(info["return_value"].get_extra_info("socket"))
        elif event == "http11.receive_response_headers.started" and _QUICK_ACK:
            for connection in list(self._sockets):
                with contextlib.suppress(OSError):
                    connection.setsockopt(socket.IPPROTO_TCP, _QUICK_ACK, 1)


def _as_broken(error: httpx.HTTPError | Broken) -> Broken:
    if isinstance(error, Broken):
        return error
    if isinstance(error, httpx.ConnectError):
        return Broken("crashed", "nothing listens")
    return Broken("crashed", "the connection broke")


def _refuse_what_is_no_answer(request: _Request, response: httpx.Response) -> None:
    if response.status_code == 429:
        raise Throttled(seconds=_retry_after(response.headers))
    if response.status_code in (401, 403) and request.redirected_abroad:
        raise _not_followed(request.url, "which wants a token, and ours goes to no other address")
    if response.status_code == 401 and not request.may_be_refused:
        raise unauthorised(response.status_code)


def _retry_after(headers: httpx.Headers) -> float | None:
    """The header holds whole seconds or a date (RFC 9110, 10.2.3). None if it holds neither."""
    value = headers.get("retry-after", "").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        # The server's clock may differ from ours.
        sent = _http_date(headers["date"]) if "date" in headers else datetime.now(UTC)
        return (_http_date(value) - sent).total_seconds()
    except (ValueError, OverflowError):
        return None


def _http_date(text: str) -> datetime:
    return parsedate_to_datetime(text).replace(tzinfo=UTC)


def _redirected(request: _Request, response: httpx.Response) -> _Request:
    """The same request at the new address, if that is still on the host that the user named."""
    try:
        url = request.url.join(response.headers["location"])
    except (httpx.InvalidURL, ValueError):
        raise Broken("garbled", f"HTTP {response.status_code} with a location that is no address") from None
    if url.raw_host != request.url.raw_host:
        raise _not_followed(url, "a host that you did not name")
    if url.scheme not in (request.url.scheme, "https"):
        raise _not_followed(url, "which is not encrypted")
    if response.status_code not in (307, 308) and request.method != "GET":
        raise _not_followed(url, f"with HTTP {response.status_code}, which would turn a {request.method} into a GET")
    if _origin(url) == _origin(request.url):
        return replace(request, url=url)
    return replace(request, url=url, token=None, redirected_abroad=True)


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode('ascii')}"


def _not_followed(url: httpx.URL, reason: str) -> SetupError:
    return SetupError(
        f"The server redirects us to {_origin(url)[:200]}, {reason}.",
        "If that is the server to test, give its final address with --url.",
        blocker="redirected",
    )

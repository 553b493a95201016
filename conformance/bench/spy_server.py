"""An HTTP server on loopback that sends each answer write by write, exactly as it is told to. h11 does the framing."""

import contextlib
import socket
import socketserver
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.client import responses
from typing import Final

import h11

from conformance.delivery import HOLD, Answer
from conformance.model.errors import Unavailable
from conformance.model.values import Json, loads
from conformance.system.scratch import reserved_port

MAX_BODY: Final = 32 * 1024 * 1024
CUT_BYTES: Final = 64
"""How much more a cut answer's `Content-Length` promises than is sent."""
GAP_SECONDS: Final = 0.0005
MOST_GAPS: Final = 40
"""A server cannot see its client read, so a gap after a write only makes it likely. No verdict depends on that."""


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    """A path with its query or, at the proxy trap, a whole URL or a host."""
    data: bytes = b""
    accepted: str = ""
    """Its `Accept` and `Accept-Encoding`."""

    @property
    def path(self) -> str:
        return self.target.partition("?")[0].rstrip("/")

    @property
    def body(self) -> Json:
        """The body as JSON, or else as text."""
        try:
            return loads(self.data)
        except ValueError:
            return self.data.decode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Response:
    answer: Answer
    """As it is delivered: nothing but bytes, and perhaps a hold."""
    hold: Callable[[], None] = lambda: None


class _Connection(socketserver.BaseRequestHandler):
    server: "SpyServer"

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=65536)
        with contextlib.suppress(OSError, h11.ProtocolError):
            while request := self._receive():
                self._respond(self.server.respond(request), with_body=request.method != "HEAD")
                if self._http.our_state is not h11.DONE:
                    return
                self._http.start_next_cycle()

    def _receive(self) -> Request | None:
        head, data = None, bytearray()
        while len(data) <= MAX_BODY:
            event = self._http.next_event()
            if event is h11.NEED_DATA:
                if self._http.they_are_waiting_for_100_continue:
                    self.request.sendall(self._framed(h11.InformationalResponse(status_code=100, headers=[])))
                self._http.receive_data(self.request.recv(65536))
            elif isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                data += event.data
            elif isinstance(event, h11.EndOfMessage) and head:
                accepted = b", ".join(value for name, value in head.headers if name in (b"accept", b"accept-encoding"))
                return Request(head.method.decode(), head.target.decode(), bytes(data), accepted.decode("latin-1"))
            else:
                break
        return None

    def _framed(self, event: h11.Event) -> bytes:
        return self._http.send(event) or b""

    def _respond(self, response: Response, *, with_body: bool) -> None:
        answer = response.answer
        if HOLD not in answer.parts:
            response.hold()
        # The head goes with the first write, and the end with the last.
        pending = self._head(answer)
        for number, part in enumerate(answer.parts if with_body else ()):
            if number:
                self.request.sendall(pending)
                pending = b""
            if answer.apart and 0 < number <= MOST_GAPS:
                time.sleep(GAP_SECONDS)
            if isinstance(part, bytes):
                pending += self._framed(h11.Data(part))
            else:
                response.hold()
        if not answer.cut:
            trailers = list(answer.trailers.items()) if self._is_chunked(answer) else []
            pending += self._framed(h11.EndOfMessage(headers=trailers))
        self.request.sendall(pending)

    def _is_chunked(self, answer: Answer) -> bool:
        return answer.framing == "chunks" and self._http.their_http_version == b"1.1"

    def _head(self, answer: Answer) -> bytes:
        hints = b""
        if answer.early_hints and self._http.their_http_version == b"1.1":
            hints = self._framed(h11.InformationalResponse(status_code=103, headers=[], reason=b"Early Hints"))
        headers = {"Content-Type": answer.content_type, **answer.headers}
        if answer.framing == "length":
            length = sum(len(part) for part in answer.parts if isinstance(part, bytes))
            headers["Content-Length"] = str(length + CUT_BYTES if answer.cut else length)
        elif answer.framing == "close":
            # Only to an old client does h11 send a body with neither a length nor chunks.
            self._http.their_http_version = b"1.0"
        reason = responses.get(answer.status, "Error").encode()
        head = h11.Response(status_code=answer.status, headers=list(headers.items()), reason=reason)
        return hints + self._framed(head)


class SpyServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 256

    def __init__(self, respond: Callable[[Request], Response], host: str, port: int | None) -> None:
        self.respond = respond
        self._open: set[socket.socket] = set()
        self._closing = False
        try:
            with contextlib.nullcontext(port) if port else reserved_port() as chosen:
                super().__init__((host, chosen), _Connection)
        except OSError as error:
            raise Unavailable(
                f"Our spy cannot listen on {host}:{port or 0}: {error.strerror}.",
                "This runtime calls only that address, so stop whatever holds it (an Ollama server, or another run).",
                blocker="port_taken",
            ) from None
        self.url = f"http://{host}:{self.server_address[1]}"
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self) -> None:
        while not self._closing:
            with contextlib.suppress(OSError):
                connection, address = self.get_request()
                self._open.add(connection)
                self.process_request(connection, address)

    def close_request(self, request: socket.socket) -> None:  # type: ignore[override]
        self._open.discard(request)
        request.close()

    def close(self) -> None:
        self._closing = True
        # Only a connection wakes a blocked accept on every system.
        with contextlib.suppress(OSError):
            socket.create_connection(self.socket.getsockname(), 1).close()
        self._thread.join(1)
        self.server_close()
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

"""The spy model, the spy tools and the proxy trap: real servers on loopback."""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Callable
from http.client import responses
from typing import Final

from conformance.bench.answers import answer_model, answer_tool, answer_trap
from conformance.bench.messages import Answer, Request
from conformance.bench.recording import Recording
from conformance.model.case import Case
from conformance.model.errors import Unavailable

MAX_BODY: Final = 32 * 1024 * 1024
MAX_LINE: Final = 65536
CUT_BYTES: Final = 64
"""How much a cut answer promises and never sends."""

Answerer = Callable[[Request, Recording], Answer]


class _Handler(socketserver.StreamRequestHandler):
    """Just enough HTTP/1.1. `http.server` spends more on parsing headers than we do on all the rest."""

    disable_nagle_algorithm = True
    server: "_Server"

    def handle(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            while self._exchange():
                pass

    def _exchange(self) -> bool:
        """Answer one request. True if the connection stays open for another."""
        method, target, version = self.rfile.readline(MAX_LINE).decode("latin-1").split()
        headers = self._headers()
        if headers.get(b"expect") == b"100-continue":
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        if b"chunked" in headers.get(b"transfer-encoding", b""):
            data = self._chunks()
        else:
            data = self._body(int(headers.get(b"content-length", 0)))
        answer = self.server.answer(Request(method, target, data), self.server.spies.recording)
        self._send(answer, with_body=method != "HEAD")
        return not answer.cut and version == "HTTP/1.1" and headers.get(b"connection") != b"close"

    def _headers(self) -> dict[bytes, bytes]:
        headers = {}
        while line := self.rfile.readline(MAX_LINE).strip():
            name, _, value = line.lower().partition(b":")
            headers[name] = value.strip()
        return headers

    def _send(self, answer: Answer, *, with_body: bool) -> None:
        body = answer.body.encode()
        promised = len(body) + (CUT_BYTES if answer.cut else 0)
        headers = {"Content-Type": answer.content_type, "Content-Length": promised, **answer.headers}
        lines = [f"HTTP/1.1 {answer.status} {responses.get(answer.status, 'Error')}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        head = "\r\n".join([*lines, "", ""]).encode()
        self.wfile.write(head + body if with_body else head)

    def _body(self, size: int) -> bytes:
        if not 0 <= size <= MAX_BODY:
            raise ValueError("the body is too large")
        return self.rfile.read(size)

    def _chunks(self) -> bytes:
        data = b""
        while size := int(self.rfile.readline(MAX_LINE).partition(b";")[0], 16):
            data += self._body(size if len(data) < MAX_BODY else -1)
            self.rfile.readline(MAX_LINE)
        self.rfile.readline(MAX_LINE)
        return data


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 256

    def __init__(self, spies: "Spies", answer: Answerer, host: str, port: int | None) -> None:
        self.spies, self.answer = spies, answer
        self._open: set[socket.socket] = set()
        self._closing = False
        try:
            super().__init__((host, port or 0), _Handler)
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


class Spies:
    """Every request is answered from, and written to, the current `recording`."""

    def __init__(self, host: str = "127.0.0.1", model_port: int | None = None, tools_port: int | None = None) -> None:
        self.recording = Recording(Case("", ""), streamed=False, patience=0)
        self._servers: list[_Server] = []
        try:
            for answer, port in ((answer_model, model_port), (answer_tool, tools_port), (answer_trap, None)):
                self._servers.append(_Server(self, answer, host, port))
        except Unavailable:
            self.close()
            raise
        self.model_url, self.tools_url, self.proxy_url = (server.url for server in self._servers)

    def close(self) -> None:
        self.recording.replied()
        for server in self._servers:
            server.close()

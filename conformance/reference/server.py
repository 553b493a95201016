"""HTTP/1.1 around the service."""

import hmac
import json
import socketserver
import sys
import traceback
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl

from conformance.reference.messages import Refusal, Request, Stream
from conformance.reference.ports import Json
from conformance.reference.service import Service

MAX_BODY = 16 * 2**20


class Server(socketserver.ThreadingTCPServer):
    """Not `HTTPServer`, which looks up its own host name as it starts."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, address: tuple[str, int], service: Service, token: str | None = None) -> None:
        super().__init__(address, _Handler)
        self.service = service
        self.token = token

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A client may leave, and that is no fault.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def answer(self) -> None:
        self.reply_headers: dict[str, str] = {}
        try:
            reply = self.server.service.handle(self.read_request())
        except Refusal as refusal:
            self.send_json(refusal.status, refusal.body)
        except Exception as error:
            traceback.print_exc()
            self.send_json(500, {"success": False, "error": f"internal error: {error!r}"})
        else:
            if isinstance(reply, dict):
                self.send_json(200, reply)
            else:
                self.send_stream(reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_QUERY = do_OPTIONS = answer

    def read_request(self) -> Request:
        length = self.headers.get("Content-Length", "0")
        known = length.isdecimal() and len(length) < 20 and "Transfer-Encoding" not in self.headers
        if not known or int(length) > MAX_BODY:
            self.close_connection = True
            raise Refusal(413 if known else 411, f"send a Content-Length of at most {MAX_BODY} bytes")
        body = self.rfile.read(int(length))
        path, _, query = self.path.partition("?")
        bearer, token = self.headers.get("Authorization", "").removeprefix("Bearer "), self.server.token
        if token and not path.startswith("/v1/health") and not hmac.compare_digest(bearer.encode(), token.encode()):
            raise Refusal(403 if bearer else 401, "send the server's token as `Authorization: Bearer`")
        headers = {name.lower(): value for name, value in self.headers.items()}
        fields = dict(parse_qsl(query, keep_blank_values=True))
        return Request(self.command, path, fields, body, bearer, headers, self.reply_headers)

    def send_status(self, status: int) -> None:
        self.send_response(status)
        for name, value in self.reply_headers.items():
            self.send_header(name, value)

    def send_json(self, status: int, body: Json) -> None:
        data = json.dumps(body, separators=(",", ":")).encode()
        self.send_status(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def send_stream(self, stream: Stream) -> None:
        self.send_status(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Cache-Control", "no-cache")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        stream(self.send_chunk)
        self.wfile.write(b"0\r\n\r\n")

    def send_chunk(self, data: bytes) -> None:
        if data:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
            self.wfile.flush()

    def handle_expect_100(self) -> bool:
        accepted = super().handle_expect_100()
        self.wfile.flush()
        return accepted

    def log_message(self, format: str, *args: Any) -> None:
        """No access log: an unread pipe would fill and stall the server."""

import socket
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from conformance.adapters.client import Client

EVENT = b"data: {}\n\n"


@pytest.mark.parametrize("chunked", [True, False])
def test_a_connection_is_kept_only_for_streams_that_have_an_end_of_their_own(chunked):
    peers, chunks = [], []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            peers.append(self.client_address)
            head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
            framed = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(EVENT), EVENT)
            self.wfile.write(head + (framed if chunked else b"\r\n" + EVENT))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, closing(Client(None)) as client:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for _ in range(3):
            client.request("GET", f"http://127.0.0.1:{server.server_port}/", None, 10, chunks.append)
        server.shutdown()
    assert b"".join(chunks) == EVENT * 3
    assert len(set(peers)) == (2 if chunked and hasattr(socket, "TCP_QUICKACK") else 3)

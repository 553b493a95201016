"""When a stream's connection is used again."""

import socket
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from conformance.adapters.client import Client
from conformance.adapters.responses import Broken

EVENT = b"data: {}\n\n"
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(EVENT), EVENT)
UNFRAMED = HEAD + b"\r\n" + EVENT


@contextmanager
def served(stream, *, hangs_up=False, deploys=True):
    """A way to send requests, and the connection of each one that was answered."""
    peers = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        streamed = False

        def do_GET(self):
            # Its hanging up shows only once the next request is on its way.
            if (hangs_up and self.streamed) or (self.path == "/deploy" and not deploys):
                self.close_connection = True
                return
            peers.append(self.client_address)
            self.streamed = self.path == "/stream"
            self.wfile.write(stream if self.streamed else b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    def send(*paths):
        base = f"http://127.0.0.1:{server.server_port}"
        bodies = []
        for path in paths:
            feed = len if path == "stream" else None
            bodies.append(client.request("GET", f"{base}/{path}", None, 10, feed, repeatable=path == "deploy").body)
        return bodies

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, closing(Client(None)) as client:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield send, peers
        server.shutdown()


@pytest.mark.parametrize("stream", [CHUNKED, UNFRAMED], ids=["chunked", "unframed"])
def test_a_connection_is_kept_only_for_streams_that_have_an_end_of_their_own(stream):
    with served(stream) as (send, peers):
        assert send(*["deploy", "stream"] * 3) == [b"", EVENT] * 3
    assert len(set(peers)) == (2 if stream is CHUNKED and hasattr(socket, "TCP_QUICKACK") else 3)


def test_a_server_that_hangs_up_after_a_stream_has_not_crashed():
    with served(CHUNKED, hangs_up=True) as (send, peers):
        assert send("stream", "stream", "deploy", "stream", "run") == [EVENT, EVENT, b"", EVENT, b""]
    assert len(peers) == 5


def test_a_deployment_that_breaks_a_new_connection_too_is_a_crash():
    with served(CHUNKED, deploys=False) as (send, _):
        send("stream", "stream")
        with pytest.raises(Broken, match="the connection broke"):
            send("deploy")

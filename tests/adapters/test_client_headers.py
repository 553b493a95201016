"""What a proxy in front of a runtime may do to a reply: compress it, redirect it, or ask us to wait."""

import gzip
import threading
import tracemalloc
import zlib
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from conformance.adapters import Manifest, Program, SetupError, Throttled
from conformance.adapters.client import Client
from conformance.adapters.routes import Routes

PROGRAM = Program("flow F() -> String { }", "F", {"q": "x"})
RUN = "/conformance/json"
RESULT = '{"result": "año"}'.encode()
TOKEN = b'event: axon.token\ndata: {"token": "a"}\n\n'
END = b"event: axon.complete\ndata: {}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers["Authorization"], body))
        status, headers, pieces = self.server.replies.get(self.path, (200, {}, [RESULT]))
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece)

    do_GET = do_POST


@pytest.fixture
def serve():
    """Starts a server that gives, for each path, a status, headers and the pieces of a body."""
    with ExitStack() as stack:

        def start(replies):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.replies, server.seen, server.url = replies, [], f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def run(server, mode="json", heard=print):
    with closing(Client("s3cret")) as client:
        return Routes(client, server.url, Manifest(name="test")).run(PROGRAM, mode, heard)


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", gzip.compress(RESULT)),
        ("GZIP", gzip.compress(RESULT[:14]) + gzip.compress(RESULT[14:])),
        ("deflate", zlib.compress(RESULT)),
        ("identity", RESULT),
    ],
    ids=["gzip", "two-members", "deflate", "identity"],
)
def test_a_compressed_reply_is_the_same_reply(serve, coding, body):
    reply = run(serve({RUN: (200, {"Content-Encoding": coding}, [body])}))
    assert (reply.outcome, reply.value, reply.wire) == ("completed", "año", f"HTTP 200\n{RESULT.decode()}")


def test_a_compressed_stream_is_heard_as_it_comes(serve):
    heard = threading.Event()

    def pieces():
        packer = zlib.compressobj(wbits=31)
        yield packer.compress(TOKEN) + packer.flush(zlib.Z_SYNC_FLUSH)
        if heard.wait(5):
            yield packer.compress(END) + packer.flush()

    headers = {"Content-Encoding": "gzip", "Content-Type": "text/event-stream"}
    reply = run(serve({"/conformance/sse": (200, headers, pieces())}), "sse", lambda _: heard.set())
    assert (reply.outcome, reply.framing, reply.tokens[0].text) == ("completed", (), "a")


@pytest.mark.parametrize(
    ("coding", "body", "words"),
    [("gzip", RESULT, "not compressed"), ("gzip", gzip.compress(RESULT)[:-4], "cut short"), ("br", RESULT, "'br'")],
    ids=["plain", "cut", "unknown"],
)
def test_a_reply_that_cannot_be_decoded_says_why(serve, coding, body, words):
    reply = run(serve({RUN: (200, {"Content-Encoding": coding}, [body])}))
    assert reply.outcome == "garbled"
    assert words in reply.diagnostic


def test_the_cap_is_on_what_is_decoded(serve, monkeypatch):
    monkeypatch.setattr("conformance.adapters.responses.MAX_BYTES", 1024**2)
    server = serve({RUN: (200, {"Content-Encoding": "gzip"}, [gzip.compress(bytes(40 * 1024**2))])})
    tracemalloc.start()
    try:
        reply = run(server)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (reply.outcome, reply.diagnostic) == ("timed-out", "the reply is longer than 1 MiB")
    assert peak < 20 * 1024**2


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_keeps_the_method_the_body_and_the_token(serve, status):
    server = serve({RUN: (status, {"Location": "json/"}, [])})
    assert run(server).value == "año"
    assert server.seen == [("POST", path, "Bearer s3cret", b'{"q": "x"}') for path in (RUN, f"{RUN}/")]


def test_the_token_stays_with_its_origin_even_if_we_are_sent_back(serve):
    first, other = serve({}), serve({})
    first.replies[RUN] = (307, {"Location": f"{other.url}/there"}, [])
    other.replies["/there"] = (307, {"Location": f"{first.url}/back"}, [])
    assert run(first).value == "año"
    assert [token for _, _, token, _ in first.seen + other.seen] == ["Bearer s3cret", None, None]


def test_another_origin_that_wants_the_token_is_named(serve):
    other = serve({"/": (401, {}, [])})
    with pytest.raises(SetupError, match=f"redirects us to {other.url}, which wants a token"):
        run(serve({RUN: (308, {"Location": other.url}, [])}))


def test_a_host_that_the_user_did_not_name_gets_no_request(serve):
    other = serve({})
    with pytest.raises(SetupError, match=r"localhost:\d+, a host that you did not name") as caught:
        run(serve({RUN: (307, {"Location": f"http://localhost:{other.server_port}/"}, [])}))
    assert (caught.value.blocker, other.seen) == ("redirected", [])


def test_a_redirect_that_would_lose_the_body_is_no_verdict(serve):
    with pytest.raises(SetupError, match="HTTP 301, which would turn a POST into a GET"):
        run(serve({RUN: (301, {"Location": "/moved"}, [])}))


def test_redirects_in_a_circle_end(serve):
    reply = run(serve({RUN: (307, {"Location": RUN}, [])}))
    assert (reply.outcome, reply.diagnostic) == ("garbled", "more than 5 redirects")


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("3", 3),
        ("0", 1),
        ("9" * 400, 60),
        ("Sun, 06 Nov 1994 08:49:57 GMT", 20),
        ("Sun Nov  6 08:49:57 1994", 20),
        ("Sat, 05 Nov 1994 08:49:57 GMT", 1),
        ("-3", 10),
        ("soon", 10),
        ("", 10),
    ],
    ids=lambda value: str(value)[:30],
)
def test_retry_after_is_carried_within_bounds(serve, value, seconds):
    with pytest.raises(Throttled) as caught:
        run(serve({RUN: (429, {"Retry-After": value, "Date": "Sun, 06 Nov 1994 08:49:37 GMT"}, [])}))
    assert caught.value.seconds == seconds


def test_an_adapter_need_not_say_how_long_to_wait():
    assert [Throttled().seconds, Throttled("slow down").seconds] == [10, 10]


def test_403_refuses_us_on_a_deployment_and_is_an_answer_to_a_run(serve):
    server = serve(dict.fromkeys((RUN, "/v1/deploy"), (403, {}, [b'{"error": "no capability"}'])))
    assert run(server).diagnostic == "no capability"
    with closing(Client(None)) as client, pytest.raises(SetupError, match="HTTP 403"):
        Routes(client, server.url, Manifest(name="test")).deploy(PROGRAM, ("json",))

"""The HTTP adapter on replies that were recorded from axon-lang 4.5.0."""

import json
from contextlib import closing

import httpx
import pytest

from conformance.adapters import NOT_REPORTED, Manifest, Program, SetupError, Throttled, releases
from conformance.adapters.client import Client
from conformance.adapters.manifest import load_manifest
from conformance.adapters.routes import Routes
from tests.adapters.record_replies import MODES, RECORDED

REPLIES = json.loads(RECORDED.read_text())
URL = "http://127.0.0.1:9"
PROGRAM = Program("flow F() -> String { }", "F", {"q": "x\ud800"})
STREAMED = ["sse", "openai", "anthropic", "rpcsse"]


@pytest.fixture
def routes(respx_mock):
    with closing(Client(None)) as client:
        yield Routes(client, URL, Manifest(name="test"))


def serve(respx_mock, exchanges):
    def respond(request):
        found = next(exchange for exchange in exchanges if exchange["path"] == request.url.path)
        body, kind = found["body"].encode(), "text/event-stream" if found["stream"] else "application/json"
        pieces = (body[start : start + 7] for start in range(0, len(body), 7))
        return httpx.Response(found["status"], headers={"content-type": kind}, content=pieces)

    return respx_mock.route(host="127.0.0.1").mock(side_effect=respond)


def edited(name, old, new):
    assert any(old in exchange["body"] for exchange in REPLIES[name])
    return [exchange | {"body": exchange["body"].replace(old, new)} for exchange in REPLIES[name]]


@pytest.mark.parametrize("mode", ["json", "rpc"])
def test_a_buffered_reply(respx_mock, routes, mode):
    serve(respx_mock, REPLIES["success"])
    reply = routes.run(PROGRAM, mode, print)
    assert (reply.outcome, reply.value, reply.blame, reply.envelopes) == ("completed", 1.5, None, NOT_REPORTED)
    assert reply.nodes == (("A", "año two"), ("Probe", 1.5), ("return", 1.5))
    assert reply.lineage[0] == "flow:F"


@pytest.mark.parametrize("mode", STREAMED)
def test_a_stream_has_tokens_and_reports_no_value(respx_mock, routes, mode):
    serve(respx_mock, REPLIES["success"])
    heard = []
    reply = routes.run(PROGRAM, mode, heard.append)
    assert (reply.outcome, reply.framing, reply.value, reply.lineage) == ("completed", (), NOT_REPORTED, NOT_REPORTED)
    assert heard == [token.text for token in reply.tokens] == ["año ", "two"]
    assert reply.tokens[0].labels == ({"step": "A"} if "sse" in mode else {})


def test_polling(respx_mock, routes):
    serve(respx_mock, REPLIES["success"])
    reply = routes.run(PROGRAM, "poll", print)
    assert (reply.outcome, reply.value, reply.nodes[0]) == ("completed", "1.50", ("A", "año two"))


@pytest.mark.parametrize("mode", MODES)
def test_an_abort(respx_mock, routes, mode):
    serve(respx_mock, REPLIES["abort"])
    reply = routes.run(PROGRAM, mode, print)
    assert (reply.outcome, reply.framing) == ("failed", ())
    assert reply.diagnostic == "" if mode == "poll" else "step 'A'" in reply.diagnostic


def test_a_refusal_comes_with_status_200(respx_mock, routes):
    route = serve(respx_mock, REPLIES["refused"])
    refusal = routes.deploy(PROGRAM, ("json", "sse"))
    assert refusal.outcome == "refused"
    assert "Missing" in refusal.errors
    assert json.loads(route.calls.last.request.content)["source"].startswith(PROGRAM.source)


@pytest.mark.parametrize("response", [httpx.Response(500, json={"error": "oops"}), httpx.ReadError("reset")])
def test_a_crash_is_no_refusal(respx_mock, routes, response):
    respx_mock.route().mock(side_effect=[response])
    assert routes.deploy(PROGRAM, ("json",)).outcome == "crashed"


def test_a_value_may_come_in_any_event(respx_mock, routes):
    extra = 'event: axon.value\ndata: {"output":"x"}\n\nevent: axon.complete'
    serve(respx_mock, edited("success", "event: axon.complete", extra))
    assert routes.run(PROGRAM, "sse", print).value == "x"


def test_two_terminal_events_are_a_framing_fault(respx_mock, routes):
    serve(
        respx_mock, edited("success", "event: axon.complete", "event: axon.complete\ndata: {}\n\nevent: axon.complete")
    )
    assert routes.run(PROGRAM, "sse", print).framing == ("2 terminal events",)


@pytest.mark.parametrize(("status", "error"), [(429, Throttled), (401, SetupError)])
def test_throttling_and_refused_tokens_are_never_verdicts(respx_mock, routes, status, error):
    respx_mock.route().respond(status)
    with pytest.raises(error):
        routes.run(PROGRAM, "json", print)


def test_wiring_follows_the_release():
    manifest = load_manifest("axon-lang")
    ports = [releases.model_port(manifest, version, ("json",)) for version in ("2.8.0", "2.24.9", "2.25.0", "4.5.0")]
    assert ports == [11434, 11434, None, None]
    assert releases.model_port(manifest, "4.5.0", ("cli",)) == 11434
    assert releases.notes(manifest, "4.5.0") == ()
    assert "driven as 4.5.0" in releases.notes(manifest, "4.10.0")[0]
    with pytest.raises(SetupError, match="too old"):
        releases.notes(manifest, "2.7.9")

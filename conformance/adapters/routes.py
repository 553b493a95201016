"""axon-lang's HTTP routes: deploying a program and running it in each mode."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Final

from conformance.adapters.client import Broken, Client, Response
from conformance.adapters.dialects import DIALECTS
from conformance.adapters.envelopes import diagnostic, read_envelope, reported
from conformance.adapters.executable import BACKEND
from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Program
from conformance.model.observation import Compilation, Reply
from conformance.model.values import NOT_REPORTED, Json, objects

# `/v1/execute` answers as the last endpoint of its flow does, so the JSON one comes last.
TRANSPORTS: Final = {
    "sse": "sse(axon)",
    "openai": "sse(openai)",
    "anthropic": "sse(anthropic)",
    "json": "json",
}
PAGE: Final = 100_000


def with_endpoints(program: Program, modes: tuple[str, ...]) -> str:
    """A path stays with its endpoint's name for good, since a server refuses it under another."""
    output = f" output: {program.output}" if program.output else ""
    lines = [
        f'axonendpoint Conformance_{mode} {{ method: POST path: "/conformance/{mode}" execute: {program.flow}'
        f"{output} transport: {transport} backend: {BACKEND} public: true }}"
        for mode, transport in TRANSPORTS.items()
        if mode in modes or mode == "json"
    ]
    return "\n".join([program.source, *lines, ""])


class Routes:
    def __init__(self, client: Client, url: str, manifest: Manifest) -> None:
        self._client, self._url = client, url.rstrip("/")
        self._fields, self._seconds = manifest.fields, manifest.limits.run_seconds

    def _send(self, method: str, path: str, body: Json = None, feed: Callable[[bytes], None] | None = None) -> Response:
        return self._client.request(method, self._url + path, body, self._seconds, feed)

    def healthy(self, seconds: float) -> bool:
        try:
            return self._client.request("GET", f"{self._url}/v1/health/live", None, seconds).status == 200
        except Broken:
            return False

    def lift_rate_limit(self) -> None:
        self._send("PUT", "/v1/config", {"rate_limit": {"enabled": False}})

    def version(self) -> Json:
        return self._send("GET", "/v1/version").json()

    def deploy(self, program: Program, modes: tuple[str, ...]) -> Compilation:
        try:
            response = self._send("POST", "/v1/deploy", {"source": with_endpoints(program, modes), "backend": BACKEND})
            body = response.json()
        except Broken as error:
            return Compilation("crashed", f"deploy: {error}")
        if response.status >= 500 or not isinstance(body, dict) or not (body.get("success") or diagnostic(body)):
            return Compilation("crashed", f"deploy: HTTP {response.status} with neither success nor a diagnostic")
        return Compilation("accepted") if body.get("success") else Compilation("refused", diagnostic(body))

    def run(self, program: Program, mode: str, heard: Callable[[str], None]) -> Reply:
        rpc = {"backend": BACKEND, "request_body": program.args}
        path, body = {
            "rpc": ("/v1/execute", {"flow": program.flow, **rpc}),
            "rpcsse": ("/v1/execute/sse", {"flow_name": program.flow, **rpc}),
            "poll": ("/v1/execute/stream", {"flow_name": program.flow, **rpc}),
        }.get(mode, (f"/conformance/{mode}", program.args))
        stream = DIALECTS[mode](self._fields, heard) if mode in DIALECTS else None
        wire = ""
        try:
            response = self._send("POST", path, body, stream.feed if stream else None)
            wire = response.wire
            if stream and response.streamed:
                reply = stream.reply()
            else:
                reply = read_envelope(response.json(), response.status, self._fields)
                if stream and response.status == 200:
                    reply = replace(reply, framing=("the reply is not an event stream",))
                elif mode == "poll" and reply.outcome == "completed":
                    reply = self._poll(response.json(), reply)
        except Broken as error:
            reply = Reply(error.outcome, str(error))
        return replace(reply, wire=wire)

    def _poll(self, started: dict[str, Json], reply: Reply) -> Reply:
        trace = str(started.get("trace_id"))
        if not re.fullmatch(r"[\w-]+", trace):
            raise Broken("garbled", "the reply has no trace to poll")
        deadline, cursor = time.monotonic() + self._seconds, 0
        nodes: list[tuple[str, Json]] = []
        while True:
            left = deadline - time.monotonic()
            if left <= 0:
                raise Broken("timed-out", f"polling does not end within {self._seconds:g} s")
            url = f"{self._url}/v1/execute/stream/{trace}/consume?after={cursor}&limit={PAGE}"
            page = self._client.request("GET", url, None, left).json()
            if not isinstance(page, dict):
                raise Broken("garbled", "a poll's reply is not a JSON object")
            _extend(nodes, page.get("step_outputs"))
            moved = isinstance(page.get("cursor"), int) and page["cursor"] > cursor
            # The run has ended before the first poll, so a page with nothing new is the last.
            if page.get("complete") or not moved:
                break
            cursor = page["cursor"]
        reply = replace(reply, nodes=tuple(nodes), **reported(page, self._fields))
        if reply.value is NOT_REPORTED and nodes and nodes[-1][0] == "return":
            reply = replace(reply, value=nodes[-1][1])
        return reply


def _extend(nodes: list[tuple[str, Json]], outputs: Json) -> None:
    """Add a page's outputs. A step's text may go on from the page before."""
    items = objects(outputs)
    page = [(str(item.get("step")), item.get("output")) for item in items]
    if nodes and page and nodes[-1][0] == page[0][0]:
        page[0] = (page[0][0], f"{nodes.pop()[1]}{page[0][1]}")
    nodes += page

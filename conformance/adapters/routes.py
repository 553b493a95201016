"""axon-lang's HTTP routes: deploying a program and running it in each mode."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Final
from urllib.parse import quote

from conformance.adapters.client import Client, Feed, unauthorised
from conformance.adapters.dialects import AnthropicStream, AxonStream, OpenAiStream, Stream
from conformance.adapters.envelopes import diagnostic, read_envelope, reported
from conformance.adapters.executable import BACKEND
from conformance.adapters.manifest import Fields, Manifest
from conformance.adapters.protocol import Program
from conformance.adapters.requests import RunRequest, place_of, preflight_of, request_to
from conformance.adapters.responses import Broken, Response
from conformance.language.endpoints import declared_with
from conformance.model.endpoint import Endpoint, Exchange
from conformance.model.modes import MODES, Mode
from conformance.model.observation import Compilation, Reply
from conformance.model.values import NOT_REPORTED, Json, objects
from conformance.system.clock import Deadline

PAGE: Final = 100_000
DEPLOY: Final = "/v1/deploy"
_TELLING: Final = ("access-control-", "accept-query")
REPLAY: Final = "/v1/replay/{trace}"
POLL: Final = "/v1/execute/stream/{trace}/consume?after={after}&limit={limit}"


@dataclass(frozen=True)
class Route:
    """How this wire offers a mode."""

    path: str
    transport: str = ""
    """Set where the route is an endpoint that we declare."""
    flow_key: str = ""
    """Set where the request names the flow, under this key."""
    dialect: type[Stream] | None = None


# `/v1/execute` answers as the last endpoint of its flow does, so the JSON one comes after the others.
ROUTES: Final = {
    "sse": Route("/conformance/sse", transport="sse(axon)", dialect=AxonStream),
    "openai": Route("/conformance/openai", transport="sse(openai)", dialect=OpenAiStream),
    "anthropic": Route("/conformance/anthropic", transport="sse(anthropic)", dialect=AnthropicStream),
    "json": Route("/conformance/json", transport="json"),
    "rpc": Route("/v1/execute", flow_key="flow"),
    "rpcsse": Route("/v1/execute/sse", flow_key="flow_name", dialect=AxonStream),
    "poll": Route("/v1/execute/stream", flow_key="flow_name"),
}


def with_endpoints(program: Program, modes: tuple[str, ...]) -> str:
    lines = [program.source]
    for mode, route in ROUTES.items():
        if route.transport and mode in (*modes, "json"):
            lines.append(_endpoint(program, mode, route))
    return "\n".join(lines) + "\n"


def _endpoint(program: Program, mode: str, route: Route) -> str:
    name, path, method, fields = f"Conformance_{mode}", route.path, "POST", "public: true"
    if own := program.endpoint:
        name, path = place_of(own, mode)
        method = own.method
        if declared_with(own.fields).requires:
            fields = ""
        # Its own may end in a comment.
        fields += f" {own.fields}\n"
    output = f" output: {program.output}" if program.output else ""
    return (
        f'axonendpoint {name} {{ method: {method} path: "{path}" execute: {program.flow}'
        f"{output} transport: {route.transport} backend: {BACKEND} {fields} }}"
    )


def deployment(program: Program, modes: tuple[str, ...]) -> dict[str, Json]:
    """The body of the request that deploys a program."""
    return {"source": with_endpoints(program, modes), "backend": BACKEND}


def request_for(program: Program, mode: str) -> RunRequest:
    """The request that runs a deployed program."""
    route = ROUTES[mode]
    if route.flow_key:
        return RunRequest(route.path, {route.flow_key: program.flow, "backend": BACKEND, "request_body": program.args})
    if program.endpoint:
        return request_to(program.endpoint, program, mode)
    return RunRequest(route.path, program.args)


class Routes:
    def __init__(self, client: Client, url: str, manifest: Manifest) -> None:
        self._client, self._url = client, url.rstrip("/")
        self._fields, self._seconds = manifest.fields, manifest.limits.run_seconds

    def _administer(self, method: str, path: str, body: Json = None) -> Response:
        """A request that runs no flow, and so may be repeated."""
        response = self._client.request(method, self._url + path, body, self._seconds, repeatable=True)
        # A wrong token gets 403. So does a run that lacks a capability, but there it is an answer.
        if response.status == 403:
            raise unauthorised(response.status)
        return response

    def healthy(self, seconds: float) -> bool:
        try:
            return self._client.request("GET", f"{self._url}/v1/health/live", None, seconds).status == 200
        except Broken:
            return False

    def lift_rate_limit(self) -> None:
        self._ask(RunRequest("/v1/config", {"rate_limit": {"enabled": False}}, "PUT"), may_be_refused=False)

    def version(self) -> Json:
        return self._administer("GET", "/v1/version").json()

    def deploy(self, program: Program, modes: tuple[str, ...]) -> Compilation:
        try:
            response = self._administer("POST", DEPLOY, deployment(program, modes))
            body = response.json()
        except Broken as error:
            return Compilation("crashed", f"deploy: {error}")
        if response.status < 500 and isinstance(body, dict):
            if body.get("success"):
                return Compilation("accepted")
            if errors := diagnostic(body):
                return Compilation("refused", errors)
        return Compilation("crashed", f"deploy: HTTP {response.status} with neither success nor a diagnostic")

    def run(self, program: Program, mode: str, heard: Callable[[str], None]) -> Reply:
        route = ROUTES[mode]
        stream = route.dialect(self._fields, heard) if route.dialect else None
        request = request_for(program, mode)
        wire = ""
        try:
            response = self._ask(request, stream.feed if stream else None, may_be_refused=bool(program.endpoint))
            wire = response.wire
            if program.endpoint:
                reply = self._read_of_own(program.endpoint, request, response, MODES[mode], stream)
            else:
                reply = self._read(response, MODES[mode], stream)
        except Broken as error:
            reply = Reply(error.outcome, str(error))
        return replace(reply, wire=wire)

    def _ask(self, request: RunRequest, feed: Feed | None = None, *, may_be_refused: bool = True) -> Response:
        url, headers = self._url + request.path, request.headers
        return self._client.request(
            request.method, url, request.body, self._seconds, feed, headers=headers, may_be_refused=may_be_refused
        )

    def _read_of_own(
        self, endpoint: Endpoint, request: RunRequest, response: Response, mode: Mode, stream: Stream | None
    ) -> Reply:
        """The answer of a case's own endpoint, with what HTTP shows of it."""
        if response.status >= 400:
            # A framework may word such a refusal, in any format.
            reply = Reply("failed", f"HTTP {response.status}: {_words_of(response, self._fields)}")
        else:
            reply = self._read(response, mode, stream)
        preflight = preflight_of(endpoint, request)
        allowed = _telling_headers(self._ask(preflight)) if preflight else None
        recorded = self._is_recorded(response) if endpoint.request.then_replay else None
        return replace(reply, http=Exchange(response.status, _telling_headers(response), allowed, recorded))

    def _is_recorded(self, response: Response) -> bool:
        trace = response.headers.get("x-axon-trace-id")
        if not trace:
            return False
        return self._ask(RunRequest(REPLAY.format(trace=quote(trace, safe="")), None, "GET")).status == 200

    def _read(self, response: Response, mode: Mode, stream: Stream | None) -> Reply:
        if stream and response.streamed:
            return stream.reply()
        body = response.json()
        reply = read_envelope(body, response.status, self._fields)
        if stream and response.status == 200:
            return replace(reply, framing=("the reply is not an event stream",))
        if mode.polls and reply.outcome == "completed":
            return self._poll(body, reply)
        return reply

    def _poll(self, started: dict[str, Json], reply: Reply) -> Reply:
        trace = str(started.get("trace_id"))
        if not re.fullmatch(r"[\w-]+", trace):
            raise Broken("garbled", "the reply has no trace to poll")
        deadline = Deadline(self._seconds)
        cursor = 0
        nodes: list[tuple[str, Json]] = []
        while True:
            page = self._page(trace, cursor, deadline)
            _extend(nodes, page.get("step_outputs"))
            moved = isinstance(page.get("cursor"), int) and page["cursor"] > cursor
            # The run has ended before the first poll, so a page with nothing new is the last.
            if page.get("complete") or not moved:
                break
            cursor = page["cursor"]
        reply = replace(reply, nodes=tuple(nodes), **reported(page, self._fields))
        last_step, last_output = nodes[-1] if nodes else ("", None)
        if reply.value is NOT_REPORTED and last_step == "return":
            return replace(reply, value=last_output)
        return reply

    def _page(self, trace: str, cursor: int, deadline: Deadline) -> dict[str, Json]:
        if deadline.passed:
            raise Broken("timed-out", f"polling does not end within {deadline.seconds:g} s")
        url = self._url + POLL.format(trace=trace, after=cursor, limit=PAGE)
        page = self._client.request("GET", url, None, deadline.left).json()
        if not isinstance(page, dict):
            raise Broken("garbled", "a poll's reply is not a JSON object")
        return page


def _words_of(refusal: Response, fields: Fields) -> str:
    try:
        return read_envelope(refusal.json(), refusal.status, fields).diagnostic
    except Broken:
        return refusal.body[:200].decode(errors="replace")


def _telling_headers(response: Response) -> dict[str, str]:
    return {name: value for name, value in response.headers.items() if name.startswith(_TELLING)}


def _extend(nodes: list[tuple[str, Json]], outputs: Json) -> None:
    """Add a page's outputs. A step's text may go on from the page before."""
    for position, item in enumerate(objects(outputs)):
        step, output = str(item.get("step")), item.get("output")
        if position == 0 and nodes and nodes[-1][0] == step:
            _, earlier = nodes.pop()
            output = f"{earlier}{output}"
        nodes.append((step, output))

"""The routes: deploying programs and choosing which flow a request runs, with which arguments."""

import itertools
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from urllib.parse import unquote

from conformance import __version__
from conformance.language import ParseError, tokens, tree
from conformance.reference.checker import Checker, parse_fragment
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.context import Context
from conformance.reference.database import SqlDatabase
from conformance.reference.delivery import Delivery, DeliveryParts
from conformance.reference.endpoints import Endpoints, Route
from conformance.reference.ledger import Ledger
from conformance.reference.messages import Refusal, Reply, Request, member
from conformance.reference.ports import Database, Json, Model, Ports, Tools
from conformance.reference.recent import Recent
from conformance.reference.values import as_text

_MODES = {"sse(openai)": "openai", "sse(kimi)": "openai", "sse(glm)": "openai", "sse(anthropic)": "anthropic"}


@dataclass(frozen=True)
class Deployment:
    program: tree.Program
    flow: tree.Flow
    filename: str
    backend: str
    version: int


@dataclass(frozen=True)
class ServiceParts(DeliveryParts):
    checker: type[Checker] = Checker
    ledger: type[Ledger] = Ledger
    delivery: type[Delivery] = Delivery
    endpoints: type[Endpoints] = Endpoints
    model: Callable[[str, Mapping[str, str]], Model] = HttpModel
    tools: Callable[[tree.Program, Mapping[str, str]], Tools] = HttpTools
    database: Callable[[], Database] = SqlDatabase


def _bound_by_path(pattern: str, path: str) -> dict[str, str] | None:
    """The value of each `{name}` in an endpoint's path, or None if a request's path does not fit it."""
    if pattern.count("/") != path.count("/"):
        return None
    bound = {}
    for wanted, segment in zip(pattern.split("/"), path.split("/"), strict=True):
        if wanted.startswith("{"):
            bound[wanted[1:-1]] = unquote(segment)
        elif wanted != unquote(segment):
            return None
    return bound


def _unreadable(source: str, error: ParseError) -> Refusal:
    """A fault of the lexer goes first, wherever it stands."""
    try:
        tokens(source)
    except ParseError as earlier:
        return Refusal(200, str(earlier), phase="lexer")
    return Refusal(200, str(error), phase="parser")


class Service:
    def __init__(self, parts: ServiceParts, environ: Mapping[str, str]) -> None:
        self.parts = parts
        self.environ = environ
        self.database = parts.database()
        self.ledger = parts.ledger()
        self.endpoints = parts.endpoints()
        self.flows: dict[str, Deployment] = {}
        self.routes: dict[tuple[str, str], tuple[tree.Endpoint, tree.Program]] = {}
        self.polls: Recent[str, Delivery] = Recent()
        self.traces = itertools.count(1)
        self.lock = threading.Lock()

    def handle(self, request: Request) -> Reply:
        match request.method, request.path.split("/")[1:]:
            case "GET", ["v1", "health"] | ["v1", "health", "live" | "ready"]:
                return {"status": "alive"}
            case "GET", ["v1", "version"]:
                names = {"server": "axon-reference", "runtime": "reference", "api_version": "v1"}
                return {"axon_version": __version__, **names}
            case "PUT", ["v1", "config"]:
                # There is no rate limit to switch off, nor anything else to set.
                return {"success": True, "changes": []}
            case "POST", ["v1", "deploy"]:
                return self.deploy(request.json())
            case "POST", ["v1", "execute"]:
                return self.execute(request)
            case "POST", ["v1", "execute", "sse"]:
                return self.execute_sse(request)
            case "POST", ["v1", "execute", "stream"]:
                return self.execute_polled(request)
            case "GET", ["v1", "execute", "stream", trace, "consume"]:
                return self.consume(trace, request.query)
            case "GET", ["v1", "replay", trace]:
                return self.endpoints.replay(trace)
        return self.endpoint(request)

    def compile(self, source: str) -> tree.Program:
        try:
            program = parse_fragment(source)
        except ParseError as error:
            raise _unreadable(source, error) from None
        if errors := [found for found in self.parts.checker(program).check() if not found.warning]:
            text = "; ".join(f"line {error.line}: {error.message}" for error in errors)
            raise Refusal(200, text, phase="type_checker", error_count=len(errors))
        return program

    def deploy(self, body: Json) -> Json:
        """All or nothing. A later program takes over the names and paths of an earlier one."""
        program = self.compile(member(body, "source", str))
        filename, backend = member(body, "filename", str, "deploy.axon"), member(body, "backend", str, "auto")
        versions = {}
        with self.lock:
            for flow in program.all(tree.Flow):
                versions[flow.name] = self.flows[flow.name].version + 1 if flow.name in self.flows else 1
                self.flows[flow.name] = Deployment(program, flow, filename, backend, versions[flow.name])
            # A copy, since requests read the routes without the lock.
            routes = dict(self.routes)
            for endpoint in program.all(tree.Endpoint):
                routes[endpoint.method or "", endpoint.path or ""] = endpoint, program
            self.routes = routes
            self.ledger = self.parts.ledger()
        return {
            "success": True,
            "deployed": list(versions),
            "flow_count": len(versions),
            "backend": backend,
            "versions": [{"flow": flow, "version": version} for flow, version in versions.items()],
            "warnings": [],
            "store_warnings": [],
        }

    def deployment(self, flow: str) -> Deployment:
        if flow not in self.flows:
            raise Refusal(200, f"flow '{flow}' is not deployed")
        return self.flows[flow]

    def delivery(self, deployed: Deployment, mode: str, backend: str, given: Json, request: Request) -> Delivery:
        model = self.parts.model(backend, self.environ)
        ports = Ports(model, self.parts.tools(deployed.program, self.environ), self.database, self.environ)
        held = request.capabilities()
        context = Context(deployed.program, deployed.flow, ports, mode, backend, held, self.ledger)
        return self.parts.delivery(context, self.arguments(given, mode), next(self.traces), self.parts)

    def arguments(self, given: Json, mode: str) -> dict[str, str]:
        return {name: as_text(value) for name, value in given.items()}

    def remote_call(self, request: Request, mode: str) -> Delivery:
        body, given = request.json(), {}
        for source in ("request_body", "request_query", "request_path"):
            given.update(member(body, source, dict, {}))
        deployed = self.deployment(member(body, "flow" if mode == "rpc" else "flow_name", str))
        return self.delivery(deployed, mode, member(body, "backend", str, "stub"), given, request)

    def execute(self, request: Request) -> Reply:
        delivery = self.remote_call(request, "rpc")
        declared = member(request.json(), "declared_output_type", str, "Any")
        return delivery.buffered(declared, self.deployment(delivery.context.flow.name).filename)

    def execute_sse(self, request: Request) -> Reply:
        try:
            return self.remote_call(request, "rpcsse").streamed
        except Refusal as refusal:
            if refusal.status != 200:
                raise
            dialect = self.parts.axon(0, "", "rpcsse")
            frames = dialect.opening() + dialect.closing({"trace_id": 0, **refusal.body})
            return lambda write: write("".join(frames).encode())

    def execute_polled(self, request: Request) -> Reply:
        delivery = self.remote_call(request, "poll")
        reply = delivery.polled()
        self.polls.keep(str(delivery.trace), delivery)
        return reply

    def consume(self, trace: str, query: Mapping[str, str]) -> Reply:
        after = query.get("after") or "0"
        limit = query.get("limit") or "100"
        if not all(re.fullmatch("[0-9]{1,18}", text) for text in (after, limit)):
            raise Refusal(400, "`after` and `limit` must be whole numbers")
        delivery = self.polls.get(trace)
        if delivery is None:
            return {"found": False, "tokens": []}
        return delivery.page(int(after), int(limit))

    def route(self, request: Request) -> Route:
        routes = self.routes
        # A path with fewer placeholders is the closer fit.
        for method, path in sorted(routes, key=lambda route: route[1].count("{")):
            bound = _bound_by_path(path, request.path)
            if bound is not None and self.answers(method, request):
                return Route(*routes[method, path], bound)
        raise Refusal(404, "axonendpoint_not_found", method=request.method, path=request.path)

    def answers(self, method: str, request: Request) -> bool:
        if request.method == "OPTIONS":
            return method == request.headers.get("access-control-request-method")
        return method == request.method

    def endpoint(self, request: Request) -> Reply:
        route = self.route(request)
        if origin := request.headers.get("origin"):
            request.reply_headers.update(self.endpoints.cors_headers(route, origin))
        if request.method == "OPTIONS":
            return {}
        given = self.endpoints.admit(route, request)
        key = self.endpoints.idempotency_key(route.endpoint, request)
        if key is None:
            return self.run(route.endpoint, given, request)
        if earlier := self.endpoints.replies.get(key):
            return earlier
        return self.endpoints.remembering(key, self.run(route.endpoint, given, request))

    def run(self, endpoint: tree.Endpoint, given: Json, request: Request) -> Reply:
        deployed = self.deployment(endpoint.execute or "")
        mode, backend = self.mode(endpoint), endpoint.backend or deployed.backend
        delivery = self.delivery(deployed, mode, backend, given, request)
        delivery.context = replace(delivery.context, ports=self.endpoints.in_time(endpoint, delivery.context.ports))
        request.reply_headers["X-Axon-Trace-Id"] = str(delivery.trace)
        self.endpoints.record(endpoint, str(delivery.trace), given)
        if mode != "json":
            return delivery.streamed
        declared = endpoint.output and (endpoint.output.argument or endpoint.output)
        reason = "endpoint_declared" if backend != "auto" else "server_default"
        envelope = delivery.buffered(str(declared or "Any"), deployed.filename)
        return {**envelope, "backend_resolution": {"backend": backend, "reason": reason}}

    def mode(self, endpoint: tree.Endpoint) -> str:
        if endpoint.transport is None or endpoint.transport == "json":
            return "json"
        return _MODES.get(endpoint.transport, "sse")

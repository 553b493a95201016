"""What an endpoint does round its flow: admitting a request, binding it, and its headers, time limit and records."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from conformance.language import tree
from conformance.language.endpoints import setting, timeout_seconds
from conformance.reference.dispatcher import JSON_TYPES
from conformance.reference.messages import Refusal, Reply, Request, Stream
from conformance.reference.ports import Failure, Json, Model, Ports, StreamingTools, ToolRequest, TunableModel
from conformance.reference.recent import Recent
from conformance.reference.values import number

JSON = "application/json"
_SHAPES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,), "array": (list,)}


class Route(NamedTuple):
    endpoint: tree.Endpoint
    program: tree.Program
    arguments: dict[str, str]
    """What the request's path binds."""


@dataclass(frozen=True)
class _InTime:
    """A model and tools that take no further call once the request's time is up."""

    ports: Ports
    ends_at: float

    def _require_time(self) -> None:
        if time.monotonic() > self.ends_at:
            raise Failure("the endpoint's timeout has passed")

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        self._require_time()
        return self.ports.model.reply(messages, tools)

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        self._require_time()
        return self.ports.tools.call(tool, arguments)

    def tuned(self, sampling: Json) -> Model:
        if not isinstance(self.ports.model, TunableModel):
            return self
        return replace(self, ports=replace(self.ports, model=self.ports.model.tuned(sampling)))

    def chunks(self, tool: tree.Tool, arguments: Json) -> Iterator[str]:
        self._require_time()
        if isinstance(self.ports.tools, StreamingTools):
            yield from self.ports.tools.chunks(tool, arguments)
        else:
            yield self.ports.tools.call(tool, arguments)


class Endpoints:
    def __init__(self) -> None:
        self.records: Recent[str, Json] = Recent()
        """For replay, by trace."""
        self.replies: Recent[tuple[str, str], Reply] = Recent()
        """By endpoint and idempotency key."""

    def admit(self, route: Route, request: Request) -> Json:
        """The flow's arguments, or raise `Refusal`."""
        endpoint = route.endpoint
        self.require_capabilities(endpoint, request)
        if request.method == "QUERY":
            self.require_media_type(request)
        body = request.json()
        if endpoint.body and not self.fits(body, endpoint.body, route.program):
            raise Refusal(400, "body_schema_violation", expected_type=str(endpoint.body))
        self.require_query(endpoint, request)
        return {**body, **request.query, **self.from_path(route)}

    def from_path(self, route: Route) -> dict[str, str]:
        return route.arguments

    def require_capabilities(self, endpoint: tree.Endpoint, request: Request) -> None:
        if missing := sorted(set(endpoint.requires) - request.capabilities()):
            raise Refusal(403, "missing_capability", missing=missing)

    def require_media_type(self, request: Request) -> None:
        request.reply_headers["Accept-Query"] = JSON
        given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if given != JSON:
            raise Refusal(415 if given else 400, f"a QUERY needs the content type {JSON}")

    def require_query(self, endpoint: tree.Endpoint, request: Request) -> None:
        for field in endpoint.query:
            text = request.query.get(field.name)
            value = None if text is None else _typed(text, field.type)
            # A query cannot spell a record, so no declared type is looked up.
            if not self.fits(value, field.type, tree.Program(())):
                raise Refusal(400, f"the query's field '{field.name}' must be {field.type}")

    def fits(self, value: Any, declared: tree.Type, program: tree.Program) -> bool:
        if value is None:
            return declared.optional or declared.name == "Any"
        if (record := program.find(tree.Record, declared.name)) and record.fields:
            fields = record.fields
            return isinstance(value, dict) and all(self.fits(value.get(f.name), f.type, program) for f in fields)
        if declared.name in JSON_TYPES and type(value) not in _SHAPES[JSON_TYPES[declared.name]]:
            return False
        if declared.name == "List" and declared.argument:
            return all(self.fits(item, declared.argument, program) for item in value)
        return True

    def cors_headers(self, route: Route, origin: str) -> dict[str, str]:
        policy = route.program.find(tree.Cors, route.endpoint.cors or "")
        scheme, _, host = origin.partition("://")
        as_a_wildcard = f"{scheme}://*.{host.partition('.')[2]}"
        if policy is None or {"*", origin, as_a_wildcard}.isdisjoint(policy.allow_origins):
            return {}
        headers = {
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Allow-Methods": ", ".join(policy.allow_methods),
            "Access-Control-Allow-Headers": ", ".join(policy.allow_headers),
            "Access-Control-Allow-Credentials": "true" if policy.allow_credentials else "",
            "Vary": "Origin",
        }
        return {name: value for name, value in headers.items() if value}

    def in_time(self, endpoint: tree.Endpoint, ports: Ports) -> Ports:
        seconds = timeout_seconds(endpoint)
        if seconds is None:
            return ports
        limited = _InTime(ports, time.monotonic() + seconds)
        return replace(ports, model=limited, tools=limited)

    def record(self, endpoint: tree.Endpoint, trace: str, arguments: Json) -> None:
        by_default = "true" if endpoint.method in ("POST", "PUT") else "false"
        if (setting(endpoint, "replay") or by_default) == "true":
            self.records.keep(trace, {"endpoint": endpoint.name, "request": arguments})

    def replay(self, trace: str) -> Json:
        if trace not in self.records:
            raise Refusal(404, "no request is recorded under that trace")
        return self.records[trace]

    def idempotency_key(self, endpoint: tree.Endpoint, request: Request) -> tuple[str, str] | None:
        key = request.headers.get("idempotency-key")
        return (endpoint.name, key) if key and request.method in ("POST", "PUT") else None

    def remembering(self, key: tuple[str, str], reply: Reply) -> Reply:
        """The reply, which the next request with this key gets as well."""
        if isinstance(reply, dict):
            self.replies.keep(key, reply)
            return reply
        stream: Stream = reply
        written: list[bytes] = []
        self.replies.keep(key, lambda write: write(b"".join(written)))

        def copying(write: Callable[[bytes], None]) -> None:
            def copy(data: bytes) -> None:
                written.append(data)
                write(data)

            stream(copy)

        return copying


def _typed(text: str, declared: tree.Type) -> Any:
    """A query holds only text. This is the value that it spells, where the type asks for one."""
    match JSON_TYPES.get(declared.name), number(text):
        case "integer" | "number", int(value) | float(value):
            return value
        case "boolean", _ if text in ("true", "false"):
            return text == "true"
    return text

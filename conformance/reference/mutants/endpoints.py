"""Faults in what an endpoint does round its flow."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from conformance.language import tree
from conformance.reference.checker import Checker
from conformance.reference.checker.base import Messages
from conformance.reference.endpoints import Endpoints, Route
from conformance.reference.messages import Refusal, Request
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Json, Ports
from conformance.reference.service import Service


def _streams(endpoint: tree.Endpoint) -> bool:
    return endpoint.transport not in (None, "json")


@mutant("json-alone-is-idempotent", "mode.endpoint", fragment=False)
class JsonAloneIsIdempotent(Endpoints):
    """A streamed request that repeats an idempotency key runs its flow again."""

    def idempotency_key(self, endpoint: tree.Endpoint, request: Request) -> tuple[str, str] | None:
        return None if _streams(endpoint) else super().idempotency_key(endpoint, request)


@mutant(
    "sse-requires-unchecked",
    *("manual.endpoint_requires", "mode.endpoint", "manual.endpoint_alike"),
    only="sse",
    fragment=False,
)
class SseRequiresUnchecked(Endpoints):
    """A streaming endpoint never looks at the caller's capabilities."""

    def require_capabilities(self, endpoint: tree.Endpoint, request: Request) -> None:
        if not _streams(endpoint):
            super().require_capabilities(endpoint, request)


@mutant("sse-never-recorded", "manual.endpoint_alike", "manual.endpoint_replay", only="sse", fragment=False)
class SseNeverRecorded(Endpoints):
    """Only buffered requests are kept for replay."""

    def record(self, endpoint: tree.Endpoint, trace: str, arguments: Json) -> None:
        if not _streams(endpoint):
            super().record(endpoint, trace, arguments)


@mutant("replay-false-ignored", "manual.endpoint_replay", fragment=False)
class ReplayFalseIgnored(Endpoints):
    """Every request is kept for replay, whatever its endpoint says."""

    def record(self, endpoint: tree.Endpoint, trace: str, arguments: Json) -> None:
        self.records[trace] = {"request": arguments}


@mutant("any-method-is-routed", "manual.endpoint_method", fragment=False)
class AnyMethodIsRouted(Service):
    """A route is found by its path alone."""

    def answers(self, method: str, request: Request) -> bool:
        return True


@mutant("path-left-encoded", "manual.endpoint_binding", fragment=False)
class PathLeftEncoded(Endpoints):
    """A segment of the path is bound with its percent signs."""

    def from_path(self, route: Route) -> dict[str, str]:
        return {name: quote(text, safe="") for name, text in route.arguments.items()}


@mutant("body-unchecked", "manual.endpoint_body", fragment=False)
class BodyUnchecked(Endpoints):
    """Any JSON object is taken to fit the type of `body:`."""

    def fits(self, value: Any, declared: tree.Type, program: tree.Program) -> bool:
        return isinstance(value, dict) or super().fits(value, declared, program)


@mutant("query-unchecked", "manual.endpoint_query", fragment=False)
class QueryUnchecked(Endpoints):
    """The types of `query:` are not looked at."""

    def require_query(self, endpoint: tree.Endpoint, request: Request) -> None:
        pass


@mutant("timeout-ignored", "manual.endpoint_timeout", fragment=False)
class TimeoutIgnored(Endpoints):
    """An endpoint's `timeout:` does nothing."""

    def in_time(self, endpoint: tree.Endpoint, ports: Ports) -> Ports:
        return ports


@mutant("media-type-refused-as-bad-request", "manual.query_media_type", fragment=False)
class MediaTypeRefusedAsBadRequest(Endpoints):
    """A QUERY of an unknown type gets 400, as one with none does."""

    def require_media_type(self, request: Request) -> None:
        try:
            super().require_media_type(request)
        except Refusal as refusal:
            raise Refusal(400, refusal.body["error"]) from None


@mutant("every-origin-let-in", "manual.cors", fragment=False)
class EveryOriginLetIn(Endpoints):
    """One permissive policy stands in front of all routes."""

    def cors_headers(self, route: Route, origin: str) -> dict[str, str]:
        return {"Access-Control-Allow-Origin": "*"}


@mutant("nested-write-taken-for-safe", "manual.query_is_safe", fragment=False)
class NestedWriteTakenForSafe(Checker):
    """Only the top level of a QUERY's flow is searched for writes."""

    def writes(self, flow: tree.Flow) -> Iterator[tree.Node]:
        return (write for write in super().writes(flow) if write in flow.body)


@mutant("unguarded-endpoint-compiles", "manual.endpoint_guarded", fragment=False)
class UnguardedEndpointCompiles(Checker):
    """An endpoint that says nothing of its guard is taken to be public."""

    def rule_endpoint_guard(self, node: tree.Endpoint) -> Messages:
        return iter(())


@mutant("credentials-for-every-origin", "manual.cors_credentials", fragment=False)
class CredentialsForEveryOrigin(Checker):
    """A policy's fields are checked one by one, and never together."""

    def rule_cors_credentials(self, node: tree.Cors) -> Messages:
        return iter(())

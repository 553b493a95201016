"""Other legal ways to serve an endpoint."""

from conformance.language import tree
from conformance.reference.endpoints import Endpoints, Route
from conformance.reference.messages import Refusal, Request
from conformance.reference.variations.declaration import variation


@variation("plainer-endpoints")
class PlainerEndpoints(Endpoints):
    """It ignores idempotency keys, refuses with 401 and 422, and tells a foreign page which origin is allowed."""

    def idempotency_key(self, endpoint: tree.Endpoint, request: Request) -> tuple[str, str] | None:
        return None

    def require_capabilities(self, endpoint: tree.Endpoint, request: Request) -> None:
        if endpoint.requires and not request.bearer:
            raise Refusal(401, "who are you?")
        super().require_capabilities(endpoint, request)

    def require_query(self, endpoint: tree.Endpoint, request: Request) -> None:
        try:
            super().require_query(endpoint, request)
        except Refusal:
            raise Refusal(422, "unprocessable") from None

    def cors_headers(self, route: Route, origin: str) -> dict[str, str]:
        policy = route.program.find(tree.Cors, route.endpoint.cors or "")
        if policy is None or not policy.allow_origins:
            return {}
        return super().cors_headers(route, origin) or {"Access-Control-Allow-Origin": policy.allow_origins[0]}

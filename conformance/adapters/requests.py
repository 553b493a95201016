"""The HTTP request that runs a flow, and how a case's own endpoint shapes it."""

import base64
import hashlib
import json
from dataclasses import dataclass, field
from typing import Final
from urllib.parse import quote, urlencode

from conformance.adapters.protocol import Program
from conformance.model.endpoint import Endpoint
from conformance.model.values import Json, canonical

_WITHOUT_A_BODY: Final = ("GET", "DELETE")


@dataclass(frozen=True)
class RunRequest:
    path: str
    body: Json
    method: str = "POST"
    headers: dict[str, str] = field(default_factory=dict)
    """Beside the usual ones, or in their place. One that is empty is left out."""


def place_of(endpoint: Endpoint, mode: str) -> tuple[str, str]:
    """Its name and its path in one mode.

    A path stays with its endpoint's name for good, since a server refuses it under another. So both have a digest.
    """
    digest = hashlib.sha256(f"{endpoint.method} {endpoint.path}".encode()).hexdigest()[:8]
    return f"Conformance_{mode}_{digest}", f"/conformance/{mode}-{digest}{endpoint.path}"


def request_to(endpoint: Endpoint, program: Program, mode: str) -> RunRequest:
    _, path = place_of(endpoint, mode)
    body = dict(program.args)
    for name in program.args:
        if f"{{{name}}}" in endpoint.path:
            path = path.replace(f"{{{name}}}", quote(_as_text(body.pop(name)), safe=""))
    if query := {name: _as_text(program.args[name]) for name in endpoint.request.query}:
        path += "?" + urlencode(query, quote_via=quote)
        body = {name: value for name, value in body.items() if name not in query}
    headers = dict(endpoint.request.headers)
    if endpoint.request.grants:
        headers["Authorization"] = f"Bearer {_token(endpoint.request.grants)}"
    has_body = bool(body) or endpoint.sent_method not in _WITHOUT_A_BODY
    return RunRequest(path, body if has_body else None, endpoint.sent_method, headers)


def preflight_of(endpoint: Endpoint, request: RunRequest) -> RunRequest | None:
    """What a browser asks first, if the request comes from a page."""
    origin = endpoint.header("origin")
    if not origin:
        return None
    headers = {"Origin": origin, "Access-Control-Request-Method": request.method, "Content-Type": ""}
    return RunRequest(request.path, None, "OPTIONS", headers)


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else canonical(value)


def _token(capabilities: tuple[str, ...]) -> str:
    """An unsigned JWT (RFC 7519, section 6)."""
    parts = ({"alg": "none"}, {"capabilities": capabilities})
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=").decode() for part in parts]
    return ".".join([*encoded, ""])

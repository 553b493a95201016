"""HTTP requests and replies as the service sees them."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from conformance.reference.ports import Json
from conformance.reference.values import load

Stream = Callable[[Callable[[bytes], None]], None]
"""Writes an event stream through the function that it is given."""

Reply = Json | Stream


class Refusal(Exception):
    """Ends a request before any flow runs."""

    def __init__(self, status: int, error: str, **details: Any) -> None:
        self.status = status
        self.body: Json = {"success": False, "error": error, **details}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    bearer: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    """By their names in lower case."""
    reply_headers: dict[str, str] = field(default_factory=dict)
    """Filled in while the request is served, and sent with a refusal too."""

    def json(self) -> Json:
        try:
            value = load(self.body or b"{}")
        except ValueError as error:
            raise Refusal(400, f"the request body is not JSON: {error}") from None
        if not isinstance(value, dict):
            raise Refusal(400, "the request body must be a JSON object")
        return value

    def capabilities(self) -> frozenset[str]:
        """The claim of a bearer JWT. Its signature is not checked: this runtime is for tests."""
        try:
            claims = load(base64.urlsafe_b64decode(self.bearer.split(".")[1] + "=="))
        except (IndexError, ValueError):
            return frozenset()
        match claims:
            case {"capabilities": list(held)}:
                return frozenset(map(str, held))
        return frozenset()


def member(body: Json, name: str, kind: type, default: Any = None) -> Any:
    """A field of a request body; with no default it is required."""
    value = default if body.get(name) is None else body[name]
    if not isinstance(value, kind):
        raise Refusal(422, f"the field '{name}' must be {'a string' if kind is str else 'an object'}")
    return value

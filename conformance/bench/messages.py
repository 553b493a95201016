"""An HTTP request to a spy, and its answer."""

import json
from dataclasses import dataclass, field
from typing import Final

from conformance.model.values import Json, loads

JSON: Final = "application/json"
STREAM: Final = "text/event-stream"


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    """A path with its query or, at the proxy trap, a whole URL or a host."""
    data: bytes = b""

    @property
    def path(self) -> str:
        return self.target.partition("?")[0].rstrip("/")

    @property
    def body(self) -> Json:
        """The body as JSON, or else as text."""
        try:
            return loads(self.data)
        except ValueError:
            return self.data.decode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Answer:
    body: str
    content_type: str = "text/plain; charset=utf-8"
    status: int = 200
    cut: bool = False
    """Promise more than `body`, then drop the connection."""
    headers: dict[str, str] = field(default_factory=dict)


def json_answer(body: Json) -> Answer:
    return Answer(json.dumps(body), JSON)

"""A spy's answer, on its way from a reply to the writes that carry it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Final, Literal, TypeVar

from conformance.model.values import Json

JSON: Final = "application/json"
STREAM: Final = "text/event-stream"
NDJSON: Final = "application/x-ndjson"
TEXT: Final = "text/plain; charset=utf-8"


class Hold(Enum):
    HOLD = "hold"


HOLD: Final = Hold.HOLD
"""Marks the place in an answer at which the spy waits. Without it, the spy waits before it answers."""

Frame = dict[str, Json]
Part = Frame | str | bytes | Hold
Speaker = Literal["model", "mcp", "tool"]

P = TypeVar("P", Frame, str, bytes)


@dataclass(frozen=True)
class Answer:
    parts: tuple[Part, ...]
    content_type: str = TEXT
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    speaker: Speaker = "tool"
    framing: Literal["length", "chunks", "close"] = "length"
    """How HTTP tells where the body ends."""
    cut: bool = False
    """Drop the connection before the body has ended."""
    accepted: str = ""
    """The request's `Accept` and `Accept-Encoding`."""
    trailers: dict[str, str] = field(default_factory=dict)
    early_hints: bool = False
    apart: bool = False
    """Whether the client should get the chance to read each write alone."""
    deliveries: tuple[str, ...] = ()
    """Those that have changed it."""

    @property
    def streams(self) -> bool:
        return self.content_type.startswith(STREAM)

    def with_parts(self, parts: Iterable[Part]) -> "Answer":
        return replace(self, parts=tuple(parts))

    def with_each(self, kind: type[P], change: Callable[[P], Iterable[Part]]) -> "Answer":
        """The answer with other parts in the place of each part of this kind."""
        parts: list[Part] = []
        for part in self.parts:
            parts += change(part) if isinstance(part, kind) else [part]
        return self.with_parts(parts)

    def with_header(self, name: str, value: str) -> "Answer":
        return replace(self, headers={**self.headers, name: value})


def event(data: str) -> str:
    return f"data: {data}\n\n"


def json_answer(body: Json, speaker: Speaker = "tool") -> Answer:
    return Answer((json.dumps(body, ensure_ascii=False),), JSON, speaker=speaker)

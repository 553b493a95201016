"""What a controller and its workers say to each other: tasks one way, events the other.

Both travel as one line of ASCII JSON. A worker then needs no shared disk, and no text from a runtime
can break the channel.
"""

import json
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, TypeVar

from conformance.bench.bench import Bench
from conformance.model import codec
from conformance.model.errors import ConformanceError, SetupError, Unavailable


class Event:
    """Something that happened on a worker. Each kind is a frozen dataclass."""


class Task:
    """A piece of a job that one worker does. Each kind is a frozen dataclass."""

    def run(self, bench: Bench) -> Iterator[Event]:
        raise NotImplementedError


@dataclass(frozen=True)
class WorkerFree(Event):
    """The worker has started, or has finished its task."""


@dataclass(frozen=True)
class Note(Event):
    text: str


@dataclass(frozen=True)
class WorkerStopped(Event):
    """The job cannot go on."""

    cause: str
    blocker: str
    unavailable: bool = False

    @classmethod
    def by(cls, error: Exception) -> Self:
        if isinstance(error, ConformanceError):
            return cls(str(error), error.blocker, isinstance(error, Unavailable))
        return cls(f"axon-conformance itself failed: {error!a}.", "internal_error")

    def error(self) -> SetupError:
        if self.unavailable:
            return Unavailable(self.cause, blocker=self.blocker)
        return SetupError(self.cause, blocker=self.blocker)


Message = TypeVar("Message", bound=Task | Event)


def pack(message: Task | Event) -> str:
    kind = type(message)
    return codec.line([f"{kind.__module__}:{kind.__qualname__}", codec.encode(message)])


def unpack(line: str, base: type[Message]) -> Message:
    name, data = json.loads(line)
    kind = pkgutil.resolve_name(name)
    if not issubclass(kind, base):
        raise TypeError(f"{name} is no {base.__name__}")
    message: Message = codec.decode(kind, data)
    return message

"""The three SSE dialects of axon-lang's wire, each read into one `Reply`."""

from collections.abc import Callable
from typing import Any, Final

from conformance.adapters.envelopes import diagnostic, failed, reported
from conformance.adapters.manifest import Fields
from conformance.adapters.responses import Broken, why_not_json
from conformance.adapters.sse import Event, SseParser
from conformance.adapters.tool_requests import ToolRequests
from conformance.model.observation import Outcome, Reply, Token
from conformance.model.values import Json, canonical, loads, objects

MAX_EVENTS: Final = 200_000

# These may differ from branch to branch by chance, so none of them can be a branch's key.
_NOT_LABELS: Final = {
    "token",
    "trace_id",
    "timestamp_ms",
    "created",
    "id",
    "index",
    "object",
    "model",
    "type",
}


def _object(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def _labels(data: dict[str, Json]) -> dict[str, str]:
    labels = {}
    for name, value in data.items():
        if name in _NOT_LABELS or name in ("choices", "delta", "content_block") or value is None:
            continue
        if isinstance(value, dict):
            labels.update({f"{name}.{key}": text for key, text in _labels(value).items()})
        else:
            labels[name] = value if isinstance(value, str) else canonical(value)
    return labels


class Stream:
    """Collects one streamed reply. A dialect says what each event means."""

    def __init__(self, fields: Fields, heard: Callable[[str], None]) -> None:
        self._fields, self._heard = fields, heard
        self._parser = SseParser()
        self._events = 0
        self._tokens: list[Token] = []
        self._requests = ToolRequests()
        self._faults: dict[str, None] = {}
        self._reported: dict[str, Any] = {}
        self._terminals = 0
        self._failed = False
        self._diagnostic = ""

    def feed(self, chunk: bytes) -> None:
        """Raises `Broken` once the stream has too many events."""
        for event in self._parser.feed(chunk):
            self._events += 1
            if self._events > MAX_EVENTS:
                raise Broken("timed-out", f"the stream has more than {MAX_EVENTS} events")
            self._event(event)

    def reply(self) -> Reply:
        self._parser.close()
        if self._terminals != 1:
            self._faults[f"{self._terminals or 'no'} terminal events"] = None
        return Reply(
            self._outcome(),
            self._diagnostic,
            tokens=tuple(self._tokens),
            tool_requests=self._requests.arguments(),
            framing=(*self._parser.faults, *self._faults),
            **self._reported,
        )

    def _outcome(self) -> Outcome:
        if self._failed:
            return "failed"
        return "completed" if self._terminals else "garbled"

    def _event(self, event: Event) -> None:
        if not event.data.strip():
            return
        try:
            data = loads(event.data)
        except ValueError as error:
            if self._known(event.name):
                self._faults[f"an event's data is not JSON: {why_not_json(error)}"] = None
            return
        self._read(event.name, _object(data))

    def _known(self, name: str) -> bool:
        raise NotImplementedError

    def _read(self, name: str, data: dict[str, Json]) -> None:
        raise NotImplementedError

    def _token(self, text: Json, data: dict[str, Json]) -> None:
        if isinstance(text, str) and text:
            if self._terminals:
                self._faults["a token follows the terminal event"] = None
            step = data.get("step")
            self._tokens.append(Token(text, step if isinstance(step, str) else "", _labels(data)))
            self._heard(text)

    def _ending(self, data: dict[str, Json]) -> None:
        self._reported.update(reported(data, self._fields))
        self._failed = self._failed or failed(data)
        self._diagnostic = self._diagnostic or diagnostic(data)


class AxonStream(Stream):
    def _known(self, name: str) -> bool:
        return name.startswith("axon.")

    def _read(self, name: str, data: dict[str, Json]) -> None:
        if name == "axon.token":
            self._token(data.get("token"), data)
        elif name == "axon.tool_call":
            for field in ("content", "arguments"):
                self._requests.add([data.get("step"), field], data.get("tool_name"), data.get(field))
        elif name in ("axon.complete", "axon.error"):
            self._terminals += 1
            self._failed = self._failed or name == "axon.error"
            self._ending(data)
        else:
            # The laws name no event for the value or the lineage, so any may carry them.
            self._reported.update(reported(data, self._fields))


class VendorStream(Stream):
    """A vendor's API ends a failed stream with an error frame. Many gateways send the usual end after that."""

    _after_error = False

    def _end(self) -> None:
        if not self._after_error:
            self._terminals += 1
        self._after_error = False

    def _error(self, error: Json) -> None:
        self._terminals += 1
        self._after_error = self._failed = True
        self._diagnostic = self._diagnostic or _error_words(error)

    def _event(self, event: Event) -> None:
        if event.name == "error" and not event.data.lstrip().startswith("{"):
            # Anthropic's SDK takes plain text here too.
            self._error(event.data)
        else:
            super()._event(event)

    def _read(self, name: str, data: dict[str, Json]) -> None:
        self._content(name, data)
        self._ending(_object(data.get("axon_metadata")))
        if name == "error" or data.get("error"):
            self._error(data.get("error") or data)

    def _content(self, name: str, data: dict[str, Json]) -> None:
        raise NotImplementedError


def _error_words(error: Json) -> str:
    """The message as it was written, since JSON would escape it, and then any other field that may say more."""
    if not isinstance(error, dict) or not isinstance(error.get("message"), str):
        return diagnostic({"error": error})
    words: str = error["message"]
    more = {name: value for name, value in error.items() if value and name not in ("message", "type")}
    return f"{words} {canonical(more)}" if more else words


class OpenAiStream(VendorStream):
    def _known(self, name: str) -> bool:
        return name in ("message", "error")

    def _event(self, event: Event) -> None:
        if event.data.strip() == "[DONE]":
            self._end()
        else:
            super()._event(event)

    def _content(self, name: str, data: dict[str, Json]) -> None:
        for choice in objects(data.get("choices")):
            delta = _object(choice.get("delta"))
            self._token(delta.get("content"), data)
            for call in objects(delta.get("tool_calls")):
                slot = [choice.get("index") or 0, call.get("index") or 0]
                self._requests.add(slot, call.get("id"), _object(call.get("function")).get("arguments"))


class AnthropicStream(VendorStream):
    def _known(self, name: str) -> bool:
        return name.startswith(("axon.", "message_", "content_block_", "error"))

    def _content(self, name: str, data: dict[str, Json]) -> None:
        if name == "content_block_start":
            block = _object(data.get("content_block"))
            self._token(block.get("text"), data)
            self._requests.add(data.get("index"), block.get("id"), block.get("input"))
        elif name == "content_block_delta":
            delta = _object(data.get("delta"))
            self._token(delta.get("text"), data)
            self._requests.add(data.get("index"), None, delta.get("partial_json"))
        elif name == "message_stop":
            self._end()

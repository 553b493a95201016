"""The three SSE dialects. A dialect's methods give frames; a delivery writes them."""

import json
import time
from abc import ABC, abstractmethod

from conformance.reference.context import Event
from conformance.reference.ports import Json, ToolRequest


class Dialect(ABC):
    def __init__(self, trace: int, backend: str, mode: str) -> None:
        self.trace = trace
        self.backend = backend
        self.mode = mode
        self.count = 0
        """Of what the dialect numbers: events for axon, tool calls for openai, blocks for anthropic."""

    def frame(self, name: str | None, data: Json) -> str:
        return (f"event: {name}\n" if name else "") + f"data: {self.encode(data)}\n\n"

    def encode(self, data: Json) -> str:
        return json.dumps(data, separators=(",", ":"))

    def branch(self, event: Event) -> Json:
        return {"branch_path": event.branch} if event.branch else {}

    def event(self, event: Event) -> list[str]:
        if isinstance(event.content, str):
            return self.token(event, event.content)
        return self.tool_call(event, event.content)

    def metadata(self, summary: Json) -> Json:
        return {**summary, "terminal_reason": "error" if "error" in summary else "stop"}

    @abstractmethod
    def opening(self) -> list[str]: ...

    @abstractmethod
    def token(self, event: Event, text: str) -> list[str]: ...

    @abstractmethod
    def tool_call(self, event: Event, request: ToolRequest) -> list[str]: ...

    @abstractmethod
    def closing(self, summary: Json) -> list[str]: ...


class AxonDialect(Dialect):
    def frame(self, name: str | None, data: Json) -> str:
        self.count += 1
        return f"id: {self.count}\n{super().frame(name, data)}"

    def origin(self, event: Event) -> Json:
        now = int(time.time() * 1000)
        return {"step": event.step, "trace_id": self.trace, "timestamp_ms": now, **self.branch(event)}

    def opening(self) -> list[str]:
        return ["retry: 5000\n\n"]

    def token(self, event: Event, text: str) -> list[str]:
        return [self.frame("axon.token", {**self.origin(event), "token": text})]

    def tool_call(self, event: Event, request: ToolRequest) -> list[str]:
        call = {"tool_name": request.name, "content": request.arguments}
        return [self.frame("axon.tool_call", {**self.origin(event), **call})]

    def closing(self, summary: Json) -> list[str]:
        if "error" in summary:
            return [self.frame("axon.error", {**summary, "recoverable": False})]
        return [self.frame("axon.complete", summary)]


class OpenAiDialect(Dialect):
    def chunk(self, delta: Json, extra: Json, finish: str | None = None) -> str:
        head = {"id": f"chatcmpl-axon-{self.trace:x}", "object": "chat.completion.chunk"}
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return self.frame(
            None, {**head, "created": int(time.time()), "model": self.backend, "choices": choices, **extra}
        )

    def opening(self) -> list[str]:
        return [self.chunk({"role": "assistant"}, {})]

    def token(self, event: Event, text: str) -> list[str]:
        return [self.chunk({"content": text}, self.branch(event))]

    def tool_call(self, event: Event, request: ToolRequest) -> list[str]:
        function = {"name": request.name, "arguments": request.arguments}
        call = {"index": self.count, "id": request.id, "type": "function", "function": function}
        self.count += 1
        return [self.chunk({"tool_calls": [call]}, self.branch(event))]

    def closing(self, summary: Json) -> list[str]:
        metadata = self.metadata(summary)
        done = "data: [DONE]\n\n"
        if "error" not in metadata:
            return [self.chunk({}, {"axon_metadata": metadata}, "stop"), done]
        # OpenAI's SDK knows a failure by this frame alone, and reads nothing after it.
        error = {"message": metadata["error"], "type": "server_error", "param": None, "code": None}
        return [self.chunk({}, {"axon_metadata": metadata}), self.frame(None, {"error": error}), done]


class AnthropicDialect(Dialect):
    """A text block stays open for as long as one step is speaking."""

    speaker: object = None

    def typed(self, name: str, **data: object) -> str:
        return self.frame(name, {"type": name, **data})

    def start_block(self, speaker: object, block: Json) -> list[str]:
        frames = self.stop_block()
        self.speaker = speaker
        return [*frames, self.typed("content_block_start", index=self.count, content_block=block)]

    def delta(self, event: Event, delta: Json) -> str:
        return self.typed("content_block_delta", index=self.count, delta=delta, **self.branch(event))

    def stop_block(self) -> list[str]:
        if self.speaker is None:
            return []
        stop = self.typed("content_block_stop", index=self.count)
        self.speaker = None
        self.count += 1
        return [stop]

    def opening(self) -> list[str]:
        message = {"id": f"msg_axon_{self.trace:x}", "type": "message", "role": "assistant", "content": []}
        usage = {"input_tokens": 0, "output_tokens": 0}
        return [self.typed("message_start", message={**message, "model": self.backend, "usage": usage})]

    def token(self, event: Event, text: str) -> list[str]:
        speaker = (event.step, event.branch)
        frames = [] if speaker == self.speaker else self.start_block(speaker, {"type": "text", "text": ""})
        return [*frames, self.delta(event, {"type": "text_delta", "text": text})]

    def tool_call(self, event: Event, request: ToolRequest) -> list[str]:
        frames = self.start_block(request, {"type": "tool_use", "id": request.id, "name": request.name, "input": {}})
        frames.append(self.delta(event, {"type": "input_json_delta", "partial_json": request.arguments}))
        return frames + self.stop_block()

    def closing(self, summary: Json) -> list[str]:
        metadata = self.metadata(summary)
        frames = [*self.stop_block(), self.typed("axon.metadata", axon_metadata=metadata)]
        if "error" in metadata:
            # As in Anthropic's API, this ends the stream in place of `message_stop`.
            return [*frames, self.typed("error", error={"type": "api_error", "message": metadata["error"]})]
        usage = {"output_tokens": summary.get("tokens_output", 0)}
        ending = self.typed("message_delta", delta={"stop_reason": "end_turn", "stop_sequence": None}, usage=usage)
        return [*frames, ending, self.typed("message_stop")]

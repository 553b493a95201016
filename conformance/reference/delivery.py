"""One run of a flow, delivered buffered, streamed or for polling."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from conformance.reference.audit import Audit
from conformance.reference.context import Context, Event
from conformance.reference.interpreter import Interpreter, InterpreterParts
from conformance.reference.ports import Json
from conformance.reference.wire import AnthropicDialect, AxonDialect, Dialect, OpenAiDialect

Write = Callable[[bytes], None]


@dataclass(frozen=True)
class DeliveryParts(InterpreterParts):
    interpreter: type[Interpreter] = Interpreter
    audit: type[Audit] = Audit
    axon: type[Dialect] = AxonDialect
    openai: type[Dialect] = OpenAiDialect
    anthropic: type[Dialect] = AnthropicDialect


class Delivery:
    def __init__(self, context: Context, arguments: Mapping[str, str], trace: int, parts: DeliveryParts) -> None:
        self.context = context
        self.arguments = arguments
        self.trace = trace
        self.parts = parts
        self.tokens: list[Event] = []
        self.started = time.monotonic()

    def run(self, listen: Callable[[Event], None] = lambda event: None) -> Audit:
        lock = threading.Lock()

        def emit(event: Event) -> None:
            with lock:
                if isinstance(event.content, str):
                    self.tokens.append(event)
                listen(event)

        context = replace(self.context, emit=emit)
        outcome = self.parts.interpreter(context, self.parts).run(self.arguments)
        return self.parts.audit(context, outcome)

    def metrics(self) -> Json:
        return {
            "backend": self.context.backend,
            "latency_ms": int((time.monotonic() - self.started) * 1000),
            "tokens_input": 0,
            "tokens_output": len(self.tokens),
        }

    def summary(self, audit: Audit) -> Json:
        return {
            "trace_id": self.trace,
            "flow": self.context.flow.name,
            "success": audit.error() is None,
            "steps_executed": len(audit.outcome.entries),
            **self.metrics(),
            **audit.report(),
        }

    def buffered(self, declared_type: str, filename: str) -> Json:
        envelope = self.run().envelope()
        metrics = {**self.metrics(), "flow_name": self.context.flow.name, "source_file": filename}
        framing = {"execution_metrics": metrics, "trace_id": f"{self.trace:016x}"}
        return {"ontological_type": declared_type, **envelope, **framing}

    def dialect(self) -> Dialect:
        vendors = {"openai": self.parts.openai, "anthropic": self.parts.anthropic}
        kind = vendors.get(self.context.mode, self.parts.axon)
        return kind(self.trace, self.context.backend, self.context.mode)

    def streamed(self, write: Write) -> None:
        dialect = self.dialect()
        self.send(dialect.opening(), write)
        audit = self.run(lambda event: self.send(dialect.event(event), write))
        self.send(dialect.closing(self.summary(audit)), write)

    def send(self, frames: list[str], write: Write) -> None:
        try:
            write("".join(frames).encode())
        except ConnectionError:
            self.client_left()

    def client_left(self) -> None:
        """The flow goes on, as a buffered one does."""

    def polled(self) -> Json:
        summary = self.summary(self.run())
        url = f"/v1/execute/stream/{self.trace}/consume"
        stream = {"topic": f"flow.stream.{self.trace}", "token_count": len(self.tokens), "consume_url": url}
        return {**summary, "stream": stream}

    def page(self, after: int, limit: int) -> Json:
        """Tokens count from 1, and an empty final one closes them. The joined texts cover the page only."""
        pieces = [*self.tokens, Event("", "")]
        tokens: list[Json] = []
        for index, event in enumerate(pieces[after : after + limit], after + 1):
            token: Json = {
                "token_index": index,
                "step_name": event.step,
                "content": event.content,
                "is_final": index == len(pieces),
                "flow_name": self.context.flow.name,
                "trace_id": self.trace,
            }
            if event.branch:
                token["branch_path"] = event.branch
            tokens.append(token)
        outputs: dict[str, str] = {}
        for token in tokens:
            if not token["is_final"]:
                outputs[token["step_name"]] = outputs.get(token["step_name"], "") + token["content"]
        cursor = after + len(tokens)
        return {
            "found": True,
            "trace_id": self.trace,
            "complete": cursor >= len(pieces),
            "cursor": cursor,
            "tokens": tokens,
            "tokens_returned": len(tokens),
            "total_tokens": len(pieces),
            "reconstructed_output": "".join(token["content"] for token in tokens),
            "step_outputs": [{"step": step, "output": output} for step, output in outputs.items()],
            "next_url": f"/v1/execute/stream/{self.trace}/consume?after={cursor}",
        }

"""Requests to an adapter program and its answers, matched by their ids. Several runs may be open at once.

There is no thread of our own: whoever waits for an answer reads the next line, and files it for whom it is.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Final

from pydantic import ValidationError

from conformance.adapters import stdio_messages as messages
from conformance.adapters.dialects import MAX_EVENTS
from conformance.adapters.responses import MAX_BYTES, why_not_json
from conformance.adapters.stdio_pipe import Pipe
from conformance.model import codec
from conformance.model.observation import Token
from conformance.model.values import Json, loads

# Room for all that a runtime may send, once the adapter has escaped it and wrapped each token.
MAX_ANSWER: Final = 4 * MAX_BYTES

SEE_SCHEMA: Final = "Compare it with docs/adapter-protocol.schema.json."
_KEEP_CAPS: Final = 'Past max_bytes or max_tokens it has to stop reading and answer "timed-out".'


class ProtocolFault(Exception):
    """The program broke the protocol."""

    def __init__(self, cause: str, hint: str, blocker: str = "adapter_garbled") -> None:
        super().__init__(cause)
        self.cause, self.hint, self.blocker = cause, hint, blocker


@dataclass
class Exchange:
    request: dict[str, Json]
    seconds: float
    heard: Callable[[str], None] | None = None
    tokens: list[Token] = field(default_factory=list)
    answer: messages.Message | None = None


class Conversation:
    def __init__(self, pipe: Pipe, protocol: int, masked: Callable[[str], str]) -> None:
        self.pipe = pipe
        self._protocol, self._masked = protocol, masked
        self._open: dict[int, Exchange] = {}
        self._turn = threading.Condition()
        self._someone_reads = False
        self._fault: ProtocolFault | None = None

    def post(self, exchange: Exchange) -> None:
        self._open[exchange.request["id"]] = exchange
        self._send(exchange.request, exchange)

    def leave(self, run: Exchange) -> None:
        if run.answer is None:
            self._send(messages.Leave(id=run.request["id"]).model_dump(), run)

    def _send(self, request: Json, exchange: Exchange) -> None:
        """A fault shows when the answer is waited for."""
        try:
            if self._fault is None:
                self.pipe.send(codec.line(request).encode(), exchange.seconds, MAX_ANSWER)
        except (TimeoutError, EOFError) as error:
            self._fault = self._as_fault(error, exchange)

    def answer(self, exchange: Exchange) -> messages.Message:
        """Raises `ProtocolFault`."""
        while True:
            with self._turn:
                self._turn.wait_for(lambda: exchange.answer is not None or not self._someone_reads)
                if exchange.answer is not None:
                    return exchange.answer
                if self._fault:
                    raise self._fault
                self._someone_reads = True
            try:
                self._file(self._read(self.pipe.receive()))
            except (ProtocolFault, OverflowError, TimeoutError, EOFError) as error:
                self._fault = self._as_fault(error, exchange)
            finally:
                with self._turn:
                    self._someone_reads = False
                    self._turn.notify_all()

    def _as_fault(self, error: Exception, exchange: Exchange) -> ProtocolFault:
        if isinstance(error, ProtocolFault):
            return error
        if isinstance(error, OverflowError):
            return ProtocolFault(f"it sent more than {MAX_ANSWER // 1024**2} MiB", _KEEP_CAPS, "adapter_floods")
        if isinstance(error, TimeoutError):
            cause = "it left a line unfinished for" if self.pipe.unfinished else "it gave no answer within"
            hint = 'It has to end and flush each line, and to answer "timed-out" itself when the runtime is too slow.'
            return ProtocolFault(f"{cause} {exchange.seconds:g} s", hint, "adapter_hangs")
        cause = self.pipe.process.ending() if self.pipe.process.wait(1) else "closed its output"
        hint = 'It has to outlive the runtime, and to answer "crashed" when that dies.'
        return ProtocolFault(f"it {cause}", hint, "adapter_died")

    def _file(self, answer: messages.Message) -> None:
        exchange = self._open.get(answer.id)
        if exchange is None:
            expected = " or ".join(map(str, list(self._open)))
            hint = "Each request gets one answer, which repeats its id."
            raise ProtocolFault(f"its answer does not have the request's id, {expected}", hint)
        if isinstance(answer, messages.TokenAnswer) and exchange.heard:
            exchange.tokens.append(answer.token)
            if len(exchange.tokens) > MAX_EVENTS:
                raise ProtocolFault(f"it sent more than {MAX_EVENTS} tokens", _KEEP_CAPS, "adapter_floods")
            exchange.heard(answer.token.text)
            return
        if isinstance(answer, messages.ReplyAnswer):
            tokens = tuple(exchange.tokens)
            if answer.reply.tokens not in ((), tokens):
                hint = 'Send each as a "token" when it arrives.'
                raise ProtocolFault("its reply lists other tokens than it sent", hint)
            answer = answer.model_copy(update={"reply": replace(answer.reply, tokens=tokens)})
        del self._open[answer.id]
        exchange.answer = answer

    def _read(self, line: bytes) -> messages.Message:
        try:
            data = loads(line)
        except ValueError as error:
            shown = self._masked(line.decode("utf-8", "backslashreplace"))[:120]
            hint = "Standard output is for answers alone: log to standard error."
            raise ProtocolFault(f"it wrote {shown!r}, which is not JSON ({why_not_json(error)})", hint) from None
        if not isinstance(data, dict):
            raise ProtocolFault("it wrote JSON that is not an object", SEE_SCHEMA)
        # Before anything else, since another version may differ in any other field.
        if data.get("type") == "hello" and codec.line(data.get("protocol")) != str(self._protocol):
            cause = f"it speaks protocol {codec.line(data.get('protocol'))[:20]}, and its runner says {self._protocol}"
            hint = f"Set `protocol` in the runner to the adapter's. This suite speaks 1 to {messages.NEWEST_PROTOCOL}."
            raise ProtocolFault(cause, hint, "adapter_version")
        try:
            return messages.read_answer(data)
        except ValidationError as error:
            first = error.errors()[0]
            fault = self._masked(f"{'.'.join(map(str, first['loc'])) or 'type'}: {first['msg']}")[:300]
            raise ProtocolFault(f"its answer does not fit the protocol at {fault}", SEE_SCHEMA) from None

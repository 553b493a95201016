"""The adapter for a program in any language, which speaks JSON lines on its standard input and output.

One process serves one life of the runtime. What the runtime does wrong comes back as an answer and
is judged; what the program does wrong ends the job with one diagnosis, and is never a verdict.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import ConfigDict, Field

from conformance.adapters import stdio_messages as messages
from conformance.adapters.dialects import MAX_EVENTS
from conformance.adapters.executable import environment, find_program, locate, python_needs
from conformance.adapters.manifest import Manifest, Seconds
from conformance.adapters.protocol import Program, Running, Target, Throttled, Wiring
from conformance.adapters.responses import MAX_BYTES
from conformance.adapters.stdio_conversation import SEE_SCHEMA, Conversation, Exchange, ProtocolFault
from conformance.adapters.stdio_pipe import Pipe
from conformance.files import Strict, validate
from conformance.model.errors import SetupError, Unavailable
from conformance.model.observation import Compilation, Reply
from conformance.model.run import Identity
from conformance.model.values import Json
from conformance.system.process import Journal, last_words

A = TypeVar("A", bound=messages.Message)


class Options(Strict):
    model_config = ConfigDict(extra="ignore")

    program: Annotated[list[str], Field(min_length=1)]
    inherit: list[str] = []
    grace_seconds: Seconds = 10


class Settings(Strict):
    options: Options


@dataclass(frozen=True)
class _OpenRun:
    adapter: "StdioAdapter"
    conversation: Conversation
    exchange: Exchange

    def reply(self) -> Reply:
        return self.adapter.answer(self.conversation, self.exchange, messages.ReplyAnswer).reply

    def leave(self) -> None:
        self.conversation.leave(self.exchange)


class StdioAdapter:
    def __init__(self, manifest: Manifest, target: Target) -> None:
        self._manifest, self._target = manifest, target
        place = str(Path(manifest.folder) / "runner.toml")
        self._options = validate(Settings, {"options": manifest.options}, lambda _: place).options
        self._program = _find_program(manifest, self._options.program)
        local = target.binary or (manifest.command and not target.url)
        self._command = locate(manifest, target.binary) if local else []
        self._conversation: Conversation | None = None
        self._journal = Journal()
        self._asked = 0
        self._started = False
        self._secrets = {target.auth_token: "<token>", target.url: "<url>"}

    def identify(self) -> Identity:
        try:
            return self._ask(messages.Identify(), messages.IdentityAnswer).identity
        finally:
            # A bench that runs no case is never stopped.
            if not self._started:
                self.stop()

    def start(self, wiring: Wiring) -> None:
        self.stop()
        self._secrets[wiring.dsn] = "<dsn>"
        self._ask(messages.Start(wiring=wiring, env=environment(self._manifest, wiring)), messages.StartedAnswer)
        self._started = True

    def stop(self) -> None:
        self._close(patient=True)

    def alive(self) -> bool:
        return self._started and self._ask(messages.Alive(), messages.AliveAnswer).alive

    def log(self) -> str:
        return self._masked(self._journal.take())

    def check(self, source: str) -> Compilation | None:
        answer = self._ask(messages.Check(source=source), messages.CompilationAnswer, messages.UnsupportedAnswer)
        return answer.compilation if isinstance(answer, messages.CompilationAnswer) else None

    def outline(self, source: str) -> Json:
        answer = self._ask(messages.Outline(source=source), messages.OutlineAnswer, messages.UnsupportedAnswer)
        return answer.outline if isinstance(answer, messages.OutlineAnswer) else None

    def deploy(self, program: Program) -> Compilation:
        return self._ask(messages.Deploy(program=program), messages.CompilationAnswer).compilation

    def run(self, program: Program, mode: str, heard: Callable[[str], None]) -> Reply:
        return self.begin(program, mode, heard).reply()

    def begin(self, program: Program, mode: str, heard: Callable[[str], None]) -> Running:
        conversation = self._conversation or self._open()
        return _OpenRun(self, conversation, self._post(conversation, messages.Run(program=program, mode=mode), heard))

    def _close(self, *, patient: bool) -> None:
        conversation, self._conversation, self._started = self._conversation, None, False
        if conversation:
            conversation.pipe.close(patient=patient)

    def _open(self) -> Conversation:
        # Whatever the program inherits, a careless one hands on to the runtime: model keys, say.
        env = {name: os.environ[name] for name in ("PATH", *self._options.inherit) if name in os.environ}
        env |= python_needs(self._manifest, self._program)
        protocol = self._manifest.adapter_protocol
        pipe = Pipe(self._program, env, self._journal)
        self._conversation = conversation = Conversation(pipe, protocol, self._masked)
        hello = messages.Hello(
            protocol=protocol,
            command=self._command,
            env=environment(self._manifest, None),
            url=self._target.url,
            auth_token=self._target.auth_token,
            modes=list(self._target.modes),
            options=self._manifest.options,
            max_bytes=MAX_BYTES,
            max_tokens=MAX_EVENTS,
        )
        self._ask(hello, messages.HelloAnswer)
        return conversation

    def _ask(self, request: messages.Request, *kinds: type[A]) -> A:
        conversation = self._conversation or self._open()
        return self.answer(conversation, self._post(conversation, request), *kinds)

    def _post(
        self, conversation: Conversation, request: messages.Request, heard: Callable[[str], None] | None = None
    ) -> Exchange:
        limits = self._manifest.limits
        seconds = limits.start_seconds if isinstance(request, messages.Hello | messages.Start) else limits.run_seconds
        self._asked += 1
        numbered: dict[str, Json] = request.model_dump() | {"id": self._asked, "seconds": seconds}
        if "program" in numbered and numbered["program"]["endpoint"] is None:
            # An adapter of protocol 1 may refuse a key that it does not know.
            del numbered["program"]["endpoint"]
        exchange = Exchange(numbered, seconds + self._options.grace_seconds, heard)
        conversation.post(exchange)
        return exchange

    def answer(self, conversation: Conversation, exchange: Exchange, *kinds: type[A]) -> A:
        asked = exchange.request["type"]
        try:
            answer = conversation.answer(exchange)
        except ProtocolFault as fault:
            raise self._give_up(conversation.pipe, asked, fault) from None
        except BaseException:
            # The program is in the middle of something, and would keep the next request waiting.
            self._close(patient=False)
            raise
        if isinstance(answer, kinds):
            return answer
        if isinstance(answer, messages.ThrottledAnswer) and asked in ("deploy", "run"):
            raise Throttled(seconds=answer.wait_seconds)
        if isinstance(answer, messages.ErrorAnswer):
            self.stop()
            kind = Unavailable if answer.unavailable else SetupError
            raise kind(self._masked(answer.message)[:2000], self._masked(answer.hint)[:2000], blocker=answer.blocker)
        unfitting = ProtocolFault(f'it sent "{vars(answer)["type"]}", which is no answer to that', SEE_SCHEMA)
        raise self._give_up(conversation.pipe, asked, unfitting)

    def _give_up(self, pipe: Pipe, request: str, fault: ProtocolFault) -> SetupError:
        """End the program, and return the one diagnosis."""
        self._close(patient=False)
        message = f'The adapter program of the runner "{self._manifest.name}" failed on "{request}": {fault.cause}.'
        log = self._masked(pipe.process.log())
        if log.strip():
            message += f" Its standard error ends: {last_words(log).rstrip('.')}."
        return SetupError(message, fault.hint, blocker=fault.blocker)

    def _masked(self, text: str) -> str:
        """Done before any cut, which could leave half a secret for the bench's redaction to miss."""
        for secret, name in self._secrets.items():
            text = text.replace(secret, name) if secret else text
        return text


def _find_program(manifest: Manifest, words: list[str]) -> list[str]:
    first, *rest = map(manifest.expand, words)
    found = find_program(first, Path(manifest.folder))
    if not found:
        raise SetupError(
            f'The runner "{manifest.name}" needs {first}, which was not found or is not executable.',
            "Install it, or correct options.program in the runner.",
            blocker="adapter_not_found",
        )
    return [str(found), *rest]

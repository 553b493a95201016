"""The adapter for a program in any language, which speaks JSON lines on its standard input and output.

One process serves one life of the runtime. What the runtime does wrong comes back as an answer and
is judged; what the program does wrong ends the job with one diagnosis, and is never a verdict.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Final, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from conformance.adapters import stdio_messages as messages
from conformance.adapters.dialects import MAX_EVENTS
from conformance.adapters.executable import environment, find_program, locate, python_needs
from conformance.adapters.manifest import Manifest, Seconds
from conformance.adapters.protocol import Program, Target, Throttled, Wiring
from conformance.adapters.responses import MAX_BYTES, why_not_json
from conformance.adapters.stdio_pipe import Pipe
from conformance.files import Strict, validate
from conformance.model import codec
from conformance.model.errors import SetupError, Unavailable
from conformance.model.observation import Compilation, Reply, Token
from conformance.model.run import Identity
from conformance.model.values import Json, loads
from conformance.system.process import last_words

# Room for all that a runtime may send, once the adapter has escaped it and wrapped each token.
MAX_ANSWER: Final = 4 * MAX_BYTES

A = TypeVar("A", bound=messages.Message)


class Options(Strict):
    model_config = ConfigDict(extra="ignore")

    program: Annotated[list[str], Field(min_length=1)]
    inherit: list[str] = []
    grace_seconds: Seconds = 10


class Settings(Strict):
    options: Options


class ProtocolFault(Exception):
    """The program broke the protocol."""

    def __init__(self, cause: str, hint: str, blocker: str = "adapter_garbled") -> None:
        super().__init__(cause)
        self.cause, self.hint, self.blocker = cause, hint, blocker


class StdioAdapter:
    def __init__(self, manifest: Manifest, target: Target) -> None:
        self._manifest, self._target = manifest, target
        place = str(Path(manifest.folder) / "runner.toml")
        self._options = validate(Settings, {"options": manifest.options}, lambda _: place).options
        self._program = _find_program(manifest, self._options.program)
        local = target.binary or (manifest.command and not target.url)
        self._command = locate(manifest, target.binary) if local else []
        self._pipe: Pipe | None = None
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

    def check(self, source: str) -> Compilation | None:
        answer = self._ask(messages.Check(source=source), messages.CompilationAnswer, messages.UnsupportedAnswer)
        return answer.compilation if isinstance(answer, messages.CompilationAnswer) else None

    def outline(self, source: str) -> Json:
        answer = self._ask(messages.Outline(source=source), messages.OutlineAnswer, messages.UnsupportedAnswer)
        return answer.outline if isinstance(answer, messages.OutlineAnswer) else None

    def deploy(self, program: Program) -> Compilation:
        return self._ask(messages.Deploy(program=program), messages.CompilationAnswer).compilation

    def run(self, program: Program, mode: str, heard: Callable[[str], None]) -> Reply:
        return self._ask(messages.Run(program=program, mode=mode), messages.ReplyAnswer, heard=heard).reply

    def _close(self, *, patient: bool) -> None:
        pipe, self._pipe, self._started = self._pipe, None, False
        if pipe:
            pipe.close(patient=patient)

    def _open(self) -> Pipe:
        # Whatever the program inherits, a careless one hands on to the runtime: model keys, say.
        env = {name: os.environ[name] for name in ("PATH", *self._options.inherit) if name in os.environ}
        env |= python_needs(self._manifest, self._program)
        self._pipe = pipe = Pipe(self._program, env)
        hello = messages.Hello(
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
        return pipe

    def _ask(self, request: messages.Request, *kinds: type[A], heard: Callable[[str], None] | None = None) -> A:
        pipe = self._pipe or self._open()
        limits = self._manifest.limits
        starting = isinstance(request, messages.Hello | messages.Start)
        self._asked += 1
        numbered = {"id": self._asked, "seconds": limits.start_seconds if starting else limits.run_seconds}
        data: dict[str, Json] = request.model_dump() | numbered
        try:
            answer = self._exchange(pipe, data, heard)
        except ProtocolFault as fault:
            raise self._give_up(pipe, data["type"], fault) from None
        except BaseException:
            # Its answer is still to come, and would be taken for that of the next request.
            self._close(patient=False)
            raise
        if isinstance(answer, kinds):
            return answer
        if isinstance(answer, messages.ThrottledAnswer) and isinstance(request, messages.Deploy | messages.Run):
            raise Throttled(seconds=answer.wait_seconds)
        if isinstance(answer, messages.ErrorAnswer):
            self.stop()
            kind = Unavailable if answer.unavailable else SetupError
            raise kind(self._masked(answer.message)[:2000], self._masked(answer.hint)[:2000], blocker=answer.blocker)
        unfitting = ProtocolFault(f'it sent "{vars(answer)["type"]}", which is no answer to that', _SEE_SCHEMA)
        raise self._give_up(pipe, data["type"], unfitting)

    def _give_up(self, pipe: Pipe, request: str, fault: ProtocolFault) -> SetupError:
        """End the program, and return the one diagnosis."""
        self._close(patient=False)
        message = f'The adapter program of the runner "{self._manifest.name}" failed on "{request}": {fault.cause}.'
        log = self._masked(pipe.process.log())
        if log.strip():
            message += f" Its standard error ends: {last_words(log).rstrip('.')}."
        return SetupError(message, fault.hint, blocker=fault.blocker)

    def _exchange(self, pipe: Pipe, request: Json, heard: Callable[[str], None] | None) -> messages.Message:
        seconds = request["seconds"] + self._options.grace_seconds
        tokens: list[Token] = []
        try:
            pipe.send(codec.line(request).encode(), seconds, MAX_ANSWER)
            while isinstance(answer := self._read(pipe.receive()), messages.TokenAnswer) and heard:
                tokens.append(answer.token)
                if len(tokens) > MAX_EVENTS:
                    raise ProtocolFault(f"it sent more than {MAX_EVENTS} tokens", _KEEP_CAPS, "adapter_floods")
                heard(answer.token.text)
        except OverflowError:
            raise ProtocolFault(
                f"it sent more than {MAX_ANSWER // 1024**2} MiB", _KEEP_CAPS, "adapter_floods"
            ) from None
        except TimeoutError:
            cause = "it left a line unfinished for" if pipe.unfinished else "it gave no answer within"
            hint = 'It has to end and flush each line, and to answer "timed-out" itself when the runtime is too slow.'
            raise ProtocolFault(f"{cause} {seconds:g} s", hint, "adapter_hangs") from None
        except EOFError:
            cause = pipe.process.ending() if pipe.process.wait(1) else "closed its output"
            hint = 'It has to outlive the runtime, and to answer "crashed" when that dies.'
            raise ProtocolFault(f"it {cause}", hint, "adapter_died") from None
        if not isinstance(answer, messages.ReplyAnswer):
            return answer
        if answer.reply.tokens not in ((), tuple(tokens)):
            raise ProtocolFault("its reply lists other tokens than it sent", 'Send each as a "token" when it arrives.')
        return answer.model_copy(update={"reply": replace(answer.reply, tokens=tuple(tokens))})

    def _read(self, line: bytes) -> messages.Message:
        try:
            data = loads(line)
        except ValueError as error:
            shown = self._masked(line.decode("utf-8", "backslashreplace"))[:120]
            hint = "Standard output is for answers alone: log to standard error."
            raise ProtocolFault(f"it wrote {shown!r}, which is not JSON ({why_not_json(error)})", hint) from None
        if not isinstance(data, dict):
            raise ProtocolFault("it wrote JSON that is not an object", _SEE_SCHEMA)
        # Before anything else, since another version may differ in any other field.
        if data.get("type") == "hello" and codec.line(data.get("protocol")) != str(messages.PROTOCOL):
            cause = f"it speaks protocol {codec.line(data.get('protocol'))[:20]}, and we speak {messages.PROTOCOL}"
            raise ProtocolFault(cause, "Use an adapter and a suite of the same protocol.", "adapter_version")
        try:
            answer = messages.read_answer(data)
        except ValidationError as error:
            first = error.errors()[0]
            fault = self._masked(f"{'.'.join(map(str, first['loc'])) or 'type'}: {first['msg']}")[:300]
            raise ProtocolFault(f"its answer does not fit the protocol at {fault}", _SEE_SCHEMA) from None
        if answer.id != self._asked:
            hint = "Each request gets one answer, which repeats its id."
            raise ProtocolFault(f"its answer does not have the request's id, {self._asked}", hint)
        return answer

    def _masked(self, text: str) -> str:
        """Done before any cut, which could leave half a secret for the bench's redaction to miss."""
        for secret, name in self._secrets.items():
            text = text.replace(secret, name) if secret else text
        return text


_SEE_SCHEMA: Final = "Compare it with docs/adapter-protocol.schema.json."
_KEEP_CAPS: Final = 'Past max_bytes or max_tokens it has to stop reading and answer "timed-out".'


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

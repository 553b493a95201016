"""The adapter for any runtime with axon-lang's command line and HTTP wire."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Final

from conformance.adapters import releases
from conformance.adapters.client import Client
from conformance.adapters.executable import Executable, Release, environment
from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Program, Running, Target, Throttled, Wiring
from conformance.adapters.responses import Broken
from conformance.adapters.routes import Routes
from conformance.model.errors import SetupError, Unavailable
from conformance.model.modes import MODES
from conformance.model.observation import Compilation, Reply
from conformance.model.run import Identity
from conformance.model.values import Json
from conformance.system.clock import Deadline
from conformance.system.process import Journal, Process, last_words
from conformance.system.scratch import Scratch, reserved_port

# A server that is already running has to be told where the spies are before we start.
URL_MODEL_PORT: Final = 18434
URL_TOOLS_PORT: Final = 18435
URL_NOTE: Final = "The server was not ours to restart, and the programs that we deployed stay on it."


@dataclass(frozen=True)
class _OwnClient:
    """A run on a connection of its own."""

    client: Client
    run: Callable[[], Reply]

    def reply(self) -> Reply:
        with closing(self.client):
            return self.run()

    def leave(self) -> None:
        self.client.leave()


class HttpAdapter:
    def __init__(self, manifest: Manifest, target: Target) -> None:
        self._manifest, self._target = manifest, target
        self._journal = Journal()
        is_local = target.binary or not target.url
        self._executable = Executable(manifest, target.binary, self._journal) if is_local else None
        self._open = ExitStack()
        self._process: Process | None = None
        self._routes: Routes | None = None
        self._wiring: Wiring | None = None
        self.url = ""
        """Where the runtime listens, once it is started."""

    def identify(self) -> Identity:
        url = self._target.url
        if url:
            release = self._remote_release(url)
        else:
            assert self._executable is not None
            release = self._executable.release()
        identity = Identity(
            release.name,
            release.version,
            notes=releases.notes(self._manifest, release.version),
            model_port=releases.model_port(self._manifest, release.version, self._target.modes),
        )
        if not url:
            return identity
        return replace(
            identity,
            notes=(*identity.notes, URL_NOTE),
            model_port=identity.model_port or URL_MODEL_PORT,
            tools_port=URL_TOOLS_PORT,
            restartable=False,
        )

    def _connect(self, url: str, stack: ExitStack) -> Routes:
        client = stack.enter_context(closing(Client(self._target.auth_token)))
        self.url = url
        return Routes(client, url, self._manifest)

    def _remote_release(self, url: str) -> Release:
        with ExitStack() as stack:
            try:
                body = self._connect(url, stack).version()
            except Broken as error:
                raise Unavailable(
                    f"No AXON server answers at the given --url: {error}.",
                    "Start it, or correct the address.",
                    blocker="server_unreachable",
                ) from None
            except Throttled as limit:
                raise Unavailable(
                    "The server at --url answers 429 Too Many Requests.",
                    f"Try again in {limit.seconds:g} s.",
                    blocker="rate_limited",
                ) from None
        if not isinstance(body, dict) or not isinstance(body.get("axon_version"), str):
            raise SetupError(
                "The server at --url gives no AXON version.", "Check the address.", blocker="not_a_runtime"
            )
        name = self._manifest.name
        if name == "reference":
            # Without --runner, someone else's server must not be reported as our reference.
            name = str(body.get("server") or "unknown")[:60]
        return Release(name, body["axon_version"])

    def start(self, wiring: Wiring) -> None:
        self.stop()
        self._wiring = wiring
        if self._target.url:
            # Its settings are its owner's, so its rate limit stays on.
            self._routes = self._connect(self._target.url, self._open)
            return
        try:
            self._routes = self._serve(wiring)
        except SetupError as error:
            # Another program can take the port between our choosing it and the runtime binding it.
            if "in use" not in error.message:
                raise
            self._routes = self._serve(wiring)
        with suppress(Broken, Throttled):
            self._routes.lift_rate_limit()

    def _serve(self, wiring: Wiring) -> Routes:
        assert self._executable is not None
        port = self._open.enter_context(reserved_port())
        seconds = self._manifest.limits.start_seconds
        folder = self._open.enter_context(closing(Scratch())).path
        command = [*self._executable.command, "serve", "--port", str(port)]
        self._process = process = Process(command, environment(self._manifest, wiring), folder, journal=self._journal)
        self._open.callback(process.stop)
        routes = self._connect(f"http://127.0.0.1:{port}", self._open)
        deadline = Deadline(seconds)
        while not routes.healthy(seconds):
            if process.wait(0.003):
                raise SetupError(
                    f"`{command[0]} serve` {process.ending()} before it listened, and printed: "
                    f"{last_words(process.log())}",
                    "The suite needs a build that includes the HTTP server.",
                    blocker="server_does_not_start",
                )
            if deadline.passed:
                raise SetupError(
                    f"`{command[0]} serve` did not answer /v1/health/live within {seconds:g} s.",
                    "If it is only slow, raise limits.start_seconds in the runner.",
                    blocker="server_does_not_start",
                )
        return routes

    def stop(self) -> None:
        self._process = self._routes = None
        self._open.close()

    def alive(self) -> bool:
        return self._routes is not None and (self._process is None or self._process.alive)

    def log(self) -> str:
        return self._journal.take()

    def check(self, source: str) -> Compilation | None:
        return self._executable.check(source) if self._executable else None

    def outline(self, source: str) -> Json:
        return self._executable.outline(source) if self._executable else None

    def deploy(self, program: Program) -> Compilation:
        assert self._routes is not None
        return self._routes.deploy(program, self._target.modes)

    def run(self, program: Program, mode: str, heard: Callable[[str], None]) -> Reply:
        assert self._routes is not None and self._wiring is not None
        if MODES[mode].served:
            return self._routes.run(program, mode, heard)
        if self._executable is None:
            raise SetupError(
                f"The {mode} mode needs an executable.",
                "Give --binary, or leave the mode out.",
                blocker="binary_not_found",
            )
        return self._executable.run(program, self._wiring)

    def begin(self, program: Program, mode: str, heard: Callable[[str], None]) -> Running:
        client = Client(self._target.auth_token)
        routes = Routes(client, self.url, self._manifest)
        return _OwnClient(client, partial(routes.run, program, mode, heard))

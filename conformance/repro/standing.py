"""A case's world, kept up for a runtime that its maintainer starts and calls by hand."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Final

from conformance.adapters import Manifest, Target, Wiring
from conformance.adapters.description import private_texts
from conformance.adapters.executable import FILE, RUN_ARGUMENTS, environment, with_run
from conformance.adapters.requests import RunRequest
from conformance.adapters.routes import DEPLOY, PAGE, POLL, deployment, request_for
from conformance.bench.addresses import without_passwords
from conformance.bench.histories import PlannedRequest, rounds_of
from conformance.bench.player import program_of
from conformance.bench.recording import Recording
from conformance.bench.runtime import MODEL_KEY
from conformance.bench.spies import Spies
from conformance.bench.stores import Stores
from conformance.delivery import STREAM
from conformance.files import write_text
from conformance.model.case import Case
from conformance.model.modes import MODES
from conformance.model.observation import Call
from conformance.model.stretch import shrunk, stretched
from conformance.model.values import Json, canonical
from conformance.report.text import clipped
from conformance.system.scratch import Scratch

LONGEST_INLINE: Final = 200
"""A longer body goes in a file."""


@dataclass(frozen=True)
class Step:
    """Something for the user to do."""

    about: str
    command: str = ""


class StandingWorld:
    """The spies and the tables. `arrived` is told of each call, on the spy's own thread."""

    def __init__(
        self, case: Case, manifest: Manifest, target: Target, model_port: int | None, arrived: Callable[[Call], None]
    ) -> None:
        self.case, self._manifest, self._arrived = case, manifest, arrived
        with ExitStack() as stack:
            self.folder = stack.enter_context(closing(Scratch())).path
            stores = stack.enter_context(closing(Stores(manifest, target)))
            self._database = stores.database() if case.uses_database else None
            self._spies = spies = stack.enter_context(closing(Spies(target.spy_host, model_port)))
            self.reset()
            self._open = stack.pop_all()
        dsn = self._database.dsn if self._database else ""
        wiring = Wiring(spies.model_url, spies.tools_url, spies.proxy_url, dsn, "" if case.keyless else MODEL_KEY)
        self.environment = environment(manifest, wiring)

    def close(self) -> None:
        self._open.close()

    def reset(self) -> None:
        """As before any run: every script unused, and the tables with their first rows."""
        self._spies.recording.replied()
        if self._database:
            self._database.load(replace(self.case, tables=stretched(self.case.tables, self.case.stretch)))
        # We are not the client, so no answer can wait for a token to reach it.
        patience = self._manifest.limits.barrier_seconds
        self._spies.recording = Recording(self.case, streamed=False, patience=patience, on_arrival=self._arrived)

    def hold(self) -> None:
        self._spies.recording.gate_is_shut = True

    def let_go(self) -> None:
        self._spies.recording.open_gate()

    def rows(self) -> dict[str, list[Json]]:
        return shrunk(self._database.rows(self.case), self.case.stretch) if self._database else {}

    @property
    def shown_environment(self) -> dict[str, str]:
        """Without secrets, which only the starting script has."""
        private = private_texts(self._manifest, only_by_name=True)
        shown = {}
        for name, value in self.environment.items():
            shown[name] = private.get(value) or without_passwords(value)
        return shown

    def saved(self, name: str, text: str) -> str:
        """The path of a file that lasts as long as this world."""
        write_text(self.folder / name, text)
        return str(self.folder / name)

    def starter(self) -> list[str]:
        """The words that run whatever follows them with that environment, and nothing else but `PATH`."""
        settings = " \\\n  ".join(shlex.quote(f"{name}={value}") for name, value in self.environment.items())
        return ["sh", self.saved("wired.sh", f'exec env -i PATH="$PATH" \\\n  {settings} \\\n  "$@"\n')]


class Instructions:
    """The commands by which to run a world's case on axon-lang's command line and wire."""

    def __init__(self, world: StandingWorld, runtime: list[str], port: int, modes: tuple[str, ...]) -> None:
        self._world, self._port, self._modes = world, port, modes
        self._runtime = [*world.starter(), *runtime]
        self._files = 0

    def steps(self) -> Iterator[Step]:
        case = self._world.case
        serve = shlex.join([*self._runtime, "serve", "--port", str(self._port)])
        yield Step("Start the runtime. A debugger goes before its executable.", serve)
        if case.compile:
            source = self._world.saved(FILE, case.source)
            yield Step("Compile the program.", shlex.join([*self._runtime, "check", source]))
        yield self._deploy(case)
        if case.compile:
            return
        for mode in self._modes:
            if case.requests and MODES[mode].served:
                yield from self._history(mode)
            else:
                yield from self._run(case, mode, f"Run it in {mode}.")

    def _deploy(self, case: Case, about: str = "Deploy the program.") -> Step:
        named = {request.mode for request in self._world.case.requests}
        body = deployment(program_of(case), (*self._modes, *named))
        return Step(about, self._curl(RunRequest(DEPLOY, body)))

    def _run(self, case: Case, mode: str, about: str) -> Iterator[Step]:
        if not MODES[mode].served:
            source = self._world.saved(FILE, with_run(program_of(case)))
            arguments = [source if word == FILE else word for word in RUN_ARGUMENTS]
            yield Step(about, shlex.join([*self._runtime, *arguments]))
            return
        yield Step(about, self._curl(request_for(program_of(case), mode), streams=MODES[mode].streams))
        if MODES[mode].polls:
            page = self._url(POLL.format(trace="TRACE", after=0, limit=PAGE))
            yield Step("Fetch its output, with the reply's trace_id for TRACE.", shlex.join(["curl", "-s", page]))

    def _history(self, mode: str) -> Iterator[Step]:
        deployed = self._world.case.source
        for together in rounds_of(self._world.case, mode):
            if together[0].case.source != deployed:
                deployed = together[0].case.source
                yield self._deploy(together[0].case, "Deploy the edited program.")
            is_held = len(together) > 1 or together[0].request.leaves
            if is_held:
                yield Step("Type `hold` here, so that each of the next runs waits at its first call.")
            for planned in together:
                yield from self._run(planned.case, planned.mode, _about(planned, mode))
            if is_held:
                yield Step("Type `go` here.")
        if deployed != self._world.case.source:
            yield self._deploy(self._world.case, "Deploy the first program again.")

    def _url(self, path: str) -> str:
        return f"http://127.0.0.1:{self._port}{path}"

    def _curl(self, request: RunRequest, *, streams: bool = False) -> str:
        words = ["curl", "-sN", self._url(request.path)]
        if request.method != "POST":
            words += ["-X", request.method]
        headers = {"Content-Type": "application/json"}
        if streams:
            headers["Accept"] = STREAM
        for name, value in request.headers.items():
            headers[name.title()] = value
        for name, value in headers.items():
            # To curl, a header with no value is one to leave out.
            words += ["-H", f"{name}: {value}".strip()]
        if request.body is not None:
            words += ["-d", self._data(request.body)]
        return shlex.join(words)

    def _data(self, body: Json) -> str:
        data = json.dumps(body)
        # A terminal gets such a text in another spelling, which would be another request.
        if len(data) > LONGEST_INLINE or "::" in data or "##" in data:
            self._files += 1
            return "@" + self._world.saved(f"request-{self._files}.json", data)
        return data


def _about(planned: PlannedRequest, mode: str) -> str:
    leaving = " Hang up with Ctrl-C once its call has arrived." if planned.request.leaves else ""
    return f"Request {planned.number} of the history in {mode}.{leaving}"


def call_line(call: Call) -> str:
    who = f"tool {call.name}" if call.kind == "tool" else f"model {call.name}".strip()
    answer = f"asks for a tool with {canonical(call.asked)}" if call.asked is not None else canonical(call.answer)
    notes = ["fails"] if call.failed else []
    if call.barrier:
        notes.append("waits for another call")
    remark = f"  ({', '.join(notes)})" if notes else ""
    return f"{who}  {clipped(canonical(call.body), 600)}  ->  {clipped(answer, 200)}{remark}"

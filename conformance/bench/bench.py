"""Running one case in every mode."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import TracebackType
from typing import Final, Self

from conformance.adapters import Identity, Program, Target, Throttled
from conformance.adapters.loader import load_adapter
from conformance.adapters.manifest import load_manifest
from conformance.bench.recording import Recording
from conformance.bench.redaction import steady
from conformance.bench.runtime import Runtime
from conformance.bench.stores import Stores
from conformance.bench.variants import renamed, twin_of
from conformance.clauses import judge, mode_to_repeat, own_clause
from conformance.model.case import Case
from conformance.model.editions import NEWEST_EDITION
from conformance.model.errors import ConformanceError, InputError, SetupError, Unavailable
from conformance.model.modes import COMPILE, MODES, Mode
from conformance.model.observation import Compilation, Gap, Observation, Reply, Trial
from conformance.model.run import Stage
from conformance.model.verdict import Result
from conformance.system.scratch import require_room

WATCH_SECONDS: Final = 0.04
SETTLE_SECONDS: Final = 0.25
THROTTLE_WAIT: Final = 10
THROTTLE_TRIES: Final = 14


@dataclass(frozen=True)
class Setup:
    """All that it takes to build a bench, on this machine or another."""

    target: Target = field(default_factory=Target)
    identity: Identity | None = None
    """Given where it is known already, since hashing a binary takes time."""
    modes_without_arguments: tuple[str, ...] = ()
    """Optional modes that drop a request's arguments. They run only the cases that are about that."""
    database_fault: tuple[str, str] | None = None
    """The message and the blocker, where the store cases are known not to run."""
    temporary_server: bool = False
    """Whether the target's database server is another bench's temporary cluster."""
    edition: int = NEWEST_EDITION
    """The edition whose clauses judge what the bench observes."""


def _can_run(mode: Mode, case: Case) -> bool:
    """Whether a mode has all that a case takes, and shows enough for the case's clause."""
    if case.args and not mode.takes_arguments:
        return False
    if case.facts.tools and not mode.runs_tools:
        return False
    # Of a program that we cannot read, we do not know whether it has a tool.
    if not mode.served and (case.output or not case.facts.parsed):
        return False
    return own_clause(case).judges_mode(mode)


class Bench:
    """A runtime, its spies and a database. Each starts when a case first needs it."""

    def __init__(
        self, setup: Setup, notify: Callable[[str], None] = lambda _: None, stores: Stores | None = None
    ) -> None:
        self.setup, self.notify = setup, notify
        self.modes = setup.target.modes
        self.manifest = load_manifest(setup.target.runner)
        driven = replace(setup.target, modes=tuple(mode for mode in self.modes if mode in self.manifest.modes))
        self.adapter = load_adapter(self.manifest, driven)
        self.identity = setup.identity or self.adapter.identify()
        self.runtime = Runtime(self.adapter, self.identity, self.manifest, setup.target)
        self.stores = stores or Stores(self.manifest, setup.target)
        self.stores.temporary = setup.temporary_server
        if setup.database_fault:
            self.stores.fault = Unavailable(setup.database_fault[0], blocker=setup.database_fault[1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        try:
            self.runtime.close()
        finally:
            self.stores.close()

    def stopped(self, name: str, error: ConformanceError) -> Stage:
        """The stage at which an error ended a job, with no secret in its words."""
        stage = Stage.stopped(name, error)
        return replace(stage, detail=self.runtime.redactor.text(stage.detail))

    def local_workers(self, wanted: int) -> int:
        if wanted > 1 and self.identity.exclusive:
            self.notify("Using one worker, since this runtime reaches the spies only on fixed ports.")
            return 1
        return wanted

    def run(self, case: Case, *, fresh: bool = False, control: bool = False) -> Result:
        """Observe a case and judge it."""
        return judge(self.observe(case, fresh=fresh, control=control), self.modes)

    def observe(self, case: Case, *, fresh: bool = False, control: bool = False) -> Trial:
        """With `fresh`, on a new runtime and with a wait for late effects; with `control`, one mode twice.

        Raises `SetupError` if the runtime cannot be started, or the disk is full.
        """
        for _ in range(THROTTLE_TRIES):
            try:
                trial = self._observe(case, fresh=fresh, control=control)
                require_room()
                # The case is the user's own text, and stays as it is.
                observed = self.runtime.redactor.record(replace(trial, case=Case("", "")))
                return replace(observed, case=case)
            except Throttled:
                self.runtime.stop()
                if not self.identity.restartable:
                    self.notify(f"The server's rate limit is reached; trying again in {THROTTLE_WAIT} s.")
                    time.sleep(THROTTLE_WAIT)
        raise Unavailable(
            "The runtime keeps answering 429 Too Many Requests.",
            "Turn off its rate limit, then use --resume.",
            blocker="rate_limited",
        )

    def _observe(self, case: Case, *, fresh: bool, control: bool) -> Trial:
        wanted = (COMPILE,) if case.compile else self.modes
        gaps = {mode: gap for mode in wanted if (gap := self._gap(case, mode))}
        modes = [mode for mode in wanted if mode not in gaps]
        trial = Trial(case, gaps=gaps, edition=self.setup.edition)
        if not modes:
            return trial
        try:
            if case.uses_database:
                self.stores.database()
            if fresh:
                self.runtime.stop()
            if case.compile:
                return self._compile(trial)
            return self._play(trial, modes, watch=fresh, control=control)
        except SetupError as error:
            if error is not self.stores.fault and error.blocker != "database_lost":
                raise
            self.stores.fault = error
            lost = Gap("blocked", str(error), error.blocker)
            return replace(trial, gaps=gaps | dict.fromkeys(modes, lost))
        except InputError as error:
            return replace(trial, gaps=gaps | dict.fromkeys(modes, Gap("error", str(error))))

    def _gap(self, case: Case, mode: str) -> Gap | None:
        if missing := [need for need in case.needs if need not in self.manifest.capabilities]:
            return Gap("unsupported", f"the runner does not declare the capability {missing[0]}")
        if mode != COMPILE and mode not in self.manifest.modes:
            return Gap("unsupported", "the runner does not declare this mode")
        if mode != COMPILE and not _can_run(MODES[mode], case):
            return Gap("unsupported", "the command line takes no argument and reaches no tool")
        if (
            mode in self.setup.modes_without_arguments
            and case.args
            and not own_clause(case).bench.modes_that_drop_arguments
        ):
            return Gap("blocked", "this mode drops a request's arguments")
        if not self.identity.restartable and (case.stateful or case.keyless or self.runtime.reshaped(case)):
            return Gap("blocked", "the case needs a fresh server, and we cannot restart this one")
        return None

    def _program(self, case: Case) -> Program:
        return Program(case.source, case.flow, case.args, case.output)

    def _deploy(self, case: Case, *, fresh: bool = False) -> Compilation:
        database = self.stores.opened
        if database and (case.uses_database or "axonstore" in case.source) and not self.stores.fault:
            database.load(case)
        self.runtime.prepare(case, database.dsn if database else "", fresh=fresh)
        self.runtime.count_request()
        deployed = self.adapter.deploy(self._program(case))
        if deployed.outcome == "crashed":
            self.runtime.stop()
        return deployed

    def _compile(self, trial: Trial) -> Trial:
        case = renamed(trial.case, self.manifest.fields.confidence)
        twin = twin_of(case)
        return replace(
            trial,
            checked=self.adapter.check(case.source),
            deployed=self._deploy(case),
            twin_compiled=self._deploy(twin) if twin else None,
        )

    def _play(self, trial: Trial, modes: list[str], *, watch: bool, control: bool) -> Trial:
        case = renamed(trial.case, self.manifest.fields.confidence)
        needs = own_clause(case).bench
        wait = WATCH_SECONDS if watch else 0
        if needs.late_effects:
            wait = SETTLE_SECONDS
        deployed, runs = self._runs(case, [*modes, modes[0]] if control else modes, wait)
        trial = replace(trial, deployed=deployed, observations=tuple(runs[: len(modes)]))
        if len(runs) > len(modes):
            trial = replace(trial, control=runs[-1])
        if mode := mode_to_repeat(trial):
            _, again = self._runs(case, [mode], 0)
            trial = replace(trial, repeat=again[0] if again else None)
        twin = twin_of(case)
        if twin and deployed.outcome == "refused":
            return replace(trial, twin_compiled=self._deploy(twin))
        if twin and case.twin and (needs.twin_runs or case.twin.alike):
            twin_compiled, twin_runs = self._runs(twin, modes, 0)
            return replace(trial, twin_compiled=twin_compiled, twin_observations=tuple(twin_runs))
        return trial

    def _runs(self, case: Case, modes: list[str], wait: float) -> tuple[Compilation, list[Observation]]:
        runs: list[Observation] = []
        for mode in modes:
            if not runs or case.stateful or not runs[-1].reply.answered:
                deployed = self._deploy(case, fresh=case.stateful)
                # After a refusal the program before this one would answer.
                if deployed.outcome != "accepted":
                    break
            elif case.uses_database:
                self.stores.database().load(case)
            runs.append(self._run(case, mode, wait))
        return deployed, runs

    def _run(self, case: Case, mode: str, wait: float) -> Observation:
        recording = Recording(case, streamed=MODES[mode].streams, patience=self.manifest.limits.barrier_seconds)
        self.runtime.spies.recording = recording
        self.runtime.count_request()
        reply = self.adapter.run(self._program(case), mode, recording.heard)
        recording.replied()
        said = reply.diagnostic
        reply = replace(reply, diagnostic=steady(said))
        raw_diagnostic = "" if said == reply.diagnostic else said
        if not reply.answered:
            # A run goes on after its client has left, and would write into the next case's tables.
            self.runtime.stop()
        rows = self._rows(case)
        if wait:
            time.sleep(wait)
        late_writes = bool(wait) and self._rows(case) != rows
        if reply.answered and not self.adapter.alive():
            reply = Reply("crashed", "the runtime died after it had answered", wire=reply.wire)
        return Observation(mode, reply, recording.calls(), rows, bool(wait), late_writes, raw_diagnostic)

    def _rows(self, case: Case) -> dict[str, list[object]]:
        if not case.uses_database:
            return {}
        theirs = self.manifest.fields.confidence
        return {
            table: [{"_confidence" if key == theirs else key: cell for key, cell in row.items()} for row in rows]
            for table, rows in self.stores.database().rows(case).items()
        }

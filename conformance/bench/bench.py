"""Running one case in every mode."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import TracebackType
from typing import Final, Self

from conformance.adapters import Identity, Target, Throttled
from conformance.adapters.loader import load_adapter
from conformance.adapters.manifest import load_manifest
from conformance.bench.histories import HistoryPlayer
from conformance.bench.player import Player
from conformance.bench.runtime import Runtime
from conformance.bench.stores import Stores
from conformance.bench.variants import renamed, twin_of, unworded_moves
from conformance.clauses import judge, mode_to_repeat, own_clause
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION
from conformance.model.endpoint import Endpoint
from conformance.model.errors import ConformanceError, InputError, SetupError, Unavailable
from conformance.model.modes import COMPILE, MODES, Mode
from conformance.model.observation import Gap, Observation, Reply, Trial
from conformance.model.run import Stage
from conformance.model.verdict import Result
from conformance.system.scratch import require_room

WATCH_SECONDS: Final = 0.04
SETTLE_SECONDS: Final = 0.25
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
    edition: int | None = None
    """The edition whose clauses judge what the bench observes. By default the newest that the adapter can drive."""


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
        self.edition = setup.edition or self.manifest.newest_edition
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
        result = judge(self.observe(case, fresh=fresh, control=control), self.modes)
        if result.trial.log and not any(verdict.status in ("fail", "blocked", "error") for verdict in result.verdicts):
            # Nobody reads the log of a case that passed.
            return replace(result, trial=replace(result.trial, log=""))
        return result

    def observe(self, case: Case, *, fresh: bool = False, control: bool = False) -> Trial:
        """With `fresh`, on a new runtime and with a wait for late effects; with `control`, one mode twice.

        Raises `SetupError` if the runtime cannot be started, or the disk is full.
        """
        for _ in range(THROTTLE_TRIES):
            try:
                # What was printed before belongs to no case.
                self.adapter.log()
                trial = self._observe(case, fresh=fresh, control=control)
                require_room()
                # The case is the user's own text, and stays as it is.
                observed = self.runtime.redactor.record(replace(trial, case=Case("", "")))
                return replace(observed, case=case, log=self.runtime.log())
            except Throttled as refusal:
                self.runtime.stop()
                if not self.identity.restartable:
                    self.notify(f"{refusal.reason}; trying again in {refusal.seconds:g} s.")
                    time.sleep(refusal.seconds)
        raise Unavailable(
            "The runtime keeps answering 429 Too Many Requests.",
            "Turn off its rate limit.",
            blocker="rate_limited",
        )

    def _observe(self, case: Case, *, fresh: bool, control: bool) -> Trial:
        wanted = (COMPILE,) if case.compile else self.modes
        gaps = {mode: gap for mode in wanted if (gap := self._gap(case, mode))}
        modes = [mode for mode in wanted if mode not in gaps]
        trial = Trial(case, gaps=gaps, edition=self.edition)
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
        if moves := unworded_moves(case, self.manifest.replies):
            return Gap("unsupported", f"the runner does not say how to word the move {moves[0]}, under [replies]")
        if mode != COMPILE and mode not in self.manifest.modes:
            return Gap("unsupported", "the runner does not declare this mode")
        if mode != COMPILE and not _can_run(MODES[mode], case):
            return Gap("unsupported", "the command line takes no argument and reaches no tool")
        if case.endpoint and (gap := self._gap_at_endpoint(case.endpoint, mode)):
            return gap
        if (
            mode in self.setup.modes_without_arguments
            and case.args
            and not own_clause(case).bench.modes_that_drop_arguments
        ):
            return Gap("blocked", "this mode drops a request's arguments")
        if case.requests and (gap := self._gap_in_history(case, mode)):
            return gap
        leaves = any(request.leaves for request in case.requests)
        if not self.identity.restartable and (case.stateful or case.keyless or leaves or self.runtime.reshaped(case)):
            return Gap("blocked", "the case needs a fresh server, and we cannot restart this one")
        return None

    def _gap_at_endpoint(self, endpoint: Endpoint, mode: str) -> Gap | None:
        if not MODES[mode].is_an_endpoint:
            return Gap("unsupported", "this mode does not go through a declared endpoint")
        if endpoint.request.grants and self.setup.target.auth_token:
            return Gap("blocked", "the request needs a bearer token of its own, and the server takes only --auth-token")
        return None

    def _gap_in_history(self, case: Case, mode: str) -> Gap | None:
        if self.manifest.adapter_protocol < 2:
            return Gap("blocked", "the adapter speaks protocol 1, which has no way to overlap runs or to leave one")
        if not MODES[mode].served:
            return Gap("unsupported", "the command line is no server")
        for request in case.requests:
            if request.mode and not (request.mode in self.modes and request.mode in self.manifest.modes):
                return Gap("unsupported", f"one of its requests is in the mode {request.mode}, which is not run")
        return None

    @property
    def _player(self) -> Player:
        return Player(self.adapter, self.runtime, self.stores, self.manifest, self.edition)

    def _compile(self, trial: Trial) -> Trial:
        case = renamed(trial.case.calm, self.manifest.fields.confidence)
        twin = twin_of(case)
        return replace(
            trial,
            checked=self.adapter.check(case.source),
            deployed=self._player.deploy(case),
            twin_compiled=self._player.deploy(twin) if twin else None,
        )

    def _play(self, trial: Trial, modes: list[str], *, watch: bool, control: bool) -> Trial:
        written = renamed(trial.case, self.manifest.fields.confidence)
        case, player = written.calm, self._player
        needs = own_clause(case).bench
        wait = WATCH_SECONDS if watch else 0
        if needs.late_effects:
            wait = SETTLE_SECONDS
        deployed, runs = player.runs(case, [*modes, modes[0]] if control else modes, wait)
        trial = replace(trial, deployed=deployed, observations=tuple(runs[: len(modes)]))
        if len(runs) > len(modes):
            trial = replace(trial, control=runs[-1])
        if mode := mode_to_repeat(trial):
            _, again = player.runs(case, [mode])
            trial = replace(trial, repeat=again[0] if again else None)
        if self.edition > FIRST_EDITION:
            trial = self._play_further(trial, written)
        if control and (trial.rough or trial.histories):
            # A clock that a table reads may have moved on only now, so the control has to come last.
            _, again = player.runs(case, modes[:1], wait)
            trial = replace(trial, control=again[0] if again else trial.control)
        twin = twin_of(case)
        if twin and deployed.outcome == "refused":
            return replace(trial, twin_compiled=player.deploy(twin))
        if twin and case.twin and (needs.twin_runs or case.twin.alike):
            twin_compiled, twin_runs = player.runs(twin, modes)
            return replace(trial, twin_compiled=twin_compiled, twin_observations=tuple(twin_runs))
        return trial

    def _play_further(self, trial: Trial, case: Case) -> Trial:
        """The rough runs and the histories, in the modes whose calm run gave an answer to compare them with."""
        answered = [run for run in trial.observations if run.reply.answered]
        if case.is_rough and answered:
            trial = replace(trial, rough=self._rough_runs(case, [run.mode for run in answered]))
        if case.requests:
            watches = own_clause(case).bench.flows_that_were_left
            settle = SETTLE_SECONDS * 2 if watches else 0
            histories = [HistoryPlayer(self._player, case.calm, run, settle).play() for run in answered]
            trial = replace(trial, histories=tuple(histories))
        return trial

    def _rough_runs(self, case: Case, modes: list[str]) -> tuple[Observation, ...]:
        deployed, runs = self._player.runs(case, modes)
        # A compiler may draw the line at a stretched program, which is then the answer in every mode.
        refusal = Reply("failed" if deployed.outcome == "refused" else "crashed", deployed.errors)
        return (*runs, *(Observation(mode, refusal) for mode in modes[len(runs) :]))

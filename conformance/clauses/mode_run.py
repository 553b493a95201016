"""One mode's run of a case, as a clause sees it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from conformance.clauses.aspects import NOISE_PRONE, project
from conformance.clauses.noise import Noise
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION
from conformance.model.facts import Facts
from conformance.model.modes import MODES, Mode
from conformance.model.observation import Call, History, Observation, Reply, Trial
from conformance.model.values import NOT_REPORTED, Json, canonical, same


@dataclass(frozen=True, eq=False)
class ModeRun:
    trial: Trial
    observation: Observation
    is_own_case: bool = False
    """Whether the case names the clause that is looking."""
    _projections: dict[tuple[str, int], tuple[Observation, Json]] = field(default_factory=dict)
    """Shared by the runs of a trial, so that each aspect of each is worked out once.

    An entry keeps its observation alive, or another could come to have the same id.
    """

    @classmethod
    def each(cls, trial: Trial) -> list["ModeRun"]:
        projections: dict[tuple[str, int], tuple[Observation, Json]] = {}
        return [cls(trial, observation, _projections=projections) for observation in trial.observations]

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def facts(self) -> Facts:
        return self.trial.case.facts

    @property
    def is_unforeseen(self) -> bool:
        """Whether the case is of a later edition, and says nothing of how a run ends."""
        case = self.case
        return case.edition > FIRST_EDITION and not (case.abort or case.golden or case.plain)

    @property
    def mode(self) -> Mode:
        return MODES[self.observation.mode]

    @property
    def reply(self) -> Reply:
        return self.observation.reply

    @property
    def completed(self) -> bool:
        return self.reply.outcome == "completed"

    @property
    def reports_blame(self) -> bool:
        return self.reply.blame is not NOT_REPORTED and bool(self.reply.blame)

    @property
    def calls(self) -> tuple[Call, ...]:
        """Every request to a spy, also those that came after the reply had ended."""
        return self.observation.calls

    @cached_property
    def model_calls(self) -> list[Call]:
        return self.observation.model_calls

    @cached_property
    def tool_calls(self) -> list[Call]:
        return self.observation.tool_calls

    @property
    def asked_by_model(self) -> list[Json]:
        """The arguments of each tool call that the model asked for."""
        return [call.asked for call in self.model_calls if call.asked is not None]

    @cached_property
    def peers(self) -> list["ModeRun"]:
        """The runs to compare with. An optional mode never counts against `json` or `sse`."""
        runs = [self.beside(observation) for observation in self.trial.observations]
        standard = [run for run in runs if run.mode.core] or [run for run in runs if run.mode.served]
        return [run for run in standard if run.observation is not self.observation and run.reply.answered]

    @property
    def twin(self) -> "ModeRun | None":
        """The run of the case's twin in this mode."""
        return self._in_this_mode(self.trial.twin_observations)

    @cached_property
    def rough(self) -> "ModeRun | None":
        """The case's rough run in this mode."""
        return self._in_this_mode(self.trial.rough)

    def _in_this_mode(self, observations: Iterable[Observation]) -> "ModeRun | None":
        for observation in observations:
            if observation.mode == self.observation.mode:
                return self.beside(observation)
        return None

    @property
    def history(self) -> History | None:
        return next((history for history in self.trial.histories if history.mode == self.observation.mode), None)

    def aspect(self, name: str, of: "ModeRun | None" = None) -> Json:
        """One of `ASPECTS`, of this run or of another of its trial, without what changes from run to run."""
        observation = (of or self).observation
        key = (name, id(observation))
        if key not in self._projections:
            steady = observation
            if name in NOISE_PRONE:
                steady = self._without_noise(name, observation)
            elif name == "rows" and self.case.plain:
                steady = replace(observation, rows=_steady_rows(observation, noisy_columns(self.trial)))
            self._projections[key] = (observation, project(name, self.case, steady))
        _, projection = self._projections[key]
        return projection

    def _without_noise(self, name: str, observation: Observation) -> Observation:
        reported = getattr(observation.reply, name)
        if reported is NOT_REPORTED or not reported:
            return observation
        steady = _noise(self.trial, name).removed_from(reported)
        return replace(observation, reply=replace(observation.reply, **{name: steady}))

    def noisy(self, name: str) -> bool:
        """Whether an aspect differs between two runs of one mode."""
        control = self.trial.control
        if control is None:
            return False
        again = self.beside(control).aspect(name)
        for observation in self.trial.observations:
            if observation.mode == control.mode:
                return not _equal(self.beside(observation).aspect(name), again)
        return False

    def beside(self, observation: Observation) -> "ModeRun":
        """Another observation of the same trial, as the same clause sees it."""
        return ModeRun(self.trial, observation, self.is_own_case, self._projections)


def _noise(trial: Trial, name: str) -> Noise:
    again = trial.repeat or trial.control
    for first in trial.observations:
        if again and again.mode == first.mode:
            reported = (getattr(first.reply, name), getattr(again.reply, name))
            if NOT_REPORTED not in reported:
                return Noise.between(*reported)
    return Noise()


def noisy_columns(trial: Trial) -> set[tuple[str, str]]:
    """By table and name, those that the database fills anew in each run, as with a time or a random id."""
    noisy = set()
    for first in trial.observations:
        if trial.control is None or first.mode != trial.control.mode:
            continue
        for table, rows in first.rows.items():
            again = trial.control.rows.get(table, [])
            if not rows or len(rows) != len(again):
                continue
            for column in rows[0]:
                if _cells(rows, column) != _cells(again, column):
                    noisy.add((table, column))
    return noisy


def _cells(rows: list[Json], column: str) -> list[str]:
    return sorted(canonical(row.get(column)) for row in rows)


def _steady_rows(observation: Observation, noisy: set[tuple[str, str]]) -> dict[str, list[Json]]:
    steady = {}
    for table, rows in observation.rows.items():
        steady[table] = [{name: cell for name, cell in row.items() if (table, name) not in noisy} for row in rows]
    return steady


def mode_to_repeat(trial: Trial) -> str | None:
    """A mode to run again, if the modes differ in something that may hold ids and times."""
    for run in ModeRun.each(trial):
        if not run.reply.answered or not run.mode.served:
            continue
        for peer in run.peers:
            for name in NOISE_PRONE:
                reported = (run.aspect(name), peer.aspect(name))
                if NOT_REPORTED not in reported and all(reported) and not same(*reported):
                    return peer.mode.name
    return None


def _equal(left: Json, right: Json) -> bool:
    if left is NOT_REPORTED or right is NOT_REPORTED:
        return left is right
    return same(left, right)

"""The job behind `replay` and `bisect`: saved witnesses on one runtime, with nothing logged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.corpus.reader import read_case
from conformance.jobs.messages import Event, Task
from conformance.jobs.observing import attempt
from conformance.jobs.progress import Progress
from conformance.jobs.scheduler import run_rounds
from conformance.model.case import Case
from conformance.model.errors import InputError, SetupError
from conformance.model.modes import CORE_MODES, MODES, in_order
from conformance.model.signature import Signature
from conformance.report.folder import FINDINGS
from conformance.report.log import NAME, read_run
from conformance.report.summary import Summary
from conformance.report.upgrades import signature_told
from conformance.triage.replay import Replay, replay


@dataclass(frozen=True)
class Witness:
    path: str
    case: Case
    bug: Signature


def read_witnesses(paths: Sequence[Path]) -> list[Witness]:
    """Each path is a witness, or a run's folder with the witnesses of its open findings."""
    witnesses = []
    for path in paths:
        witnesses += _in_folder(path) if path.is_dir() else [_read_witness(path, None)]
    return witnesses


def _in_folder(folder: Path) -> list[Witness]:
    logged: dict[Path, Signature] = {}
    if (folder / NAME).exists():
        summary = Summary(read_run(folder))
        for finding, name in zip(summary.findings, summary.witnesses, strict=True):
            logged[folder / name] = finding.signature
    # A campaign's folder also holds the findings of earlier nights, which its log does not.
    files = dict.fromkeys([*filter(Path.exists, logged), *sorted((folder / FINDINGS).glob("*.axon"))])
    if not files:
        raise InputError(f"{folder}: has no finding.", "Give a witness, or the --out of a run that found one.")
    return [_read_witness(path, logged.get(path)) for path in files]


def _read_witness(path: Path, logged: Signature | None) -> Witness:
    case = read_case(path)
    bug = case.signature or logged or signature_told(case, ())
    if bug is None and case.clause:
        # A case of a corpus stands for any failure of its own clause.
        bug = Signature(case.clause, "any")
    if bug is None:
        raise InputError(f"{path}: is no witness, since it names no bug.", "Run it with `check` to find one.")
    return Witness(str(path), case, bug)


def in_their_modes(target: Target, witnesses: Sequence[Witness]) -> Target:
    """Unless the user has chosen modes, add those in which the bugs were seen."""
    if target.modes != CORE_MODES:
        return target
    # A bug that json or sse shows needs no other mode, and `cli` would tie up a fixed port.
    optional = [witness.bug for witness in witnesses if set(witness.bug.modes).isdisjoint(CORE_MODES)]
    modes = {*CORE_MODES, *(mode for bug in optional for mode in bug.modes if mode in MODES)}
    return replace(target, modes=in_order(modes))


@dataclass(frozen=True)
class WitnessReplayed(Event):
    path: str
    replay: Replay


@dataclass(frozen=True)
class ReplayWitness(Task):
    witness: Witness

    def run(self, bench: Bench) -> Iterator[Event]:
        case, bug = self.witness.case, self.witness.bug
        if shared := tuple(mode for mode in bug.modes if mode in CORE_MODES):
            bug = replace(bug, modes=shared)
        run = partial(attempt, bench, control=case.plain)
        yield WitnessReplayed(self.witness.path, replay(run, case, [bug], bench.modes))


@dataclass
class _Replaying:
    witnesses: Sequence[Witness]
    progress: Progress
    replays: dict[str, Replay] = field(default_factory=dict)

    def rounds(self) -> Iterator[Sequence[Task]]:
        self.progress.begin("witnesses", len(self.witnesses))
        yield [ReplayWitness(witness) for witness in self.witnesses]

    def receive(self, event: Event) -> None:
        assert isinstance(event, WitnessReplayed)
        self.replays[event.path] = event.replay
        self.progress.update("", advance=1)


def replay_all(target: Target, witnesses: Sequence[Witness], progress: Progress) -> dict[str, Replay]:
    """By path. A runtime that cannot be driven leaves every answer unknown."""
    job = _Replaying(witnesses, progress)
    obstacle = ""
    try:
        with Bench(Setup(in_their_modes(target, witnesses)), progress.note) as bench:
            stages = examine(bench, database=any(witness.case.uses_database for witness in witnesses))
            obstacle = next((stage.detail for stage in stages if stage.failed and stage.name != "database"), "")
            if not obstacle:
                run_rounds(job, bench)
    except SetupError as error:
        obstacle = str(error)
    unknown = Replay("unknown", why_unknown=obstacle)
    return {witness.path: job.replays.get(witness.path, unknown) for witness in witnesses}

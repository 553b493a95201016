"""Holding a run against a folder of snapshots, and bringing the folder up to date."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os.path import lexists
from pathlib import Path

from conformance.goldens.behaviour import behaviour, silent
from conformance.goldens.snapshots import Snapshot, read_snapshot, recorded_cases, snapshot_path, write_snapshot
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.run import Run
from conformance.report.changes import Cause, behaviour_changes, causes, shorten
from conformance.report.diff import Diff, label, why_incomplete
from conformance.report.summary import Summary
from conformance.report.text import count


@dataclass(frozen=True)
class Stored:
    """What a folder holds, read before the run so that a bad file costs no wait."""

    folder: Path
    snapshots: dict[str, Snapshot]
    orphans: tuple[str, ...]


@dataclass(frozen=True)
class Update:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Cases on which the runtime gave no answer, whose snapshots therefore stand."""


def read_stored(folder: Path, selected: Sequence[Case], known: Collection[str]) -> Stored:
    """`known` is every case before filtering. A filtered run has no orphans."""
    recorded = recorded_cases(folder)
    orphans = tuple(case for case in recorded if case not in known)
    if orphans and len(orphans) == len(recorded):
        raise InputError(
            f"{folder}: holds only snapshots of other cases, such as {orphans[0]}.",
            "Give each set of cases its own --snapshots folder, or remove those files.",
            blocker="snapshots_of_other_cases",
        )
    paths = {case.id: snapshot_path(folder, case.id) for case in selected}
    snapshots = {case: read_snapshot(path) for case, path in paths.items() if lexists(path)}
    return Stored(folder, snapshots, orphans if len(selected) == len(known) else ())


def compare_snapshots(stored: Stored, run: Run) -> Diff:
    changes, missing, compared = [], [], 0
    for case, result in sorted(run.results.items()):
        old = stored.snapshots.get(case, Snapshot(case, {})).modes
        new = behaviour(result.trial, run.header.modes)
        compared += bool(new.keys() & old.keys())
        if new.keys() - old.keys():
            missing.append(case)
        changes += [c for mode in new if mode in old for c in behaviour_changes(case, mode, old[mode], new[mode])]
    damaged = [case for case, snapshot in stored.snapshots.items() if snapshot.damaged]
    note = f"{count(len(damaged), 'snapshot')} cannot be read, as after a merge conflict: {', '.join(damaged[:3])}."
    return Diff(
        shorten(f"{stored.folder}/", 80),
        label(run.header),
        compared,
        tuple(replace(cause, failing=_failing(cause, run)) for cause in causes(changes, run.results)),
        added=tuple(missing),
        removed=stored.orphans,
        notes=(note,) if damaged else (),
        faults=() if Summary(run).complete else (f"The run is incomplete. {why_incomplete(run)}",),
        snapshots=True,
    )


def _failing(cause: Cause, run: Run) -> tuple[str, ...]:
    """A clause that fails nearly everywhere says nothing of this change."""

    def in_most(cases: Collection[str]) -> set[str]:
        failed = ({v.clause for v in run.results[case].failures if v.mode in cause.modes} for case in cases)
        return {clause for clause, times in Counter(chain(*failed)).items() if 2 * times > len(cases)}

    return tuple(sorted(in_most(cause.cases) - in_most(run.results.keys() - set(cause.cases))))


def update_snapshots(stored: Stored, run: Run) -> Update:
    """An incomplete run touches nothing, and a mode that did not run keeps what it has."""
    update = Update()
    if not Summary(run).complete:
        return update
    for case, result in sorted(run.results.items()):
        old = stored.snapshots.get(case)
        had, now = old.modes if old else {}, behaviour(result.trial, run.header.modes)
        answered = any(not silent(aspects) for aspects in had.values()) or bool(old and old.damaged)
        differing = [mode for mode in now if mode not in had or behaviour_changes(case, mode, had[mode], now[mode])]
        if answered and any(silent(now[mode]) and (mode in had or not had) for mode in differing):
            update.kept.append(case)
        elif differing or (old and old.case != case):
            write_snapshot(stored.folder, Snapshot(case, had | now))
            update.written.append(case)
    for case in stored.orphans:
        snapshot_path(stored.folder, case).unlink(missing_ok=True)
        update.removed.append(case)
    return update

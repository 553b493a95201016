"""Holding a run against a folder of snapshots, and bringing the folder up to date."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from os.path import lexists
from pathlib import Path

from conformance import __version__
from conformance.corpus.corrections import corrected_since, release_order
from conformance.files import change_files
from conformance.goldens.behaviour import Behaviour, behaviour, silent
from conformance.goldens.snapshots import Snapshot, read_snapshot, recorded, snapshot_path, snapshot_text
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.run import Run
from conformance.report.diff.breakage import with_breakage
from conformance.report.diff.changes import Change, behaviour_changes, grouped
from conformance.report.diff.runs import Diff, label
from conformance.report.summary import Summary
from conformance.report.text import clipped, count


@dataclass(frozen=True)
class Stored:
    """What a folder holds, read before the run so that a bad file costs no wait."""

    folder: Path
    snapshots: dict[str, Snapshot]
    orphans: tuple[str, ...]
    edition: int | None = None
    """None for a folder with no snapshot yet."""
    suite: str = __version__
    """The oldest version that wrote any of them."""

    def is_outdated(self, case: str) -> bool:
        """Whether the suite has edited, added or removed the case since it was last recorded here."""
        snapshot = self.snapshots.get(case)
        return case in corrected_since(snapshot.suite if snapshot else self.suite).cases


@dataclass(frozen=True)
class Update:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Cases on which the runtime gave no answer, whose snapshots therefore stand."""


def read_stored(folder: Path, selected: Sequence[Case], known: Collection[str]) -> Stored:
    """`known` is every case before filtering. A filtered run has no orphans."""
    snapshots = recorded(folder)
    orphans = tuple(case for case in snapshots if case not in known)
    if orphans and len(orphans) == len(snapshots):
        raise InputError(
            f"{folder}: holds only snapshots of other cases, such as {orphans[0]}.",
            "Give each set of cases its own --snapshots folder, or remove those files.",
            blocker="snapshots_of_other_cases",
        )
    edition = max((snapshot.edition for snapshot in snapshots.values()), default=None)
    suite = min((snapshot.suite for snapshot in snapshots.values()), key=release_order, default=__version__)
    for case in selected:
        # What stands in a case's place may be damaged, or a copy of another's.
        if case.id not in snapshots and lexists(path := snapshot_path(folder, case.id)):
            snapshots[case.id] = read_snapshot(path)
    return Stored(folder, snapshots, orphans if len(selected) == len(known) else (), edition, suite)


def _changes(case: str, old: Behaviour, new: Behaviour) -> list[Change]:
    return [change for mode in new if mode in old for change in behaviour_changes(case, mode, old[mode], new[mode])]


def compare_snapshots(stored: Stored, run: Run) -> Diff:
    changes, missing, compared = [], [], 0
    outdated = [case for case in stored.orphans if stored.is_outdated(case)]
    for case, result in sorted(run.results.items()):
        old = stored.snapshots.get(case, Snapshot(case, {})).modes
        new = behaviour(result.trial, run.header.modes)
        differences, lacking = _changes(case, old, new), new.keys() - old.keys()
        if (differences or lacking) and stored.is_outdated(case):
            outdated.append(case)
            continue
        compared += bool(new.keys() & old.keys())
        changes += differences
        if lacking:
            missing.append(case)

    notes = []
    if damaged := [case for case, snapshot in stored.snapshots.items() if snapshot.damaged]:
        first = ", ".join(damaged[:3])
        notes.append(f"{count(len(damaged), 'snapshot')} cannot be read, as after a merge conflict: {first}.")
    summary = Summary(run)
    return Diff(
        clipped(f"{stored.folder}/", 80),
        label(run.header),
        compared,
        tuple(with_breakage(group, summary) for group in grouped(changes, run.results)),
        added=tuple(missing),
        removed=tuple(case for case in stored.orphans if case not in outdated),
        outdated=tuple(outdated),
        notes=tuple(notes),
        faults=tuple(f"The run is incomplete. {gap}" for gap in summary.gaps[:1]),
        snapshots=True,
    )


def update_snapshots(stored: Stored, run: Run) -> Update:
    """An incomplete run touches nothing, and a mode that did not run keeps what it has."""
    update = Update()
    if not Summary(run).complete:
        return update
    files: dict[Path, str | None] = {}
    for case, result in sorted(run.results.items()):
        old = stored.snapshots.get(case, Snapshot(case, {}))
        now = behaviour(result.trial, run.header.modes)
        differing = (now.keys() - old.modes.keys()) | {change.mode for change in _changes(case, old.modes, now)}
        is_behind = stored.is_outdated(case) or old.edition < run.header.edition
        if _would_lose_an_answer(old, {mode: now[mode] for mode in differing}):
            update.kept.append(case)
        elif differing or old.case != case or (old.modes and is_behind):
            # What the other modes did with the case before its correction no longer holds.
            modes = now if stored.is_outdated(case) else old.modes | now
            snapshot = Snapshot(case, modes, edition=run.header.edition, suite=__version__)
            files[snapshot_path(stored.folder, case)] = snapshot_text(snapshot)
            update.written.append(case)
    for case in stored.orphans:
        files[snapshot_path(stored.folder, case)] = None
        update.removed.append(case)
    change_files(files)
    return update


def _would_lose_an_answer(old: Snapshot, differing: Behaviour) -> bool:
    if not old.damaged and all(silent(aspects) for aspects in old.modes.values()):
        return False
    return any(silent(aspects) and (old.damaged or mode in old.modes) for mode, aspects in differing.items())

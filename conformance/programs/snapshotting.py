"""Users' programs for `snapshot`: taken as `check` takes them, and never recorded with a slip or a miss."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from conformance.adapters import Target
from conformance.clauses.scenario import EXPECT
from conformance.corpus.expression import matcher
from conformance.corpus.front_matter import has_front_matter
from conformance.corpus.reader import keywords_of, read_case
from conformance.files import read_text
from conformance.goldens.snapshots import Snapshot, recorded, snapshot_path
from conformance.jobs.snapshots import Stored, read_stored
from conformance.model.case import Case
from conformance.model.editions import FIRST_RELEASE
from conformance.model.errors import InputError
from conformance.model.run import Run
from conformance.programs.intake import take_files
from conformance.programs.options import CheckOptions
from conformance.programs.paths import files_by_id
from conformance.programs.results.known import KnownFailures, shipped_baseline
from conformance.programs.results.misses import Miss, misses
from conformance.programs.results.sieve import Sieve
from conformance.programs.scenarios.file import scenario_file_of
from conformance.programs.selection import RefusedFile, Selection


@dataclass(frozen=True)
class Objections:
    """Why some cases are not to be recorded, by their ids."""

    slips: dict[str, list[RefusedFile]]
    misses: dict[str, list[Miss]]

    @property
    def cases(self) -> set[str]:
        return {*self.slips, *self.misses}

    def miss_notes(self) -> list[str]:
        every = [miss for each in self.misses.values() for miss in each]
        return [f"{miss.place}: {miss.message}. Expected {miss.expected}; got {miss.got}." for miss in every]

    def recordable(self, run: Run) -> Run:
        results = {name: result for name, result in run.results.items() if name not in self.cases}
        return replace(run, header=replace(run.header, planned=tuple(results)), results=results)


@dataclass(frozen=True)
class SnapshotSelection:
    selection: Selection
    cases: list[Case]
    """Those to run."""
    stored: Stored
    first_release: Sequence[str] = ()
    """The cases that are read as version 0.1.0 read them, since it wrote their snapshots."""

    def objections(self, run: Run) -> Objections:
        slips, missed = {}, {}
        for name, result in sorted(run.results.items()):
            if found := self.selection.slips(result):
                slips[name] = found
            if name in self.selection.origins and (lines := misses(result, self.selection.origins[name])):
                missed[name] = lines
        return Objections(slips, missed)

    def news_in(self, run: Run, target: Target) -> Run:
        """The run without the failures that say nothing of a change to a user's flow, which are not to be blamed."""
        plain = {name: result for name, result in run.results.items() if result.trial.case.plain and result.failures}
        if not plain:
            return run
        sieve = Sieve(frozenset({EXPECT}), KnownFailures(shipped_baseline(target, run.header.runtime)))
        return replace(run, results=run.results | {name: sieve.sifted(result) for name, result in plain.items()})

    def used_to_run(self, refused: RefusedFile) -> bool:
        """Whether a program that does not compile has snapshots, from which that is a change like any other."""
        names = {name for name, path in self.selection.files.items() if str(path) == refused.path}
        return refused.blocker == "not_compiled" and any(_file_id(case) in names for case in self.stored.snapshots)


def _file_id(case: str) -> str:
    return case.partition(":")[0]


def take_for_snapshots(
    paths: Sequence[Path], target: Target, options: CheckOptions, expression: str, folder: Path, *, update: bool
) -> SnapshotSelection:
    """Raises `InputError`."""
    files, snapshots = files_by_id(paths), recorded(folder)
    chosen = _perhaps_chosen(files, expression)
    old = {}
    if not update and options == CheckOptions():
        old = _as_first_release_read(chosen, snapshots)
    others = {name: path for name, path in chosen.items() if name not in old}
    selection = take_files(others, target, replace(options, for_snapshots=True))
    selection.cases = sorted([*selection.cases, *old.values()], key=lambda case: case.id)
    cases = selection.matching(expression) if selection.cases or not selection.refused else []
    _refuse_shared_files(selection.cases, folder)

    # With a file for a path, the folder's other snapshots are of programs that were not named.
    every_program = all(path.is_dir() for path in paths)
    of_these_files = {case for case in snapshots if _file_id(case) in files}
    in_scope = set(snapshots) if every_program else of_these_files
    known = {case.id for case in selection.cases}
    known.update(of_these_files if every_program else snapshots)
    stored = read_stored(folder, cases, known)
    orphans = () if expression or options.flow else _orphans(in_scope, selection, files)
    return SnapshotSelection(selection, cases, replace(stored, orphans=orphans), list(old))


def _orphans(recorded_cases: set[str], selection: Selection, files: dict[str, Path]) -> tuple[str, ...]:
    """Those that are no case any more. A file that was refused may still have its cases."""
    gone = recorded_cases - {case.id for case in selection.cases}
    refused = {each.path for each in selection.refused}
    return tuple(sorted(case for case in gone if str(files.get(_file_id(case))) not in refused))


def _perhaps_chosen(files: dict[str, Path], expression: str) -> dict[str, Path]:
    """A case file that `-k` leaves out is not even read. The ids of a program's cases are not known yet."""
    if not expression:
        return files
    matches = matcher(expression)
    kept = {}
    for name, path in files.items():
        try:
            text = read_text(path)
        except InputError:
            # Taking it will say why.
            text = ""
        if not has_front_matter(text) or matches(keywords_of(name, text)):
            kept[name] = path
    return kept


def _as_first_release_read(files: dict[str, Path], snapshots: dict[str, Snapshot]) -> dict[str, Case]:
    """It made up no argument and kept no system prompt. Its snapshots have to stay green until they are updated."""
    cases = {}
    for name, path in files.items():
        if name in snapshots and snapshots[name].suite == FIRST_RELEASE:
            with suppress(InputError):
                if not scenario_file_of(path):
                    cases[name] = read_case(path, name)
    return cases


def _refuse_shared_files(cases: Sequence[Case], folder: Path) -> None:
    owners: dict[str, str] = {}
    for case in cases:
        path = snapshot_path(folder, case.id)
        other = owners.setdefault(str(path).casefold(), case.id)
        if other != case.id:
            raise InputError(f'"{other}" and "{case.id}" would share the snapshot {path}.', "Rename one of them.")

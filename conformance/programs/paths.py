"""The files that the user means by some paths, each with an id."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from conformance.corpus.reader import is_program
from conformance.model.errors import InputError
from conformance.model.values import encodable
from conformance.programs.scenarios.file import SUFFIX, is_scenario_file, program_of
from conformance.report.folder import INVENTORY


class _File(NamedTuple):
    path: Path
    short_name: Path
    """Its path below the folder that was given, without the suffix."""


def files_by_id(paths: Sequence[Path]) -> dict[str, Path]:
    """Each file once, under its name below the given folder, or its whole path where two share that."""
    files: dict[str, _File] = {}
    for path in paths:
        folder = path if path.is_dir() else path.parent
        if is_scenario_file(path) and not path.is_dir():
            path = program_of(path)
        below = list(_below(path)) if path.is_dir() else [path]
        if not below:
            raise InputError(f"{path}: holds no .axon file.", "Check the path.", blocker="no_cases")
        for file in below:
            files.setdefault(os.path.realpath(file), _File(file, file.relative_to(folder).with_suffix("")))
    uses = Counter(file.short_name for file in files.values())
    found: dict[str, Path] = {}
    for path, short_name in files.values():
        name = short_name if uses[short_name] == 1 else path.with_suffix("")
        # A colon is kept for parting a file from its flow.
        file_id = encodable(name.as_posix()).replace(":", "_")
        while file_id in found:
            file_id += "+"
        found[file_id] = path
    return found


def _below(folder: Path) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.", "Check its permissions.")

    for here, folders, files in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not _passed_over(Path(here, name)))
        paths = [Path(here, name) for name in sorted(files)]
        programs = list(filter(is_program, paths))
        yield from programs
        # Scenarios that have lost their program would silently test nothing, so they are listed, to be refused.
        expected = {f"{program.stem}{SUFFIX}".lower() for program in programs}
        yield from (path for path in paths if is_scenario_file(path) and path.name.lower() not in expected)


def _passed_over(folder: Path) -> bool:
    # The witnesses of an earlier run are not the user's programs.
    return folder.name.startswith(".") or os.path.lexists(folder / INVENTORY)

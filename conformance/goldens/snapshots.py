"""A folder of snapshots: one JSON file for each case, among files that may be anyone's."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from conformance.files import read_text
from conformance.goldens import files
from conformance.goldens.behaviour import Behaviour
from conformance.model.errors import InputError

FORMAT: Final = 1
KIND: Final = "axon-conformance snapshot"
SUFFIX: Final = ".snapshot.json"
MAX_BYTES: Final = 256 * 1024**2


@dataclass(frozen=True)
class Snapshot:
    case: str
    modes: Behaviour
    damaged: bool = False
    """Whether the file is ours but cannot be read, as after a merge conflict."""


def snapshot_path(folder: Path, case: str) -> Path:
    return folder / f"{case}{SUFFIX}"


def read_snapshot(path: Path) -> Snapshot:
    """Raises `InputError` for a file that is not ours to replace."""
    text = read_text(path, MAX_BYTES)
    if f'"{KIND}"' not in text:
        raise InputError(
            f"{path}: is not one of our snapshots.", "Move it, or give another --snapshots.", blocker="not_a_snapshot"
        )
    try:
        data = json.loads(text)
        if isinstance(data["format"], int) and data["format"] > FORMAT:
            raise InputError(f"{path}: has format {data['format']}, and this version reads {FORMAT}.", "Upgrade.")
        return Snapshot(data["case"], {mode: {**aspects} for mode, aspects in data["modes"].items()})
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Snapshot("", {}, damaged=True)


def recorded_cases(folder: Path) -> list[str]:
    """The cases that have a snapshot here. One that names another path is a copy, or of a folder inside this one."""
    found = []
    for path in sorted(folder.rglob(f"*{SUFFIX}")):
        case = path.relative_to(folder).as_posix().removesuffix(SUFFIX)
        try:
            if read_snapshot(path).case == case:
                found.append(case)
        except InputError:
            continue
    return found


def write_snapshot(folder: Path, snapshot: Snapshot) -> None:
    data = {"case": snapshot.case, "format": FORMAT, "kind": KIND, "modes": snapshot.modes}
    files.write(snapshot_path(folder, snapshot.case), data)

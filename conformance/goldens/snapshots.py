"""A folder of snapshots: one JSON file for each case, among files that may be anyone's."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from conformance.files import read_text
from conformance.goldens import files
from conformance.goldens.behaviour import Behaviour
from conformance.model.editions import FIRST_EDITION, FIRST_RELEASE, NEWEST_EDITION
from conformance.model.errors import InputError

FORMAT: Final = 1
KIND: Final = "axon-conformance snapshot"
SUFFIX: Final = ".snapshot.json"
MAX_BYTES: Final = 256 * 1024**2
_LONGEST_NAME: Final = 120
_DEVICE: Final = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


@dataclass(frozen=True)
class Snapshot:
    case: str
    modes: Behaviour
    damaged: bool = False
    """Whether the file is ours but cannot be read, as after a merge conflict."""
    edition: int = FIRST_EDITION
    suite: str = FIRST_RELEASE


def file_name_of(scenario: str) -> str:
    """A name that every file system takes, and git on Windows."""
    name = re.sub(r"\W+", "-", scenario.casefold()).strip("-")
    if 0 < len(name.encode()) <= _LONGEST_NAME and not _DEVICE.fullmatch(name):
        return name
    return f"{name[: _LONGEST_NAME // 4]}-{hashlib.sha256(scenario.encode()).hexdigest()[:8]}".lstrip("-")


def snapshot_path(folder: Path, case: str) -> Path:
    """The scenarios of a program, and its flows if it has several, are in a folder with the program's name."""
    program, _, scenario = case.partition(":")
    if scenario:
        return folder / program / f"{file_name_of(scenario)}{SUFFIX}"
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
        edition = data.get("edition", FIRST_EDITION)
        if edition > NEWEST_EDITION:
            raise InputError(f"{path}: is of edition {edition}, and this version knows {NEWEST_EDITION}.", "Upgrade.")
        modes = {mode: {**aspects} for mode, aspects in data["modes"].items()}
        return Snapshot(str(data["case"]), modes, edition=int(edition), suite=str(data.get("suite", FIRST_RELEASE)))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Snapshot("", {}, damaged=True)


def recorded(folder: Path) -> dict[str, Snapshot]:
    """The snapshots here, by case. One that names another path is a copy, or of a folder inside this one."""
    found = {}
    for path in sorted(folder.rglob(f"*{SUFFIX}")):
        try:
            snapshot = read_snapshot(path)
        except InputError:
            continue
        if snapshot.case and snapshot_path(folder, snapshot.case) == path:
            found[snapshot.case] = snapshot
    return found


def snapshot_text(snapshot: Snapshot) -> str:
    data = {"case": snapshot.case, "format": FORMAT, "kind": KIND, "modes": snapshot.modes}
    return files.serialize(data | {"edition": snapshot.edition, "suite": snapshot.suite})

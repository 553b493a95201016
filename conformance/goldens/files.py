"""Writing and comparing JSON files with syrupy's extension, outside any syrupy session.

A session would treat every other file in the folder, the programs included, as an unused
snapshot, and delete it on update.
"""

import re
from pathlib import Path

from syrupy.data import Snapshot, SnapshotCollection
from syrupy.extensions.json import JSONSnapshotExtension

from conformance.files import cannot_write
from conformance.model.values import Json, encodable, plain

_EXTENSION = JSONSnapshotExtension()


def serialize(data: Json) -> str:
    return encodable(str(_EXTENSION.serialize(plain(data))))


def write(path: Path, data: Json) -> None:
    collection = SnapshotCollection(location=str(path))
    collection.add(Snapshot(name=path.stem, data=serialize(data)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _EXTENSION.write_snapshot_collection(snapshot_collection=collection)
        # syrupy writes through a temporary file, which only its owner may read.
        path.chmod(path.parent.stat().st_mode & 0o666)
    except OSError as error:
        raise cannot_write(path, error) from None


def diff(stored: Json, now: Json) -> list[str]:
    """The lines that differ, `-` for what is stored and `+` for what is seen now, without colour."""
    lines = _EXTENSION.diff_lines(serialize(now), serialize(stored))
    return [re.sub(r"\x1b\[[0-9;]*m", "", line) for line in lines]

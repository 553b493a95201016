"""Laying out and comparing JSON files with syrupy's extension, outside any syrupy session.

A session would treat every other file in the folder, the programs included, as an unused
snapshot, and delete it on update.
"""

import re
from pathlib import Path

from syrupy.extensions.json import JSONSnapshotExtension

from conformance.files import write_text
from conformance.model.values import Json, encodable, plain

_EXTENSION = JSONSnapshotExtension()


def serialize(data: Json) -> str:
    """The whole text of a golden or a snapshot."""
    return encodable(str(_EXTENSION.serialize(plain(data))))


def write(path: Path, data: Json) -> None:
    write_text(path, serialize(data))


def diff(stored: Json, now: Json) -> list[str]:
    """The lines that differ, `-` for what is stored and `+` for what is seen now, without colour."""
    lines = _EXTENSION.diff_lines(serialize(now), serialize(stored))
    return [re.sub(r"\x1b\[[0-9;]*m", "", line) for line in lines]

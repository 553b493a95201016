"""Laying out and comparing JSON files with syrupy's extension, outside any syrupy session.

A session would treat every other file in the folder, the programs included, as an unused
snapshot, and delete it on update.
"""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from conformance.files import write_text
from conformance.model.values import Json, encodable, plain

if TYPE_CHECKING:
    from syrupy.extensions.json import JSONSnapshotExtension


@cache
def _extension() -> "JSONSnapshotExtension":
    # It brings all of pytest, which a command that writes no such file starts without.
    from syrupy.extensions.json import JSONSnapshotExtension

    return JSONSnapshotExtension()


def serialize(data: Json) -> str:
    """The whole text of a golden or a snapshot."""
    return encodable(str(_extension().serialize(plain(data))))


def write(path: Path, data: Json) -> None:
    write_text(path, serialize(data))


def diff(stored: Json, now: Json) -> list[str]:
    """The lines that differ, `-` for what is stored and `+` for what is seen now, without colour."""
    lines = _extension().diff_lines(serialize(now), serialize(stored))
    return [re.sub(r"\x1b\[[0-9;]*m", "", line) for line in lines]

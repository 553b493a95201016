"""Telling whether a run log was edited. It catches slips and hand edits, and is no signature.

The footer holds a digest of all the lines before it. A log that was cut short has no footer, and
`--resume` would give it a new one, so each line also holds a seal of its own.
"""

import codecs
import hashlib
import json
from collections.abc import Iterable, Sequence

from conformance.model import codec
from conformance.model.editions import FIRST_RELEASE
from conformance.model.values import Json


def sealed_line(record: dict[str, Json]) -> bytes:
    text = codec.line(record)
    # The same as encoding the record again with one more key, which would double the cost of a line.
    return f'{text[:-1]},"seal":"{_seal(text)}"}}\n'.encode()


def _seal(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def as_written(lines: Iterable[bytes]) -> list[bytes]:
    """Git may have changed the line endings, and an editor may have added a BOM."""
    return [line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n") + b"\n" for line in lines if line.strip()]


def _digest(lines: Sequence[bytes]) -> str:
    return hashlib.sha256(b"".join(lines)).hexdigest()


def first_edit(lines: Sequence[bytes], *, each_line: bool) -> int | None:
    """The number of the first footer, or with `each_line` of the first line, that does not have its digest.

    `lines` are `as_written`, and each is a record.
    """
    # Version 0.1.0 sealed no line.
    each_line = each_line and json.loads(lines[0])["suite"] != FIRST_RELEASE
    for number, line in enumerate(lines, 1):
        record = json.loads(line)
        seal = record.pop("seal", None)
        if each_line and seal != _seal(codec.line(record)):
            return number
        if record["type"] == "footer" and record.get("digest") != _digest(lines[: number - 1]):
            return number
    return None

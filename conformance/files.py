"""Reading the files that people write, and writing ours so that none is ever half there."""

import codecs
import os
import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Final, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from conformance.model.errors import InputError, Unavailable, suggest

MAX_BYTES: Final = 4 * 1024 * 1024


class Strict(BaseModel):
    """The base of every table in a file that people write."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """Read UTF-8 with or without a BOM, with any line ending."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path}: is larger than {limit // 1024**2} MiB.", "Split it.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise InputError(f"{path}: is UTF-16.", "Save it as UTF-8.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not UTF-8.", "Save it as UTF-8.") from None


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode("utf-8", "backslashreplace"))
        draft.replace(path)
    except OSError as error:
        if draft.is_file():
            draft.unlink()
        raise cannot_write(path, error) from None


def cannot_write(path: Path, error: OSError) -> Unavailable:
    return Unavailable(
        f"{path}: cannot be written: {error.strerror}.",
        "Free some space or choose another place.",
        blocker="cannot_write",
    )


def line_of(text: str, keys: Sequence[str | int]) -> int:
    """The line of TOML text on which a nested key most likely stands."""
    position = 0
    for previous, key in zip(("", *keys), keys, strict=False):
        if isinstance(key, int):
            headers = list(re.finditer(rf"\[\[\s*{re.escape(str(previous))}\s*\]\]", text))
            position = headers[key].start() if key < len(headers) else position
        elif found := re.compile(rf"(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]").search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1


def parse_toml(kind: type[Model], text: str, place: str, first_line: int = 1) -> Model:
    """Check TOML text against its schema. Errors count lines from `first_line`."""
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error), re.DOTALL)
        cause, line = (found[1], int(found[2])) if found else (str(error), text.rstrip().count("\n") + 1)
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else cause
        raise InputError(
            f"{place}:{first_line + line - 1}: this is not TOML: {cause}.", 'A line reads: key = "text".'
        ) from None
    return validate(kind, data, lambda keys: f"{place}:{first_line + line_of(text, keys) - 1}")


def validate(kind: type[Model], data: Any, place: Callable[[Sequence[str | int]], str]) -> Model:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and is the better thing to point at.
        first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        keys = first["loc"][:8]
        name = ".".join(str(key) for key in keys if isinstance(key, str))
        if first["type"] == "extra_forbidden":
            raise InputError(
                f'{place(keys)}: unknown key "{name}".', suggest(str(keys[-1]), _keys(kind, keys))
            ) from None
        if first["type"] == "missing":
            raise InputError(f'{place(keys)}: "{name}" is missing.', "Add it.") from None
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise InputError(
            f"{place(keys)}: {name + ': ' if name else ''}{cause}{'' if cause[-1:] in '.?' else '.'}"
        ) from None


def _keys(kind: Any, keys: Sequence[str | int]) -> list[str]:
    """The keys that are allowed beside the last of `keys`."""
    for key in keys[:-1]:
        if key in kind.model_fields:
            pending = [kind.model_fields[key].annotation]
            while pending and not hasattr(kind := pending.pop(), "model_fields"):
                pending.extend(getattr(kind, "__args__", ()))
            if not hasattr(kind, "model_fields"):
                return []
    return list(kind.model_fields)

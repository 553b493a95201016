"""Reading the files that people write, and writing ours so that none is ever half there."""

import errno
import json
import os
import re
import shutil
import signal
import threading
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from conformance.model.errors import InputError, Unavailable, suggest

MAX_BYTES: Final = 4 * 1024 * 1024

_TOML_PROSE: Final = re.compile(
    r"""\#[^\n]*+|"{3}(?:[^\\]|\\.)*?"{3,5}|'{3}.*?'{3,5}"""
    r"""|(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')(?P<key>[ \t]*+[=.])?""",
    re.DOTALL,
)


class Strict(BaseModel):
    """The base of every table in a file that people write."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path, limit: int = MAX_BYTES, *, any_unicode: bool = False) -> str:
    """Read UTF-8 with or without a BOM, with any line ending.

    `any_unicode` takes UTF-16 too. That is not for programs, since no compiler reads it.
    """
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path}: is larger than {limit // 1024**2} MiB.", "Split it.")
    encoding = json.detect_encoding(data)
    if not any_unicode and not encoding.startswith("utf-8"):
        raise InputError(f"{path}: is UTF-16.", "Save it as UTF-8.")
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not UTF-8.", "Save it as UTF-8.") from None


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step. A link is written through, and the file keeps its mode."""
    change_files({path: text})


def change_files(changes: Mapping[Path, str | None]) -> None:
    """Write several files, and remove those given None: all of them, or none.

    Every new text is first written beside its file, and every old file gets a second name. Only then are
    the drafts renamed, and a failure puts the old files back. Ctrl-C and the like wait until the end.
    """
    with _interrupts_held(), ExitStack() as leftovers, ExitStack() as undo:
        prepared = []
        for path, text in changes.items():
            with _writing(path):
                prepared.append(_prepare(path, text, leftovers))
        for change in prepared:
            with _writing(change.given):
                change.apply()
            undo.callback(change.revert)
        undo.pop_all()


@dataclass(frozen=True)
class _Change:
    given: Path
    file: Path
    draft: Path | None
    """None to remove the file."""
    backup: Path | None
    """None if there was no file."""

    def apply(self) -> None:
        _put(self.draft, self.file)

    def revert(self) -> None:
        with _writing(self.given):
            _put(self.backup, self.file)


def _put(source: Path | None, file: Path) -> None:
    if source is None:
        file.unlink(missing_ok=True)
    else:
        source.replace(file)


def _prepare(path: Path, text: str | None, leftovers: ExitStack) -> _Change:
    """Do all that needs room on the disk, and change nothing yet."""
    if text is None:
        return _Change(path, path, None, _back_up(path, leftovers))
    file = Path(os.path.realpath(path))
    if os.path.lexists(file) and not file.is_file():
        raise OSError(errno.EINVAL, "It is not a regular file")
    for folder in reversed(file.parents):
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            leftovers.callback(_remove_if_empty, folder)
    backup = _back_up(file, leftovers)
    draft = _spare_name(file, leftovers)
    with draft.open("xb") as opened:
        if backup:
            shutil.copymode(file, draft)
        opened.write(text.encode("utf-8", "backslashreplace"))
    return _Change(path, file, draft, backup)


def _back_up(file: Path, leftovers: ExitStack) -> Path | None:
    if not os.path.lexists(file):
        return None
    backup = _spare_name(file, leftovers)
    try:
        os.link(file, backup, follow_symlinks=False)
    except OSError:
        # Some file systems have no hard links.
        shutil.copy2(file, backup, follow_symlinks=False)
    return backup


def _spare_name(file: Path, leftovers: ExitStack) -> Path:
    spare = file.with_name(f".{os.urandom(8).hex()}.part")
    leftovers.callback(_remove_spare, spare)
    return spare


def _remove_spare(spare: Path) -> None:
    with suppress(OSError):
        spare.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error) from None


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off the signals that end us. A signal mask would not do, since it binds one thread alone."""
    if threading.current_thread() is not threading.main_thread():
        # Python lets no other thread set a handler, and interrupts no other.
        yield
        return
    held: list[int] = []
    try:
        with ExitStack() as handlers:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                before = signal.signal(number, lambda received, _: held.append(received))
                handlers.callback(signal.signal, number, before)
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


def cannot_write(path: Path, error: OSError) -> Unavailable:
    return Unavailable(
        f"{path}: cannot be written: {error.strerror}.",
        "Free some space or choose another place.",
        blocker="cannot_write",
    )


def line_of(text: str, keys: Sequence[str | int]) -> int:
    """The line of TOML text on which a nested key most likely stands."""
    text = _TOML_PROSE.sub(_blanked, text)
    position, end = 0, len(text)
    for previous, key in zip(("", *keys), keys, strict=False):
        if isinstance(key, int):
            starts = _item_starts(text, str(previous), position, end)
            if key < len(starts):
                position, end = [*starts, end][key : key + 2]
        elif found := re.compile(rf"(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]").search(text, position, end):
            position = found.start()
    return text.count("\n", 0, position) + 1


def _blanked(found: re.Match[str]) -> str:
    """A comment or a text may look like a key or a bracket. A key in quotes stays."""
    if found["key"]:
        return found[0]
    return re.sub(r"[^\n]", " " if found[0].startswith("#") else "_", found[0])


def _item_starts(text: str, name: str, position: int, end: int) -> list[int]:
    """Where each item begins, of the array whose name stands at `position`."""
    opening = re.compile(rf"{re.escape(name)}[\"']?\s*=\s*\[").match(text, position)
    if opening is None:
        header = re.compile(rf"\[\[(?:[^\]\n]*\.)?\s*{re.escape(name)}\s*\]\]")
        return [found.start() for found in header.finditer(text, text.rfind("\n", 0, position) + 1, end)]
    starts = []
    depth, between_items = 0, True
    for place in range(opening.end(), end):
        character = text[place]
        depth += (character in "[{") - (character in "]}")
        if depth < 0:
            break
        if character == "," and depth == 0:
            between_items = True
        elif between_items and not character.isspace():
            starts.append(place)
            between_items = False
    return starts


def parse_toml(kind: type[Model], text: str, place: str, first_line: int = 1) -> Model:
    """Check TOML text against its schema. Errors count lines from `first_line`."""
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error), re.DOTALL)
        cause, line = (found[1], int(found[2])) if found else (str(error), text.rstrip().count("\n") + 1)
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else cause
        hint = _toml_hint(text.split("\n")[line - 1], cause)
        raise InputError(f"{place}:{first_line + line - 1}: this is not TOML: {cause}.", hint) from None
    return validate(kind, data, lambda keys: f"{place}:{first_line + line_of(text, keys) - 1}")


def _toml_hint(line: str, cause: str) -> str:
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return "Use straight quotes."
    if "\u00a0" in line:
        return "Replace the no-break spaces with plain ones."
    if line.count("{") > line.count("}") or re.search(r",\s*}", line):
        return "A table in { } stays on one line, with no comma at its end. A longer one goes under a [heading]."
    if "\\" in line and re.search("escape|hex", cause, re.IGNORECASE):
        return "Double each backslash, or put the text in 'single quotes'."
    return 'A line reads: key = "text".'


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

"""A manifest as a certificate may show it: with no secret, and no path of this machine.

Any text of the user's could be a secret, so only what is known to be harmless is shown. The rest is
hidden, and one digest stands for it, so that two runs can still be told apart.
"""

import os
import re
from pathlib import PurePath
from typing import Final

from conformance.adapters.digests import PATH, of_data
from conformance.adapters.manifest import Manifest
from conformance.model.values import Json, leaves

HIDDEN: Final = "<hidden>"

_FLAG: Final = re.compile(r"--[a-z][a-z-]*|-[a-zA-Z]")
_NAME_OF_A_SECRET: Final = re.compile(r"key|token|secret|pass|pwd|auth|credential", re.IGNORECASE)
_CREDENTIALS: Final = re.compile(r"(?<=://).*@|(?<=password=).*")


def describe(manifest: Manifest) -> dict[str, Json]:
    described = manifest.model_dump(exclude={"folder", "variants"}, exclude_none=True)
    described["adapter"] = _portable(manifest, manifest.adapter)
    described["command"] = _command(manifest, manifest.command)
    described["env"] = dict.fromkeys(manifest.env, HIDDEN)
    described["options"] = dict.fromkeys(manifest.options, HIDDEN)
    options = dict(manifest.options)
    if manifest.adapter == "stdio":
        # The adapter's digest stands for its program.
        described["options"]["program"] = _command(manifest, options.pop("program"))
    if manifest.env or options:
        described["hidden_digest"] = of_data(_without_secrets(manifest, [manifest.env, options]))
    return described


def private_texts(manifest: Manifest, *, only_by_name: bool = False) -> dict[str, str]:
    """The settings that may be secrets, or those whose names say so, each with what to show in its place."""
    options = dict(manifest.options)
    program, inherited = leaves(options.pop("program", [])), leaves(options.pop("inherit", []))
    settings = [(name, os.environ.get(name, "")) for name in inherited]
    settings += [(name, manifest.expand(value)) for name, value in manifest.env.items()]
    settings += [(name, text) for name, value in options.items() for text in leaves(value)]
    for command in (manifest.command, program):
        for before, word, shown in zip(["", *command], command, _command(manifest, command), strict=False):
            flag, _, value = word.partition("=")
            if shown == HIDDEN and _NAME_OF_A_SECRET.search(before):
                settings.append((before, word))
            elif shown.endswith(f"={HIDDEN}"):
                settings.append((flag, value))
    private = {}
    for name, value in settings:
        # A short text, such as `warn`, is a common word unless its name says otherwise.
        is_named_a_secret = _NAME_OF_A_SECRET.search(name) and len(value) >= 4
        if is_named_a_secret or (len(value) >= 8 and not only_by_name):
            private[value] = f"<{name}>"
    return private


def _command(manifest: Manifest, command: Json) -> list[str]:
    shown: list[str] = []
    for word in map(manifest.contract, command):
        flag, equals, value = word.partition("=")
        if not shown or shown[-1] == "-m" or _FLAG.fullmatch(word):
            shown.append(_file_name(word))
        elif equals and _FLAG.fullmatch(flag):
            shown.append(f"{flag}={_value(manifest, value)}")
        else:
            shown.append(_value(manifest, word))
    return shown


def _value(manifest: Manifest, word: str) -> str:
    """Only a path is shown. A key in base 64 may start with a slash too, but has no suffix."""
    if PATH.fullmatch(word) and (word.startswith("{") or PurePath(word).suffix):
        return _portable(manifest, word)
    return HIDDEN


def _file_name(word: str) -> str:
    path = PurePath(word)
    return f".../{path.name}" if path.is_absolute() else word


def _portable(manifest: Manifest, text: str) -> str:
    return PATH.sub(lambda path: _file_name(path[0]), manifest.contract(text))


def _without_secrets(manifest: Manifest, value: Json) -> Json:
    """A weak password could be guessed from a digest, and a new key does not make another runtime."""
    if isinstance(value, dict):
        harmless = [name for name in value if not _NAME_OF_A_SECRET.search(name)]
        return {name: _without_secrets(manifest, value[name]) for name in harmless}
    if isinstance(value, list):
        return [_without_secrets(manifest, item) for item in value]
    if isinstance(value, str):
        return _portable(manifest, _CREDENTIALS.sub("", value))
    return value

"""The digest of a runtime: it changes when the runtime does, and not when the runtime is moved.

A lone executable has its plain SHA-256, which anyone can check. A longer command is hashed word by word,
with each path replaced by the digest of what lies there, and with the package behind `python -m`.
What a script calls in turn cannot be known, and is not covered.
"""

import hashlib
import json
import os
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Final

from conformance.adapters.executable import environment, find_binary, find_program
from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Target
from conformance.system.process import run
from conformance.system.scratch import Scratch

PATH: Final = re.compile(r"""(?:\{here\}|\{site\}|(?<![\w.}/:])/|(?<=:)/(?!/))[^\s=:,;'"]*""")
"""A path within a word, as in `--config={here}/a.toml`, `/a.jar:/b.jar` or a line for `sh -c`."""

# A folder may also hold what the runtime writes, so only its code counts.
_PYTHON_CODE: Final = (".py", ".so", ".pyd")
_CODE: Final = (*_PYTHON_CODE, ".js", ".mjs", ".cjs", ".ts", ".class", ".jar", ".dll", ".wasm", ".rb", ".sh")

_PYTHON: Final = re.compile(r"\{python\}|(.*/)?(python|pypy)[\d.]*t?")
_FIND_PACKAGE: Final = """
import importlib.util, sys
spec = importlib.util.find_spec(sys.argv[1])
print(*(spec.submodule_search_locations or [spec.origin]), sep="\\n")
"""
_PIECE_BYTES: Final = 4 * 1024**2
"""Large, since after each piece the thread that hashes has to wait for its turn."""

_begun: dict[Target, Future[str]] = {}


def begin_digest(manifest: Manifest, target: Target) -> None:
    """Hashing an executable takes a while, which a command can spend on its imports."""
    _begun[_runtime_of(target)] = _hashing(manifest, target)


def runtime_digest(manifest: Manifest, target: Target) -> Future[str]:
    """Empty if there is no command, and for a server at `--url`, of which we have no file."""
    # It is used once, since the file may change before the next question.
    begun = _begun.pop(_runtime_of(target), None)
    return begun or _hashing(manifest, target)


def _hashing(manifest: Manifest, target: Target) -> Future[str]:
    return ThreadPoolExecutor(1).submit(_runtime, manifest, target)


def _runtime_of(target: Target) -> Target:
    return Target(target.runner, target.binary, target.url)


def _runtime(manifest: Manifest, target: Target) -> str:
    if target.url:
        return ""
    if target.binary:
        return _executable(target.binary, find_binary(target.binary) or Path(target.binary))
    return _command(manifest, manifest.command)


def adapter_digest(manifest: Manifest) -> str:
    """Of the adapter's own code, where that is a program, a file or a module that the manifest names."""
    if manifest.adapter == "stdio":
        program = manifest.options["program"]
        assert isinstance(program, list)
        words = list(map(str, program))
        # Which release of Node runs the adapter says nothing of the runtime.
        interpreted = len(words) > 1 and os.sep not in words[0] and not _PYTHON.fullmatch(words[0])
        return _command(manifest, words, hash_executable=not interpreted)
    module, _, name = manifest.adapter.partition(":")
    if module.endswith(".py"):
        return _file(Path(manifest.folder) / module)
    package = sys.modules.get(module.partition(".")[0]) if name else None
    if package is None:
        return ""
    return _package(getattr(package, "__path__", None) or [package.__file__ or ""])


def combined(*digests: str) -> str:
    """One digest for several. One that stands alone stays as it is."""
    distinct = sorted(set(digests) - {""})
    if len(distinct) > 1:
        return of_data(distinct)
    return "".join(distinct)


def of_data(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _command(manifest: Manifest, command: Sequence[str], *, hash_executable: bool = True) -> str:
    if not command:
        return ""
    first, *arguments = map(manifest.contract, command)
    # `{python}` is the suite's own interpreter, which may differ between the machines of one run.
    if hash_executable and first != "{python}":
        name, folder = manifest.expand(first), Path(manifest.folder)
        first = _executable(first, find_program(name, folder) or folder / name)
        if not arguments:
            return first
    words = [_argument(manifest, word) for word in arguments]
    return of_data([first, *words, _python_module(manifest, command)])


def _executable(name: str, path: Path) -> str:
    """A stranger's adapter may mean something else by it than a file that we can run."""
    return _file(path) or of_data(name)


def _argument(manifest: Manifest, word: str) -> str:
    """The word, with each path in it replaced by a digest. The whole word comes first, since it may hold spaces."""
    flag, equals, value = word.partition("=")
    if whole := _named(manifest, word):
        return whole
    if equals and (of_value := _named(manifest, value)):
        return f"{flag}={of_value}"
    return PATH.sub(lambda path: _named(manifest, path[0]) or path[0], word)


def _named(manifest: Manifest, word: str) -> str:
    """The digest of the file that a word names, or of a folder within the runner's. Otherwise empty."""
    path = Path(manifest.folder) / manifest.expand(word)
    if word.startswith("{here}") and os.path.isdir(path):  # noqa: PTH112 (a word may be too long for a path)
        return _folder(path, _CODE)
    return _file(path)


def _file(path: Path) -> str:
    """Empty unless it is a regular file that we may read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            total = hashlib.sha256()
            with path.open("rb") as file:
                while piece := file.read(_PIECE_BYTES):
                    total.update(piece)
            return total.hexdigest()
    return ""


def _folder(folder: Path, suffixes: Collection[str]) -> str:
    files = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            path = Path(parent, name)
            if path.suffix in suffixes:
                files[path.relative_to(folder).as_posix()] = _file(path)
    return of_data(files)


def _package(places: Iterable[str]) -> str:
    """Of a Python package's folders, or of a module's one file."""
    return of_data([_file(Path(place)) or _folder(Path(place), _PYTHON_CODE) for place in places if place])


def _python_module(manifest: Manifest, command: Sequence[str]) -> str:
    """Of the whole package that `python -m` runs, since a module is seldom all of a runtime."""
    for position, word in enumerate(command):
        if _PYTHON.fullmatch(manifest.contract(word)):
            return _ask_python(manifest, word, command[position + 1 :])
    return ""


def _ask_python(manifest: Manifest, name: str, arguments: Sequence[str]) -> str:
    """Only that interpreter, with the runtime's environment and options, knows where it finds a package."""
    found = re.match(r"((?:-[WX] \S+ |-\w+ )*?)-([a-zA-Z]*?)m ?(\w+)", " ".join(arguments))
    python = find_program(manifest.expand(name), Path(manifest.folder))
    if not found or not python:
        return ""
    options, joined_options, package = found.groups()
    command = [str(python), *options.split(), f"-{joined_options}c", _FIND_PACKAGE, package]
    with closing(Scratch()) as scratch:
        answer = run(command, environment(manifest, None), scratch.path, manifest.limits.start_seconds)
    return _package(answer.stdout.splitlines())

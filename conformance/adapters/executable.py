"""axon-lang's command line: `version`, `check`, `compile` and `run`."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit

from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Program, Wiring
from conformance.files import write_text
from conformance.model.errors import SetupError
from conformance.model.observation import Compilation, Reply
from conformance.model.values import Json, loads
from conformance.system.process import Finished, Journal, ending, last_words, run
from conformance.system.scratch import Scratch

BACKEND: Final = "ollama"
FILE: Final = "program.axon"
RUN_ARGUMENTS: Final = ("run", FILE, "-b", BACKEND, "--tool-mode", "real", "--output", "json")
LIBRARY_PATH: Final = "LD_LIBRARY_PATH"


def python_needs(manifest: Manifest, command: Sequence[str]) -> dict[str, str]:
    """If the command runs our own interpreter, the variable without which that may not find its library."""
    if command and manifest.contract(command[0]) == "{python}" and LIBRARY_PATH in os.environ:
        return {LIBRARY_PATH: os.environ[LIBRARY_PATH]}
    return {}


def environment(manifest: Manifest, wiring: Wiring | None) -> dict[str, str]:
    """All that a runtime's environment holds. Nothing else of ours is inherited."""
    env = python_needs(manifest, manifest.command)
    env |= {name: manifest.expand(value) for name, value in manifest.env.items()}
    if wiring is None:
        return env
    env |= {"OLLAMA_HOST": wiring.model_url, "AXON_TOOL_BASE_URL": wiring.tools_url}
    if wiring.model_key:
        env["OLLAMA_API_KEY"] = wiring.model_key
    if wiring.dsn:
        env |= {"DSN": wiring.dsn, "AXON_RESOURCE_DB_MAIN": wiring.dsn}
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), wiring.proxy_url)
    direct_hosts = dict.fromkeys(("127.0.0.1", "localhost", urlsplit(wiring.tools_url).hostname or "localhost"))
    proxies["no_proxy"] = ",".join(direct_hosts)
    return env | proxies | {name.upper(): value for name, value in proxies.items()}


def find_program(name: str, folder: Path) -> Path | None:
    """A name with a slash is relative to the folder. Any other is looked up on PATH."""
    found = shutil.which(folder / name if os.sep in name else name)
    return Path(found).absolute() if found else None


def find_binary(binary: str) -> Path | None:
    """`--binary axon` means the one in the working folder, if there is one."""
    return find_program(str(Path(binary).absolute()), Path.cwd()) or find_program(binary, Path.cwd())


def locate(manifest: Manifest, binary: str | None) -> list[str]:
    """The runner's command with an absolute executable, or the user's binary in its place."""
    if binary:
        name, arguments = binary, []
        found, place = find_binary(binary), Path(binary)
    elif manifest.command:
        name, *arguments = map(manifest.expand, manifest.command)
        found, place = find_program(name, Path(manifest.folder)), Path(manifest.folder) / name
    else:
        raise SetupError(
            f'The runner "{manifest.name}" has no command.',
            "Give --binary or --url.",
            blocker="binary_not_found",
        )
    if not found:
        cause = "is not an executable file" if place.exists() else "was not found"
        raise SetupError(
            f"The runtime {name} {cause}.",
            "Give the path of its executable with --binary.",
            blocker="binary_not_found",
        )
    return [str(found), *arguments]


def with_run(program: Program) -> str:
    """The source with the statement by which the command line knows what to run."""
    if re.search(rf"^\s*run\s+{re.escape(program.flow)}\s*\(", program.source, re.MULTILINE):
        return program.source
    return f"{program.source}\nrun {program.flow}()\n"


def _printed_json(output: str) -> Json:
    """The object that a command printed, perhaps after a banner. Raises `ValueError`."""
    start = max(output.find("{"), 0)
    return loads(output[start:])


@dataclass(frozen=True)
class Release:
    name: str
    version: str


class Executable:
    def __init__(self, manifest: Manifest, binary: str | None, journal: Journal | None = None) -> None:
        """`journal` gets the standard error of each `run`."""
        self._manifest, self._journal = manifest, journal or Journal()
        self.command = locate(manifest, binary)

    def _run(self, *arguments: str, source: str = "", env: Mapping[str, str] | None = None) -> Finished:
        with closing(Scratch()) as scratch:
            if source:
                write_text(scratch.path / FILE, source)
            env = environment(self._manifest, None) if env is None else env
            return run([*self.command, *arguments], env, scratch.path, self._manifest.limits.run_seconds)

    def release(self) -> Release:
        result = self._run("version")
        first_line = result.stdout.strip().partition("\n")[0]
        found = re.fullmatch(r"(\S.{0,60}?) v?(\d+\.\d+\S{0,40})(?: .*)?", first_line)
        if result.code != 0 or not found:
            raise SetupError(
                f"{self.command[0]} is not an AXON runtime: asked for its version, it {ending(result.code)} "
                f"and printed: {last_words(result.stdout + result.stderr)}.",
                "Give the runtime's executable with --binary.",
                blocker="not_a_runtime",
            )
        return Release(found[1], found[2])

    def check(self, source: str) -> Compilation:
        result = self._run("check", FILE, "--no-color", source=source)
        output = (result.stdout + result.stderr).strip()
        if result.code == 0:
            return Compilation("accepted", warnings=output)
        if result.code == 1 and "Traceback (most recent call last)" not in output:
            return Compilation("refused", output)
        return Compilation("crashed", f"`check` {ending(result.code)}")

    def outline(self, source: str) -> Json:
        result = self._run("compile", FILE, "-b", BACKEND, "--stdout", source=source)
        if result.code != 0:
            return None
        try:
            return _printed_json(result.stdout)
        except ValueError:
            return None

    def run(self, program: Program, wiring: Wiring) -> Reply:
        result = self._run(*RUN_ARGUMENTS, source=with_run(program), env=environment(self._manifest, wiring))
        self._journal.add(f"{result.stderr}\n".encode())
        if result.code not in (0, 1, 2):
            return Reply("timed-out" if result.code is None else "crashed", f"`run` {ending(result.code)}")
        wire = (result.stdout + result.stderr)[:3000]
        if result.code:
            return Reply("failed", result.stderr.strip(), wire=wire)
        try:
            report = _printed_json(result.stdout)
        except ValueError:
            return Reply("garbled", "`run` printed no JSON report", wire=wire)
        if isinstance(report, dict) and report.get("success") is False:
            return Reply("failed", str(report.get("error") or result.stderr.strip()), wire=wire)
        return Reply("completed", wire=wire)

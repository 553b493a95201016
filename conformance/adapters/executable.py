"""axon-lang's command line: `version`, `check`, `compile` and `run`."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Final

from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Program, Wiring
from conformance.files import write_text
from conformance.model.errors import SetupError
from conformance.model.observation import Compilation, Reply
from conformance.model.values import Json, loads
from conformance.system.process import Finished, ending, last_words, run
from conformance.system.scratch import Scratch

BACKEND: Final = "ollama"
FILE: Final = "program.axon"


def environment(manifest: Manifest, wiring: Wiring | None) -> dict[str, str]:
    """All that a runtime's environment holds: nothing of ours is inherited."""
    env = {name: manifest.expand(value) for name, value in manifest.env.items()}
    if wiring is None:
        return env
    env |= {"OLLAMA_HOST": wiring.model_url, "AXON_TOOL_BASE_URL": wiring.tools_url}
    if wiring.model_key:
        env["OLLAMA_API_KEY"] = wiring.model_key
    if wiring.dsn:
        env |= {"DSN": wiring.dsn, "AXON_RESOURCE_DB_MAIN": wiring.dsn}
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), wiring.proxy_url)
    proxies["no_proxy"] = ",".join(
        dict.fromkeys(("127.0.0.1", "localhost", wiring.tools_url.split("/")[2].split(":")[0]))
    )
    return env | proxies | {name.upper(): value for name, value in proxies.items()}


def locate(manifest: Manifest, binary: str | None) -> list[str]:
    """The runner's command with an absolute executable, or the user's binary in its place."""
    command = [binary] if binary else [manifest.expand(word) for word in manifest.command]
    if not command:
        raise SetupError(
            f'The runner "{manifest.name}" has no command.',
            "Give --binary or --url.",
            blocker="binary_not_found",
        )
    beside = Path(manifest.folder) / command[0]
    path = Path(command[0]) if binary or os.sep not in command[0] else beside
    found = shutil.which(path.absolute()) if binary or os.sep in command[0] else None
    found = found or (shutil.which(command[0]) if os.sep not in command[0] else None)
    if not found:
        cause = "is not an executable file" if path.exists() else "was not found"
        raise SetupError(
            f"The runtime {command[0]} {cause}.",
            "Give the path of its executable with --binary.",
            blocker="binary_not_found",
        )
    return [str(Path(found).absolute()), *command[1:]]


class Executable:
    def __init__(self, manifest: Manifest, binary: str | None) -> None:
        self._manifest = manifest
        self.command = locate(manifest, binary)

    def _run(self, *arguments: str, source: str = "", env: Mapping[str, str] | None = None) -> Finished:
        with closing(Scratch()) as scratch:
            if source:
                write_text(scratch.path / FILE, source)
            env = environment(self._manifest, None) if env is None else env
            return run([*self.command, *arguments], env, scratch.path, self._manifest.limits.run_seconds)

    def version(self) -> tuple[str, str]:
        """Its name and its version."""
        result = self._run("version")
        found = re.fullmatch(r"(\S.{0,60}?) v?(\d+\.\d+\S{0,40})(?: .*)?", result.stdout.strip().partition("\n")[0])
        if result.code != 0 or not found:
            raise SetupError(
                f"{self.command[0]} is not an AXON runtime: asked for its version, it {ending(result.code)} "
                f"and printed: {last_words(result.stdout + result.stderr)}.",
                "Give the runtime's executable with --binary.",
                blocker="not_a_runtime",
            )
        return found[1], found[2]

    def digest(self) -> str:
        """Empty for a command with arguments, whose executable is only an interpreter."""
        if len(self.command) > 1:
            return ""
        with Path(self.command[0]).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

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
        try:
            return loads(result.stdout[max(result.stdout.find("{"), 0) :]) if result.code == 0 else None
        except ValueError:
            return None

    def run(self, program: Program, wiring: Wiring) -> Reply:
        source = program.source
        if not re.search(rf"^\s*run\s+{re.escape(program.flow)}\s*\(", source, re.MULTILINE):
            source += f"\nrun {program.flow}()\n"
        arguments = ("run", FILE, "-b", BACKEND, "--tool-mode", "real", "--output", "json")
        result = self._run(*arguments, source=source, env=environment(self._manifest, wiring))
        if result.code not in (0, 1, 2):
            return Reply("timed-out" if result.code is None else "crashed", f"`run` {ending(result.code)}")
        wire = (result.stdout + result.stderr)[:3000]
        if result.code:
            return Reply("failed", result.stderr.strip(), wire=wire)
        try:
            report = loads(result.stdout[max(result.stdout.find("{"), 0) :])
        except ValueError:
            return Reply("garbled", "`run` printed no JSON report", wire=wire)
        if isinstance(report, dict) and report.get("success") is False:
            return Reply("failed", str(report.get("error") or result.stderr.strip()), wire=wire)
        return Reply("completed", wire=wire)

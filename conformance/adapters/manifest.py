"""`runner.toml`: what a runtime can do and how to drive it."""

import pkgutil
import sys
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue, ValidationInfo, field_validator

from conformance import shipped
from conformance.files import Strict, parse_toml, read_text
from conformance.model.errors import InputError, suggest
from conformance.model.modes import CAPABILITIES, CORE_MODES, MODES

Seconds = Annotated[float, Field(gt=0, le=3600)]
Release = Annotated[str, Field(pattern=r"^\d+(\.\d+)*$")]


class Limits(Strict):
    start_seconds: Seconds = 20
    run_seconds: Seconds = 30
    barrier_seconds: Seconds = 4
    requests: Annotated[int, Field(gt=0)] = 1900
    """Restart after this many, to stay under the runtime's rate limit."""


class Fields(Strict):
    """The names under which this runtime reports things. The first one present is read."""

    result: list[str] = ["result", "output", "value", "return_value"]
    lineage: list[str] = ["provenance_chain", "provenance_events"]
    blame: list[str] = ["blame_attribution"]
    envelopes: list[str] = ["epistemic_envelopes"]
    confidence: Annotated[str, Field(pattern=r"^\w+$")] = "_confidence"
    """The column that a store's `confidence_floor` reads."""


class Releases(Strict):
    oldest: Release | None = None
    newest: Release | None = None
    fixed_model_port_before: Release | None = None
    """Older releases ignore `OLLAMA_HOST`."""


class Manifest(Strict):
    format: Literal[1] = 1
    name: str
    adapter: str = "http"
    command: list[str] = []
    variants: str = ""
    """As `module:name`, the collection of the names that `{variant}` may take."""
    modes: list[str] = list(CORE_MODES)
    capabilities: list[str] = []
    database: Literal["postgresql", "sqlite"] = "postgresql"
    env: dict[str, str] = {}
    limits: Limits = Limits()
    fields: Fields = Fields()
    releases: Releases = Releases()
    options: dict[str, JsonValue] = {}
    """Settings for the adapter, which we pass on unread."""
    folder: str = ""
    """Where the manifest lies. Set by the loader."""

    @field_validator("modes", "capabilities")
    @classmethod
    def _known(cls, values: list[str], info: ValidationInfo) -> list[str]:
        known = MODES if info.field_name == "modes" else CAPABILITIES
        for value in values:
            if value not in known:
                raise ValueError(f'"{value}" is unknown. {suggest(value, known)}')
        return values

    def expand(self, text: str) -> str:
        """Fill in `{here}`, `{python}` and `{site}`, the folder that holds our package."""
        places = {"{here}": self.folder, "{python}": sys.executable, "{site}": str(shipped.PACKAGE.parent)}
        for name, value in places.items():
            text = text.replace(name, value)
        return text


def built_in() -> list[str]:
    return sorted(path.parent.name for path in shipped.folder("runners").glob("*/runner.toml"))


def load_manifest(runner: str) -> Manifest:
    """Load a runner by built-in name, or by the path of its manifest or folder.

    `NAME:VARIANT` passes the variant to the runner's command as `{variant}`.
    """
    name, _, variant = runner.partition(":")
    if name in built_in():
        path = shipped.folder("runners") / name / "runner.toml"
    elif Path(runner).exists():
        path, variant = (Path(runner) / "runner.toml" if Path(runner).is_dir() else Path(runner)), ""
    else:
        hint = f"{suggest(name, built_in())} Or give the path of a runner.toml."
        raise InputError(f'There is no runner "{runner}".', hint, blocker="runner_not_found")
    manifest = parse_toml(Manifest, read_text(path), str(path))
    if bool(variant) != any("{variant}" in word for word in manifest.command):
        way = f"Write --runner {name}." if variant else f"Write --runner {name}:NAME."
        raise InputError(f'The runner "{name}" takes {"no" if variant else "a"} variant.', way)
    if variant and manifest.variants and variant not in (known := pkgutil.resolve_name(manifest.variants)):
        raise InputError(f'There is no {name} "{variant}".', suggest(variant, known), blocker="runner_not_found")
    command = [word.replace("{variant}", variant) for word in manifest.command]
    named = f"{manifest.name}:{variant}" if variant else manifest.name
    return manifest.model_copy(update={"folder": str(path.resolve().parent), "command": command, "name": named})

"""`runner.toml`: what a runtime can do and how to drive it."""

import pkgutil
import re
import sys
from pathlib import Path
from typing import Annotated, Final, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator

from conformance import shipped
from conformance.files import Strict, parse_toml, read_text
from conformance.language.capabilities import CAPABILITIES
from conformance.model.editions import FIRST_EDITION, NEWEST_EDITION
from conformance.model.errors import InputError, suggest
from conformance.model.modes import CORE_MODES, MODES

Seconds = Annotated[float, Field(gt=0, le=3600)]
Release = Annotated[str, Field(pattern=r"^\d+(\.\d+)*$")]

_OWN_MEANING: Final = {
    "error": "the error",
    "success": "how the flow ended",
    "terminal_reason": "how the flow ended",
    "step_audit": "the audit of the steps",
    "step_outputs": "the audit of the steps",
}
"""The fields of a reply that we read whatever the manifest says."""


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

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        """Otherwise a runtime with no lineage would pass by showing its result for one."""
        meanings = dict(_OWN_MEANING)
        for key in ("result", "lineage", "blame", "envelopes"):
            meaning = f"fields.{key}" if key in self.model_fields_set else f"the default of fields.{key}"
            for name in getattr(self, key):
                if meanings.setdefault(name, meaning) != meaning:
                    raise ValueError(
                        f'"{name}" cannot stand for two things: {meanings[name]} and {meaning}. '
                        "Give each a field of its own, or [] for what the runtime does not report"
                    )
        return self


def _has_a_place_for_the_text(template: str) -> str:
    if "{text}" not in template:
        raise ValueError("has no {text}. Put it where the tool's name or the answer goes")
    return template


Wording = Annotated[str, AfterValidator(_has_a_place_for_the_text)]


class Replies(Strict):
    """How a model has to word each move for this runtime's agents. No page says, so there is no default."""

    act: Wording | None = None
    answer: Wording | None = None
    accept: str | None = None


class Releases(Strict):
    oldest: Release | None = None
    newest: Release | None = None
    fixed_model_port_before: Release | None = None
    """Older releases ignore `OLLAMA_HOST`."""


class Manifest(Strict):
    format: Literal[1] = 1
    name: str
    adapter: str = "http"
    protocol: Literal[1, 2] | None = None
    """The adapter protocol that it speaks. Our own HTTP adapter speaks 2; any other, unless it says so here, 1."""
    command: list[str] = []
    variants: str = ""
    """As `module:name`, the collection of the names that `{variant}` may take, alone or joined by `+`."""
    modes: list[str] = list(CORE_MODES)
    capabilities: list[str] = []
    database: Literal["postgresql", "sqlite"] = "postgresql"
    deploy_resets: bool = False
    """Whether a deploy makes the runtime forget what earlier runs left, as a restart would."""
    env: dict[str, str] = {}
    limits: Limits = Limits()
    fields: Fields = Fields()
    replies: Replies = Replies()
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

    @property
    def adapter_protocol(self) -> int:
        return self.protocol or (2 if self.adapter == "http" else 1)

    @property
    def newest_edition(self) -> int:
        """The newest that the adapter can drive. Edition 2 has runs that overlap, and clients that leave."""
        return NEWEST_EDITION if self.adapter_protocol >= 2 else FIRST_EDITION

    def expand(self, text: str) -> str:
        """Fill in `{here}`, `{python}` and `{site}`, the folder that holds our package."""
        places = {"{here}": self.folder, "{python}": sys.executable, "{site}": str(shipped.PACKAGE.parent)}
        for name, value in places.items():
            text = text.replace(name, value)
        return text

    def contract(self, text: str) -> str:
        """Write `{here}` and `{python}` where their paths were spelt out."""
        if text == sys.executable:
            return "{python}"
        if len(self.folder) <= 1:
            return text
        return re.sub(rf"(?<![\w./]){re.escape(self.folder)}(?=/|$)", "{here}", text)


def built_in() -> list[str]:
    return sorted(path.parent.name for path in shipped.folder("runners").glob("*/runner.toml"))


def load_manifest(runner: str) -> Manifest:
    """Load a runner by built-in name, or by the path of its manifest or folder.

    `NAME:VARIANT` passes the variant to the runner's command as `{variant}`.
    """
    name, _, variant = runner.partition(":")
    if name in built_in():
        path = shipped.folder("runners") / name / "runner.toml"
    elif Path(runner).is_dir():
        path, variant = Path(runner) / "runner.toml", ""
    elif Path(runner).exists():
        path, variant = Path(runner), ""
    else:
        hint = f"{suggest(name, built_in())} Or give the path of a runner.toml."
        raise InputError(f'There is no runner "{runner}".', hint, blocker="runner_not_found")
    manifest = parse_toml(Manifest, read_text(path), str(path))
    manifest = manifest.model_copy(update={"folder": str(path.resolve().parent)})
    return _with_variant(manifest, name, variant)


def _with_variant(manifest: Manifest, runner: str, variant: str) -> Manifest:
    takes_one = any("{variant}" in word for word in manifest.command)
    if variant and not takes_one:
        raise InputError(f'The runner "{runner}" takes no variant.', f"Write --runner {runner}.")
    if takes_one and not variant:
        raise InputError(f'The runner "{runner}" takes a variant.', f"Write --runner {runner}:NAME.")
    if not variant:
        return manifest
    if manifest.variants:
        known = pkgutil.resolve_name(manifest.variants)
        for name in () if variant in known else variant.split("+"):
            if name not in known:
                raise InputError(f'There is no {runner} "{name}".', suggest(name, known), blocker="runner_not_found")
    command = [word.replace("{variant}", variant) for word in manifest.command]
    return manifest.model_copy(update={"command": command, "name": f"{manifest.name}:{variant}"})

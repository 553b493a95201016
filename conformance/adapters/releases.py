"""What a runtime's version means for how it is wired."""

import re
from typing import Final

from conformance.adapters.manifest import Manifest
from conformance.model.errors import SetupError
from conformance.model.modes import MODES

OLLAMA_PORT: Final = 11434


def release_number(version: str) -> tuple[int, ...]:
    parts = [int(part) for part in re.findall(r"\d+", version.partition("-")[0])]
    return tuple([*parts, 0, 0][:3])


def notes(manifest: Manifest, version: str) -> tuple[str, ...]:
    """What a report has to say of this release. One that is too old is refused."""
    oldest, newest = manifest.releases.oldest, manifest.releases.newest
    if oldest and release_number(version) < release_number(oldest):
        raise SetupError(
            f"{manifest.name} {version} is too old: its tools cannot be pointed at ours.",
            f"Use {oldest} or later.",
            blocker="release_too_old",
        )
    if newest and release_number(version) > release_number(newest):
        return (f"{version} is newer than any release that this runner knows, and was driven as {newest}.",)
    return ()


def model_port(manifest: Manifest, version: str, modes: tuple[str, ...]) -> int | None:
    """The port to which this release sends model calls whatever we tell it, if there is one."""
    before = manifest.releases.fixed_model_port_before
    old = before is not None and release_number(version) < release_number(before)
    # Only the server reads `OLLAMA_HOST`.
    all_served = all(MODES[mode].served for mode in modes)
    return OLLAMA_PORT if old or not all_served else None

"""Finding the adapter class that a manifest names. Built-in ones load as a stranger's do."""

import pkgutil
import runpy
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, cast

from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Adapter, Target
from conformance.adapters.supervised import Supervised
from conformance.model.errors import ConformanceError, InputError, suggest

GROUP = "axon_conformance.adapters"
METHODS = [name for name in vars(Adapter) if not name.startswith("_") and name != "log"]


def load_adapter(manifest: Manifest, target: Target) -> Adapter:
    place = f'{Path(manifest.folder) / "runner.toml"}: adapter "{manifest.adapter}"'
    try:
        adapter: Adapter = _find(manifest, place)(manifest, target)
    except ConformanceError:
        raise
    except Exception as error:
        raise InputError(
            f"{place} cannot be loaded: {type(error).__name__}: {error}.",
            'Name an entry point, "module:Class" or "file.py:Class".',
            blocker="adapter_not_loaded",
        ) from None
    needed = [name for name in METHODS if name != "begin" or manifest.adapter_protocol >= 2]
    if missing := [name for name in needed if not callable(getattr(adapter, name, None))]:
        raise InputError(f"{place} lacks {', '.join(missing)}.", "Add what it lacks.", blocker="adapter_not_loaded")
    return cast(Adapter, Supervised(adapter, manifest, target))


def _find(manifest: Manifest, place: str) -> Any:
    module, _, name = manifest.adapter.partition(":")
    if module.endswith(".py"):
        return runpy.run_path(str(Path(manifest.folder) / module), run_name=f"adapter_{Path(module).stem}")[name]
    if name:
        return pkgutil.resolve_name(manifest.adapter)
    installed = entry_points(group=GROUP)
    if module not in installed.names:
        raise InputError(f"{place} is not installed.", suggest(module, installed.names), blocker="adapter_not_loaded")
    return installed[module].load()

"""The command line. Each module in `commands` declares a command, and nothing lists them by hand.

Commands import the rest of the package only when they run, which keeps `--help` quick.
"""

import importlib
import pkgutil

from conformance.cli import commands
from conformance.cli.declaration import main

for _module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{_module.name}")

__all__ = ["main"]

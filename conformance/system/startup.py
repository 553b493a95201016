"""What a command and a worker do before they import the rest. A program that uses us as a library is left alone."""

import gc
import sys


def lighten_imports() -> None:
    # At the default of 700, the collector looks through the modules again and again while they are imported.
    gc.set_threshold(20_000)
    # httpx would import its own command line, with rich and Pygments. It does without if that cannot be imported.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def pytest_configure() -> None:
    """A worker loads this module as a plugin, which is before it collects its test."""
    lighten_imports()

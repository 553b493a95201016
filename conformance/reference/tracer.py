"""The reference, noting each handler that it enters: `python -m conformance.reference.tracer FILE serve ...`."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from conformance.reference import cli
from conformance.reference.parts import Parts


def traced(note: Callable[[str], object]) -> Parts:
    """Parts that pass `part.method` to `note` at each call, and otherwise do as the reference does."""

    def wrapped(label: str, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*arguments: Any, **options: Any) -> Any:
            note(label)
            return method(*arguments, **options)

        return call

    def subclass(part: str, base: Any) -> Any:
        methods = inspect.getmembers(base, inspect.isfunction)
        return type(base.__name__, (base,), {name: wrapped(f"{part}.{name}", method) for name, method in methods})

    return Parts(**{field.name: subclass(field.name, field.default) for field in fields(Parts)})


if __name__ == "__main__":
    with Path(sys.argv[1]).open("ab", buffering=0) as file:
        raise SystemExit(cli.main(sys.argv[2:], traced(lambda label: file.write(f"{label}\n".encode()))))

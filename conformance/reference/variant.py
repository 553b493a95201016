"""The reference with a part or two swapped: what mutants and legal variations have in common."""

import difflib
import importlib.util
import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

from conformance.reference import cli
from conformance.reference.parts import Parts


@dataclass(frozen=True)
class Variant:
    name: str
    handler: type[Any]
    """A subclass of one of the classes in `Parts`. Its docstring describes the variant."""
    _: KW_ONLY
    also: tuple[type[Any], ...] = ()
    """Subclasses of other parts, where one is not enough."""
    packages: tuple[str, ...] = ()
    """What it imports that the suite itself does not need."""

    @property
    def description(self) -> str:
        first_paragraph = inspect.cleandoc(self.handler.__doc__ or "").split("\n\n")[0]
        return " ".join(first_paragraph.split())

    @property
    def handlers(self) -> dict[str, type[Any]]:
        """By the field of `Parts` that each replaces."""
        return {_part_of(handler): handler for handler in (self.handler, *self.also)}

    @property
    def overrides(self) -> set[str]:
        """The methods through which its code can be entered, each as `part.method`."""
        found = set()
        for part, handler in self.handlers.items():
            found |= {f"{part}.{name}" for name in _entries(handler, getattr(Parts, part))}
        return found

    @property
    def obstacle(self) -> str:
        """Why it cannot run here, with the way out; nothing if it can."""
        missing = [name for name in self.packages if importlib.util.find_spec(name) is None]
        if not missing:
            return ""
        return f"{self.name} needs packages that are not installed. Run: pip install {' '.join(missing)}"


def _part_of(handler: type[Any]) -> str:
    return next(field.name for field in fields(Parts) if field.default in handler.__mro__)


def _entries(handler: type[Any], base: type[Any]) -> list[str]:
    """The names of the methods that a handler overrides, or `__init__` if any use of the part may reach its code."""
    members: dict[str, object] = {}
    for kind in handler.__mro__:
        if kind not in base.__mro__:
            members |= vars(kind)
    if "__init__" in members:
        return ["__init__"]
    entries = []
    for name, value in members.items():
        if name.startswith(("__", "_abc")):
            continue
        if inspect.isfunction(getattr(base, name, None)):
            entries.append(name)
        elif callable(value) or hasattr(base, name):
            # A new method may be found by its name, as rules are, and any method may read a changed constant.
            return ["__init__"]
    return entries


def main(kind: str, variants: Mapping[str, Variant], argv: Sequence[str]) -> int:
    """Run `axon-reference` as the variant that the first argument names, or as several that are joined by `+`."""
    names = (argv[0] if argv else "").split("+")
    if objection := _objection(kind, variants, names):
        print(objection, file=sys.stderr)
        return 2
    handlers: dict[str, type[Any]] = {}
    for name in names:
        handlers |= variants[name].handlers
        if "serve" in argv[1:2]:
            # Importing takes seconds, which the first request should not have to wait for.
            for package in variants[name].packages:
                importlib.import_module(package)
    return cli.main(argv[1:], Parts(**handlers))


def _objection(kind: str, variants: Mapping[str, Variant], names: Sequence[str]) -> str:
    replaced_by: dict[str, str] = {}
    for name in names:
        if name not in variants:
            close = difflib.get_close_matches(name, variants, 1)
            hint = f"Did you mean {close[0]}?" if close else "`axon-conformance selftest --list` names them all."
            return f"There is no {kind} {name!a}. {hint}"
        if variants[name].obstacle:
            return variants[name].obstacle
        for part in variants[name].handlers:
            if replaced_by.setdefault(part, name) != name:
                return f"{replaced_by[part]} and {name} both replace the part `{part}`. Run one at a time."
    return ""

"""The reference with one part swapped: what mutants and legal variations have in common."""

import difflib
import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from conformance.reference import cli
from conformance.reference.parts import Parts


@dataclass(frozen=True)
class Variant:
    name: str
    handler: type[Any]
    """A subclass of one of the classes in `Parts`."""

    @property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(self.handler.__doc__ or "").split("\n\n")[0].split())

    @property
    def part(self) -> str:
        """The field of `Parts` that it replaces."""
        return next(field.name for field in fields(Parts) if field.default in self.handler.__mro__)

    @property
    def overrides(self) -> set[str]:
        """The handlers through which its code can be entered, each as `part.method`."""
        base = getattr(Parts, self.part)
        own = [kind for kind in self.handler.__mro__ if kind not in base.__mro__]
        members = {
            name: value for kind in own for name, value in vars(kind).items() if not name.startswith(("__", "_abc"))
        }
        changed = [name for name, value in members.items() if callable(value) or hasattr(base, name)]
        # A new method may be found by its name, as rules are, so any use of the part may lead to it.
        traceable = all(inspect.isfunction(getattr(base, name, None)) for name in changed)
        entries = changed if traceable and not any("__init__" in vars(kind) for kind in own) else ["__init__"]
        return {f"{self.part}.{name}" for name in entries}

    @property
    def parts(self) -> Parts:
        return Parts(**{self.part: self.handler})


def main(kind: str, variants: Mapping[str, Variant], argv: Sequence[str]) -> int:
    """Run `axon-reference` as the variant that the first argument names."""
    name = argv[0] if argv else ""
    if name not in variants:
        close = difflib.get_close_matches(name, variants, 1)
        hint = f"Did you mean {close[0]}?" if close else "`axon-conformance selftest --list` names them all."
        print(f"There is no {kind} {name!a}. {hint}", file=sys.stderr)
        return 2
    return cli.main(argv[1:], variants[name].parts)

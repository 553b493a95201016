"""How a mutant is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final, TypeVar

from conformance.reference.variant import Variant

DIVERGENCE: Final = (
    *("mode.effects", "mode.prompts", "mode.result", "mode.arguments", "provenance.lineage"),
    *("mode.halt", "mode.budget", "mode.resource", "mode.capability"),
)
"""The clauses that compare what two modes did. A fault that sends one mode another way may trip any of them."""

LOST_ABORT: Final = ("failure.reported", "failure.typed_output", "failure.named", "failure.identical")
"""The clauses that read a planted abort. A fault that keeps it from happening may trip any of them."""


@dataclass(frozen=True)
class Mutant(Variant):
    clauses: tuple[str, ...]
    """The clauses that it may trip. It must trip the first."""
    alters: tuple[str, ...] = ()
    """The program features whose effects it changes. A case with one of them may also depart from its golden."""
    only: str = ""
    """The one mode that has the fault; empty if all do."""
    fragment: bool = True
    """Whether a well-formed program with no gated construct can show it in `json` and `sse`."""

    @property
    def modes(self) -> tuple[str, ...]:
        """The modes that it takes to show it."""
        return ("json", "sse") if self.only in ("", "json") else ("json", self.only)


DECLARED: Final[dict[str, Mutant]] = {}

Handler = TypeVar("Handler", bound=type[Any])


def mutant(
    name: str, *clauses: str, alters: str = "", only: str = "", fragment: bool = True
) -> Callable[[Handler], Handler]:
    """Declare a mutant. The first paragraph of its docstring describes it; `alters` is a list of words."""

    def declare(handler: Handler) -> Handler:
        if name in DECLARED:
            raise ValueError(f"two mutants are named {name}")
        reachable = fragment and only in ("", "json", "sse")
        DECLARED[name] = Mutant(name, handler, tuple(dict.fromkeys(clauses)), tuple(alters.split()), only, reachable)
        return handler

    return declare

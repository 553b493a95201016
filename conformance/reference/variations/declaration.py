"""How a legal variation is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final, TypeVar

from conformance.reference.variant import Variant


@dataclass(frozen=True)
class Variation(Variant):
    modes: tuple[str, ...]
    """`json` and `sse`, and the optional modes that read what it varies with code of their own."""
    stumbles_on: tuple[str, ...] = ()
    """The rare deliveries that a library of someone else's gets wrong in it."""


DECLARED: Final[dict[str, Variation]] = {}

Handler = TypeVar("Handler", bound=type[Any])


def variation(
    name: str,
    *optional_modes: str,
    also: tuple[type[Any], ...] = (),
    packages: tuple[str, ...] = (),
    stumbles_on: tuple[str, ...] = (),
) -> Callable[[Handler], Handler]:
    """Declare a variation. The first paragraph of its docstring describes it."""

    def declare(handler: Handler) -> Handler:
        if name in DECLARED:
            raise ValueError(f"two variations are named {name}")
        modes = ("json", "sse", *optional_modes)
        DECLARED[name] = Variation(name, handler, modes, stumbles_on, also=also, packages=packages)
        return handler

    return declare

"""How far a program may be left as it is."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    case: bool = False
    """A case keeps whatever reaches nothing, since that may be what it is about."""
    tables: Collection[str] | None = None
    """The stores that have a table of ours. None for all."""
    tools_run: bool = True
    """False where a tool cannot do harm: the case is only compiled."""
    shared: bool = False
    """The runtime is the user's running server, whose variables, resources and flows may be real."""
    variables: Collection[str] | None = ()
    """The variables that the runtime's environment holds beside ours. None where we cannot tell."""

"""What the manual promises beyond the two laws. Importing this package declares the clauses.

They are shoulds, and each judges its own cases alone. The two laws hold for these constructs through the clauses that
judge every case.
"""

from conformance.clauses.pages import (
    agents,
    channels,
    dataspaces,
    expressions,
    flows,
    guards,
    instruments,
    steps,
    stores,
    thinking,
    tools,
)

__all__ = [
    "agents",
    "channels",
    "dataspaces",
    "expressions",
    "flows",
    "guards",
    "instruments",
    "steps",
    "stores",
    "thinking",
    "tools",
]

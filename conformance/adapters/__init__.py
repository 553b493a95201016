"""The seam between the bench and a runtime. An adapter needs only the names exported here."""

from conformance.adapters.manifest import Manifest
from conformance.adapters.protocol import Adapter, Program, Running, Target, Throttled, Wiring
from conformance.model.errors import SetupError, Unavailable
from conformance.model.observation import Compilation, Reply, Token
from conformance.model.run import Identity
from conformance.model.values import NOT_REPORTED

__all__ = [
    "NOT_REPORTED",
    "Adapter",
    "Compilation",
    "Identity",
    "Manifest",
    "Program",
    "Reply",
    "Running",
    "SetupError",
    "Target",
    "Throttled",
    "Token",
    "Unavailable",
    "Wiring",
]

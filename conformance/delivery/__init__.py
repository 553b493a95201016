"""Deliveries: the shapes in which a spy can send one and the same reply. Importing this package declares them.

An answer goes through three stages, and each delivery changes it at one of them: as the model's frames
(objects), as the text of its events, and as the writes to the socket (bytes). Nothing here does I/O.
"""

from conformance.delivery import events, frames, writes
from conformance.delivery.answer import HOLD, JSON, NDJSON, STREAM, Answer, Part, json_answer
from conformance.delivery.declaration import DELIVERIES, Delivery, delivered

__all__ = [
    "DELIVERIES",
    "HOLD",
    "JSON",
    "NDJSON",
    "STREAM",
    "Answer",
    "Delivery",
    "Part",
    "delivered",
    "events",
    "frames",
    "json_answer",
    "writes",
]

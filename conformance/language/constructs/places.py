"""The places in a program, each of which has its own constructs."""

from enum import Enum, auto


class Place(Enum):
    """Where a node stands."""

    PROGRAM = auto()
    FLOW = auto()
    """In the body of a flow, at any depth."""
    STEP = auto()
    """Among the fields of a step."""
    HANDLE = auto()
    """In the first braces of a `handle`."""
    STREAM = auto()
    """In the braces of a `stream` that has arms."""
    FIELD = auto()

"""The constructs that work on data and events, with no model: a base of the interpreter."""

from typing import Final

from conformance.language import tree

IMPLEMENTED: Final[tuple[type[tree.Node], ...]] = ()


class ServiceNodes:
    """The `on_kind` handlers of these constructs."""

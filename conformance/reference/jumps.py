"""The ways in which control leaves a statement early."""

from conformance.reference.context import Region


class Exit(Exception):
    """Leaves the run from any depth, as `hibernate` does. Its subclasses are caught on the way."""

    def __init__(self, value: str) -> None:
        self.value = value


class Returned(Exit):
    """Leaves one flow, which may be a sub-flow."""


class Resumed(Exit):
    """Leaves a handler's clause for the `perform` that it answers."""


class Dropped(Exit):
    """Leaves a handler's clause, and with it the rest of that handler's region."""


class RegionEnded(Exit):
    def __init__(self, value: str, region: Region) -> None:
        super().__init__(value)
        self.region = region


class Abort(Exception):
    """A node's failure, already named, on its way out of the flow."""


class Broke(Exception):
    pass


class Continued(Exception):
    pass

"""How a job tells people what it is doing."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    # `--help` imports this module, and has to be quick.
    from conformance.model.verdict import Result


class Progress:
    """Tells no one. The command line has a kind that does."""

    def begin(self, what: str, total: int) -> None:
        """A new part of the job starts, with this many steps."""

    def update(self, status: str, *, advance: int = 0, completed: int | None = None) -> None: ...

    def advance(self, result: "Result") -> None:
        """One more case has its result."""

    def note(self, text: str) -> None: ...

"""Why a program is not run."""

from conformance.corpus.addresses import without_passwords
from conformance.language import ParseError


class Refusal(Exception):
    """It names the construct and never quotes an address, which may hold a secret."""

    def __init__(
        self, cause: str, hint: str, *, line: int = 0, path: str = "", blocker: str = "not_redirectable"
    ) -> None:
        super().__init__(without_passwords(f"{cause} {hint}".strip()))
        self.line = line
        self.path = path
        """The file that `line` is of. Empty for the program, with its modules linked in."""
        self.blocker = blocker

    @property
    def message(self) -> str:
        """With its place, once that is known."""
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self}"


def not_axon(error: ParseError) -> Refusal:
    return Refusal(f"{error.message}.", "Correct it.", line=error.line, blocker="not_compiled")

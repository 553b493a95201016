"""The ways in which a command can fail, each with a cause, a way out and an exit code."""

from collections.abc import Iterable
from difflib import get_close_matches


class ConformanceError(Exception):
    """A failure that is shown as a message, never as a traceback."""

    exit_code = 3

    def __init__(self, message: str, hint: str = "", *, blocker: str = "error") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.message = message
        self.hint = hint
        self.blocker = blocker


class InputError(ConformanceError):
    """Wrong usage or a bad input file."""

    exit_code = 2

    def __init__(self, message: str, hint: str = "", *, blocker: str = "bad_input") -> None:
        super().__init__(message, hint, blocker=blocker)


class SetupError(ConformanceError):
    """A precondition does not hold, so trying again unchanged will not help."""


class Unavailable(SetupError):
    """Something that we depend on is down or absent; it may be there later."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The way out of a misspelt name."""
    names = sorted(known)
    if close := get_close_matches(word, names, n=1):
        return f'Did you mean "{close[0]}"?'
    listed = ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
    return f"Use one of: {listed}." if names else ""

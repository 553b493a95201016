"""The ways in which text cannot be read."""


class ParseError(Exception):
    """The text is not AXON, or is past a limit. Lines and columns count from 1."""

    def __init__(self, line: int, column: int, message: str) -> None:
        super().__init__(line, column, message)
        self.line = line
        self.column = column
        self.message = message

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.message}"


class Unsupported(ParseError):
    """The text may well be AXON, but `construct` lies outside the fragment."""

    def __init__(self, line: int, column: int, construct: str) -> None:
        super().__init__(line, column, f"{construct} is not supported: it is outside the AXON fragment")
        self.args = (line, column, construct)
        self.construct = construct

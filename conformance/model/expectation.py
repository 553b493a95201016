"""What the author of a flow expects of it. What is left at its default is not asked."""

from dataclasses import dataclass, field
from typing import Literal

from conformance.model.values import Json


@dataclass(frozen=True)
class ExpectedCall:
    tool: str
    """The tool's declared name."""
    arguments: dict[str, Json] = field(default_factory=dict)
    """Those that the call has to have. It may have more."""


@dataclass(frozen=True)
class Expectation:
    outcome: Literal["completed", "failed"] | None = None
    result: Json = None
    calls: tuple[ExpectedCall, ...] | None = None
    """Every call to a tool, in order."""
    rows: dict[str, tuple[dict[str, Json], ...]] = field(default_factory=dict)
    """For some tables, every row afterwards, each with the columns that matter."""
    model_calls: int | None = None
    prompt_contains: tuple[str, ...] = ()
    error_contains: tuple[str, ...] = ()

    @property
    def is_of_failure(self) -> bool:
        return self.outcome == "failed" or bool(self.error_contains)

"""What the user asks for beside the files."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class CheckOptions:
    args: Mapping[str, str] = field(default_factory=dict)
    """The text of each `--arg`, by name."""
    sql: str = ""
    flow: str = ""
    """Empty for every flow."""

    def chooses(self, flow: str) -> bool:
        return self.flow in ("", flow)

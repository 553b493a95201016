"""What the clauses know of a program. What is not known gives no verdict."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Site:
    """A place in the program that calls a tool or the model."""

    kind: Literal["tool", "model"]
    name: str
    """The tool's or the step's name."""
    slug: str = ""
    fragments: tuple[str, ...] = ()
    """Literal text that every request from here holds."""
    lanes: tuple[tuple[int, int], ...] = ()
    """For each enclosing `par`, outermost first: its number, and the number of the branch."""
    loops: tuple[int, ...] = ()
    certain: bool = False
    """Whether every run that completes passes here exactly once."""
    applies: str = ""
    own_words: bool = False
    """Whether the runtime words the requests itself and makes as many as it likes, as for an agent or `reason`."""
    floats: bool = False
    """Whether it runs wherever something calls for it, as a handler does, and so perhaps in any branch."""

    @property
    def has_wordless_ask(self) -> bool:
        """Whether the program words this request, and with no literal word by which to know it."""
        return self.kind == "model" and not self.fragments and not self.own_words

    def concurrent(self, other: "Site") -> bool:
        if self.floats or other.floats:
            return True
        theirs = dict(other.lanes)
        return any(theirs.get(par, branch) != branch for par, branch in self.lanes)


@dataclass(frozen=True)
class ToolFacts:
    slug: str
    provider: str = ""
    parameters: tuple[str, ...] = ()
    streams: bool = False
    types: dict[str, str] = field(default_factory=dict)
    """Each parameter's type name, without its argument or `?`."""


@dataclass(frozen=True)
class Facts:
    parsed: bool = False
    """Whether we know every node that the flow may run, so that `sites` is complete. If not, `sites` is empty."""
    cognitive: bool | None = None
    returns: bool = False
    """Whether every run that completes ends in a `return`."""
    features: tuple[str, ...] = ()
    sites: tuple[Site, ...] = ()
    tools: dict[str, ToolFacts] = field(default_factory=dict)
    personas: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each persona, words whose presence in a system prompt shows that it is there."""
    anchors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    contexts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    statements: int = 0
    unknown: tuple[str, ...] = ()
    """What keeps `parsed` from being true, such as "`reason` on line 3"."""
    redirected: tuple[str, ...] = field(default=(), compare=False)
    """The addresses of its own that the case had, and where each was pointed when the case was read."""

    @property
    def markers(self) -> list[str]:
        """All the words that a spy looks for in a system prompt."""
        by_declaration = (*self.personas.values(), *self.anchors.values(), *self.contexts.values())
        return list(dict.fromkeys(marker for markers in by_declaration for marker in markers))

    def has(self, *features: str) -> bool:
        """Whether the program has any of these features."""
        return not set(features).isdisjoint(self.features)

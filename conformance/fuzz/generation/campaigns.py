"""The features that an example may draw, and the campaigns that lean on them. Plain data, for `--help`."""

from dataclasses import dataclass
from typing import Final

COMMON: Final = (
    *("step", "results", "typed", "lists", "let", "memory", "parameters", "records", "expressions"),
    *("if", "for", "par", "jumps", "return", "awkward-literals", "awkward-data", "limits", "chunks", "repeats"),
)
OCCASIONAL: Final = (
    *("apply", "stores", "retrieve", "navigate", "live-graphs"),
    *("personas", "anchors", "epistemic", "compare-names"),
)
RARE: Final = (
    *("let-output", "let-lists", "decimal-filters", "tool-calls"),
    *("mcp", "undispatched", "flat-corpora", "checked-anchors"),
)
CORNERS: Final = (
    "namesakes",
    "common-names",
    "fields",
    "rare-calls",
    "builtins",
    "memory-stores",
    "documents",
    "cells",
)
"""Only a campaign that leans on one of these has it."""
FEATURES: Final = {
    **dict.fromkeys(COMMON, 0.45),
    **dict.fromkeys(OCCASIONAL, 0.17),
    **dict.fromkeys(RARE, 0.06),
    **dict.fromkeys(CORNERS, 0.0),
}
"""Each with the share of examples that may use it. An example with few features goes deep into them."""

DATABASE: Final = "database"
"""As a feature to go without: everything that needs a table."""

NEED_TABLES: Final = frozenset({"stores", "retrieve", "live-graphs", "cells", "resource", "capability"})
COGNITIVE: Final = ("step", "apply", "undispatched", "personas", "anchors", "checked-anchors")


@dataclass(frozen=True)
class Campaign:
    weight: int
    always: tuple[str, ...] = ()
    """Features that all its examples have. It cannot run without the first."""
    often: tuple[str, ...] = ()
    """Features that half of its examples have."""
    never: tuple[str, ...] = ("flat-corpora",)
    focus: tuple[str, ...] = ("",)
    """Clauses that judge only the cases which name them."""
    size: int = 7
    """The most nodes that an example has beside the one that the campaign is about."""
    relations: bool = True
    edition: int = 1
    predicted: bool = True
    """If not, its examples are drawn from the whole grammar, and the laws alone judge them."""


_UNFORESEEN: Final = ("flat-corpora", "undispatched", "checked-anchors")
_SHARED_BY_RUNS: Final = (*NEED_TABLES, "memory")

CAMPAIGNS: Final = {
    "modes": Campaign(4, often=("step",), focus=(*[""] * 40, "mode.settled")),
    "stores": Campaign(3, always=("stores",), often=("retrieve",), never=("flat-corpora", "par", "apply", "memory")),
    "empty": Campaign(
        2, often=("navigate", "live-graphs", "flat-corpora"), never=COGNITIVE, focus=("", "", "navigate.deterministic")
    ),
    "failure": Campaign(
        5, often=("if", "for"), never=("flat-corpora", "undispatched", "checked-anchors", "tool-calls"), size=4
    ),
    "structural": Campaign(3, often=("stores",), never=COGNITIVE, focus=(*[""] * 40, "structural.no_backend")),
    "par": Campaign(3, always=("par",), often=("step",), focus=("", "par.attribution")),
    "provenance": Campaign(
        2,
        always=("step",),
        often=("epistemic", "personas", "anchors", "checked-anchors"),
        focus=("provenance.lineage", "provenance.blame", "provenance.envelope", "failure.soft"),
    ),
    "dispatch": Campaign(
        4, always=("typed", "awkward-literals", "awkward-data"), often=("lists", "results", "apply", "tool-calls")
    ),
    "values": Campaign(
        4,
        always=("parameters", "expressions"),
        often=("let", "if", "for", "compare-names"),
        never=("flat-corpora", "par", "navigate", "live-graphs"),
    ),
    "compile": Campaign(1, often=("apply",), never=(*NEED_TABLES, *RARE, "awkward-literals"), size=4, relations=False),
    "gated": Campaign(1, never=(*RARE, "par"), size=4, relations=False),
    "delivery": Campaign(
        5, always=("step", "mcp", "tool-calls"), never=_UNFORESEEN, size=2, relations=False, edition=2
    ),
    "turns": Campaign(
        4, often=("mcp",), never=(*_UNFORESEEN, "tool-calls", "anchors"), size=3, relations=False, edition=2
    ),
    "sizes": Campaign(2, often=("stores",), never=(*RARE, "expressions"), size=2, relations=False, edition=2),
    "histories": Campaign(2, never=(*RARE, *_SHARED_BY_RUNS), size=2, relations=False, edition=2),
    "corners": Campaign(
        10, always=("parameters",), often=(*CORNERS, "return"), never=RARE, size=4, relations=False, edition=2
    ),
    "pairs": Campaign(16, edition=2, predicted=False),
    "grammar": Campaign(10, edition=2, predicted=False),
    "splices": Campaign(30, edition=2, predicted=False),
    "checks": Campaign(2, edition=2, predicted=False),
}

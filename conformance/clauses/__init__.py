"""The clauses: pure functions from what was observed to verdicts. Importing this package declares them."""

from conformance.clauses import (  # noqa: F401 (importing a module declares its clauses)
    apply,
    compiler,
    declaration,
    endpoints,
    failure,
    gated,
    mode,
    navigate,
    pages,
    par,
    provenance,
    requests,
    rough,
    scenario,
    sequels,
    structural,
    use,
    values,
    wire,
)
from conformance.clauses.declaration import DEPARTS_FROM_GOLDEN, MODES_DISAGREE, Clause
from conformance.clauses.judge import judge, own_clause
from conformance.clauses.mode_run import mode_to_repeat

_FAMILIES = (
    *("mode", "navigate", "structural", "failure", "par", "provenance"),
    *("use", "apply", "compile", "values", "wire", "delivery", "retry", "size", "requests"),
    *("manual", "scenario"),
)


def _place(clause: Clause) -> tuple[int, bool]:
    """By family, and within one the clauses that need a capability last."""
    family = clause.id.partition(".")[0]
    return _FAMILIES.index(family), bool(clause.capability)


CLAUSES: dict[str, Clause] = {clause.id: clause for clause in sorted(declaration.DECLARED.values(), key=_place)}
"""Every clause by id, in the order in which reports list them."""

CERTIFIED_CLAUSES: dict[str, Clause] = {name: clause for name, clause in CLAUSES.items() if clause.certified}
"""Those that are about a runtime."""

__all__ = [
    "CERTIFIED_CLAUSES",
    "CLAUSES",
    "DEPARTS_FROM_GOLDEN",
    "MODES_DISAGREE",
    "Clause",
    "judge",
    "mode_to_repeat",
    "own_clause",
]

"""The clauses: pure functions from what was observed to verdicts. Importing this package declares them."""

from conformance.clauses import (
    compiler,
    declaration,
    dispatch,
    failure,
    gated,
    mode,
    navigate,
    par,
    provenance,
    structural,
    values,
    wire,
)
from conformance.clauses.declaration import Clause
from conformance.clauses.judge import judge

_MODULES = (mode, gated, navigate, structural, failure, par, provenance, dispatch, compiler, values, wire)
_FAMILIES = (
    *("mode", "navigate", "structural", "failure", "par", "provenance"),
    *("use", "apply", "compile", "values", "wire"),
)

CLAUSES: dict[str, Clause] = dict(
    sorted(
        declaration.DECLARED.items(),
        key=lambda item: (_FAMILIES.index(item[0].partition(".")[0]), bool(item[1].capability)),
    )
)
"""Every clause by id, in the order in which reports list them."""

__all__ = ["CLAUSES", "Clause", "judge"]

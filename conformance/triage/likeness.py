"""When two signatures are of one fault, though they are not equal."""

from typing import Final

from conformance.clauses import CLAUSES, DEPARTS_FROM_GOLDEN, MODES_DISAGREE
from conformance.model.modes import CORE_MODES
from conformance.model.signature import Signature

_DIFFERENCES: Final = {DEPARTS_FROM_GOLDEN, MODES_DISAGREE}


def is_wrong_value(signature: Signature) -> bool:
    """Whether every mode departs from the golden. Its clause follows from the program, and changes as that shrinks."""
    if signature.kind != DEPARTS_FROM_GOLDEN:
        return False
    return CLAUSES[signature.clause].golden_only or set(signature.modes) >= set(CORE_MODES)


def _one_difference(one: Signature, other: Signature) -> bool:
    """With a golden, one mode departs from it. With none, the same bug makes all modes disagree."""
    return one.clause == other.clause and {one.kind, other.kind} == _DIFFERENCES


def alike(one: Signature, other: Signature) -> bool:
    """Whether a smaller case still fails in the same way."""
    if is_wrong_value(one) and is_wrong_value(other):
        return True
    return _one_difference(one, other) or (one.same_fault(other) and one.modes == other.modes)


def covers(known: Signature, met: Signature) -> bool:
    """Whether a known bug accounts for a fault. It may show in fewer modes, where another fault ends a run first."""
    return alike(known, met) or (known.same_fault(met) and set(known.modes) >= set(met.modes))

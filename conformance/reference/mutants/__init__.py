"""Seeded faults: each is the reference with one handler overridden. Importing this package declares them."""

from conformance.reference.mutants import (
    apply,
    compiler,
    declaration,
    delivery,
    endpoints,
    failure,
    gated,
    mode,
    navigate,
    par,
    provenance,
    requests,
    retry,
    services,
    sizes,
    steering,
    stores,
    streams,
    structural,
    tool_calls,
    use,
    values,
    wire,
)
from conformance.reference.mutants.declaration import Mutant

_FAMILIES = (
    *(mode, gated, navigate, structural, failure, par, provenance, use, apply, compiler, values, stores, wire),
    *(delivery, streams, tool_calls, retry, sizes, requests, endpoints, services, steering),
)

MUTANTS: dict[str, Mutant] = {
    name: mutant
    for family in _FAMILIES
    for name, mutant in declaration.DECLARED.items()
    if f"{mutant.handler.__module__}.".startswith(f"{family.__name__}.")
}
"""Every mutant by name, in the order in which reports list them."""

__all__ = ["MUTANTS", "Mutant"]

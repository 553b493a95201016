"""Legal variations: the reference doing something else that the laws allow. Each has to be certified."""

from conformance.reference.variations import (
    declaration,
    endpoints,
    execution,
    framing,
    limits,
    prompting,
    reporting,
    requests,
    sdks,
    services,
    steering,
)
from conformance.reference.variations.declaration import Variation

VARIATIONS: dict[str, Variation] = {
    name: variation
    for family in (framing, reporting, requests, prompting, sdks, execution, limits, endpoints, services, steering)
    for name, variation in declaration.DECLARED.items()
    if variation.handler.__module__ == family.__name__
}
"""Every variation by name, in the order in which reports list them."""

__all__ = ["VARIATIONS", "Variation"]

"""The classes that a runtime is made of. To vary one decision, subclass its part and swap it in.

Each layer declares the parts that it builds, and imports only the layers below: the interpreter
its helpers, a delivery the interpreter, the audit and the dialects, and the service the rest.
"""

from dataclasses import dataclass

from conformance.reference.service import Service, ServiceParts


@dataclass(frozen=True)
class Parts(ServiceParts):
    service: type[Service] = Service

"""A conformance suite and fuzzer for runtimes of the AXON language.

The names in `__all__` are the Python API. Each is imported when it is first used, since pytest loads this
package in every project on the machine.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.bench.bench import Bench, Setup
    from conformance.clauses import CLAUSES
    from conformance.clauses.judge import judge
    from conformance.corpus.reader import parse_case, read_case, read_cases
    from conformance.model.case import Case, Script, Table
    from conformance.model.errors import ConformanceError, InputError, SetupError
    from conformance.model.observation import Call, Observation, Reply, Trial
    from conformance.model.signature import Signature
    from conformance.model.values import NOT_REPORTED
    from conformance.model.verdict import Result, Verdict

__version__ = "0.2.0"

__all__ = [
    "CLAUSES",
    "NOT_REPORTED",
    "Bench",
    "Call",
    "Case",
    "ConformanceError",
    "InputError",
    "Observation",
    "Reply",
    "Result",
    "Script",
    "Setup",
    "SetupError",
    "Signature",
    "Table",
    "Target",
    "Trial",
    "Verdict",
    "judge",
    "parse_case",
    "read_case",
    "read_cases",
]

_MODULES = {
    "adapters": ("Target",),
    "bench.bench": ("Bench", "Setup"),
    "clauses": ("CLAUSES", "judge"),
    "corpus.reader": ("parse_case", "read_case", "read_cases"),
    "model.case": ("Case", "Script", "Table"),
    "model.errors": ("ConformanceError", "InputError", "SetupError"),
    "model.observation": ("Call", "Observation", "Reply", "Trial"),
    "model.signature": ("Signature",),
    "model.values": ("NOT_REPORTED",),
    "model.verdict": ("Result", "Verdict"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

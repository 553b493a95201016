"""Which goldens a real release gives too.

We wrote the reference and the clauses, so their agreeing proves little. The verdicts in the record
are not read: its observations are compared with the goldens as they are today.
"""

import gzip
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from conformance.clauses.comparison import as_golden
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.run import Run
from conformance.model.values import Json, same
from conformance.report.log import parse_run

Standing = Literal["confirmed", "contested", "unconfirmed"]

# What a runtime is given. The rest of a case only says how the outcome is judged.
_STIMULUS = ("source", "flow", "args", "fresh", "keyless", "output", "tables", "sql", "model", "tools")


@dataclass(frozen=True)
class Confirmation:
    standing: Standing
    modes: tuple[str, ...] = ()
    """Those in which the release gave the whole golden."""


def read_record(path: Path) -> Run:
    """Read a gzipped run log."""
    try:
        with gzip.open(path) as lines:
            return parse_run(lines, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read as a gzipped run log: {error}.", "Record the run again.") from None


def confirmations(cases: Iterable[Case], record: Run | None) -> dict[str, Confirmation]:
    """The standing of every case that has a golden, by id."""
    return {case.id: _confirmation(case, record) for case in cases if case.golden}


def _stimulus(case: Case) -> Json:
    data = codec.encode(case)
    return [data.get(name) for name in _STIMULUS]


def _confirmation(case: Case, record: Run | None) -> Confirmation:
    result = record.results.get(case.id) if record else None
    if result is None or not same(_stimulus(result.trial.case), _stimulus(case)):
        return Confirmation("unconfirmed")
    trial = replace(result.trial, case=case)
    modes = tuple(
        run.mode
        for run in trial.observations
        if run.reply.answered and all(as_golden(ModeRun(trial, run), aspect) == HELD for aspect in case.golden or ())
    )
    if modes:
        return Confirmation("confirmed", modes)
    # Refusing the program contests its golden; never having been shown it does not.
    return Confirmation("contested" if trial.deployed or trial.observations else "unconfirmed")

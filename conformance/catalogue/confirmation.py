"""Which goldens a real release gives too.

We wrote the reference and the clauses, so their agreeing proves little. The verdicts in the record
are not read: its observations are compared with the goldens as they are today.
"""

import gzip
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from conformance.clauses.comparison import as_golden
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.run import Run
from conformance.model.values import same
from conformance.report.fixlist.contested import render_contested, stimulus
from conformance.report.log import parse_run

Standing = Literal["confirmed", "contested", "unconfirmed"]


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


def contested_file(cases: Sequence[Case], record: Run | None) -> str:
    """What reports need to know of the record, which does not ship."""
    standings = confirmations(cases, record)
    contested = [case for case in cases if case.id in standings and standings[case.id].standing == "contested"]
    release = f"{record.header.runtime.name} {record.header.runtime.version}" if record else ""
    return render_contested(release, contested)


def _confirmation(case: Case, record: Run | None) -> Confirmation:
    result = record.results.get(case.id) if record else None
    if result is None or not same(stimulus(result.trial.case), stimulus(case)):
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

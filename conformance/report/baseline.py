"""Baselines: the failures that a runtime is known to have, so that CI can stay green on them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Final, Literal, NamedTuple

from pydantic import Field

from conformance.clauses import CLAUSES
from conformance.corpus.corrections import corrected_since
from conformance.files import Strict, parse_toml, read_text
from conformance.model.editions import FIRST_EDITION, FIRST_RELEASE, NEWEST_EDITION
from conformance.model.modes import COMPILE, MODES
from conformance.model.run import Run
from conformance.model.signature import Signature
from conformance.model.values import Json, canonical, reread
from conformance.model.verdict import Finding, Result, Verdict

BLOCKED = "blocked: "
"""Starts the observed value of an entry that was not judged."""

USED: Final = "baseline-used.toml"
"""A run's folder keeps a copy of the baseline that the run was given, for the reports that are made later."""

_GROUP_START: Final = re.compile(r"^(?=\[\[known\]\]$)", re.MULTILINE)
_COMMAND_MODES: Final = [mode.name for mode in MODES.values() if not mode.served]


class Place(NamedTuple):
    case: str
    clause: str
    mode: str


class KnownBug(Strict):
    """One group of a baseline: a bug's signature, why it is tolerated, and what each case showed of it."""

    clause: str
    kind: str = ""
    modes: list[str] = []
    trigger: list[str] | None = None
    reduced: bool = False
    message: str = ""
    reason: str = ""
    cases: dict[str, dict[str, str]] = {}

    @property
    def signature(self) -> Signature | None:
        """None for a group of blocked cases, and for one that version 0.1.0 wrote."""
        if not self.kind or self.clause not in CLAUSES:
            return None
        trigger = None if self.trigger is None else tuple(self.trigger)
        return Signature(self.clause, self.kind, tuple(self.modes), trigger, self.reduced)

    def entries(self) -> dict[Place, str]:
        entries = {}
        for case, by_mode in self.cases.items():
            for mode, observed in by_mode.items():
                entries[Place(case, self.clause, mode)] = observed
        return entries


class Baseline(Strict):
    format: Literal[1] = 1
    suite: str = FIRST_RELEASE
    edition: Annotated[int, Field(ge=FIRST_EDITION, le=NEWEST_EDITION)] = FIRST_EDITION
    runner: str = ""
    runtime: str = ""
    known: list[KnownBug] = []

    def entries(self) -> dict[Place, str]:
        return {place: observed for bug in self.known for place, observed in bug.entries().items()}

    def is_outdated(self, case: str) -> bool:
        """Whether the suite has corrected the case since."""
        return case in corrected_since(self.suite).cases


@dataclass(frozen=True)
class Difference:
    case: str
    clause: str
    mode: str
    known: str | None
    observed: str | None

    @property
    def place(self) -> Place:
        return Place(self.case, self.clause, self.mode)

    @property
    def word(self) -> str:
        if self.known is None:
            return "new"
        return "stale" if self.observed is None else "changed"

    @property
    def now(self) -> str:
        return "no such failure" if self.observed is None else self.observed


@dataclass(frozen=True)
class Differences:
    new: list[Difference] = field(default_factory=list)
    changed: list[Difference] = field(default_factory=list)
    stale: list[Difference] = field(default_factory=list)
    outdated: list[Difference] = field(default_factory=list)
    """These come of a correction to the suite, and fail nothing."""

    def __bool__(self) -> bool:
        return bool(self.new or self.changed or self.stale)


def read_baseline(path: Path, about: Collection[str] = ()) -> Baseline:
    """Parsing a long baseline is slow. With `about`, the groups that hold none of those words are left out."""
    text = read_text(path, 64 * 1024**2)
    if about:
        head, *groups = _GROUP_START.split(text)
        # Blank lines in their place keep an error's line number true.
        text = head + "".join(
            each if any(word in each for word in about) else "\n" * each.count("\n") for each in groups
        )
    return parse_toml(Baseline, text, str(path))


def baseline_used(folder: Path) -> Baseline | None:
    return read_baseline(folder / USED) if (folder / USED).exists() else None


def observed_value(result: Result, verdict: Verdict) -> str | None:
    """What a baseline holds of a verdict. None for a pass, and where our own set-up kept the case from running."""
    gap = result.trial.gaps.get(verdict.mode)
    if verdict.status == "fail":
        return verdict.actual
    if verdict.status == "blocked" and not (gap and gap.blocker):
        return BLOCKED + verdict.message
    return None


def observed_in(run: Run) -> dict[Place, str]:
    observed = {}
    for case, result in sorted(run.results.items()):
        for verdict in result.verdicts:
            if (value := observed_value(result, verdict)) is not None:
                observed[Place(case, verdict.clause, verdict.mode)] = value
    return observed


def places_of(run: Run, finding: Finding) -> list[Place]:
    """Each case and mode in which a finding shows."""
    places = []
    for case in finding.cases:
        for verdict in run.results[case].failures_of(finding.signature):
            places.append(Place(case, verdict.clause, verdict.mode))
    return places


def looked_at(run: Run, place: Place, baseline: Baseline) -> bool:
    """Whether the run can tell if an entry still holds."""
    header = run.header
    if place.mode not in (*header.modes, COMPILE):
        return False
    if place.clause in CLAUSES and CLAUSES[place.clause].edition > header.edition:
        return False
    if place.case in run.results:
        return _was_judged(run.results[place.case], place)
    # The case is gone from the corpus, unless it is one that this run could not have had.
    every_case = header.whole and not header.shard and header.edition >= baseline.edition
    return every_case and place.case not in header.planned and not _is_reduced_witness(place)


def _was_judged(result: Result, place: Place) -> bool:
    if place.mode in result.trial.gaps:
        return False
    if any((verdict.clause, verdict.mode) == (place.clause, place.mode) for verdict in result.verdicts):
        return True
    if place.mode == COMPILE:
        return result.trial.deployed is not None
    return any(run.mode == place.mode and run.reply.answered for run in result.trial.observations)


def _is_reduced_witness(place: Place) -> bool:
    """A campaign's finding is named for its clause, and no corpus has it."""
    return place.case.startswith(f"{place.clause}-")


def _settled(observed: str | None, mode: str) -> Json:
    """`axon run` starts independent nodes at once, so the order in which it went wrong is chance."""
    listed = reread(observed) if mode in _COMMAND_MODES else None
    return sorted(map(canonical, listed)) if isinstance(listed, list) else observed


def compare(baseline: Baseline, run: Run) -> Differences:
    known, observed = baseline.entries(), observed_in(run)
    corrected = corrected_since(baseline.suite)
    differences = Differences()
    for place in sorted(known.keys() | observed.keys()):
        was, now = known.get(place), observed.get(place)
        if _settled(was, place.mode) == _settled(now, place.mode):
            continue
        if was is not None and not looked_at(run, place, baseline):
            continue
        difference = Difference(*place, was, now)
        # A corrected clause asks for less than it did, so a new failure of it is the runtime's.
        if baseline.is_outdated(place.case) or (was is not None and place.clause in corrected.clauses):
            differences.outdated.append(difference)
        elif was is None:
            differences.new.append(difference)
        elif now is None:
            differences.stale.append(difference)
        else:
            differences.changed.append(difference)
    return differences

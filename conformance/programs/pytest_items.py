"""Scenario files as pytest's tests. `conformance.plugin` imports this only once it has a runner.

Collecting reads only the names, since under xdist every worker collects every file. A program is compiled when the
first of its scenarios runs.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Final

import pytest

from conformance.adapters import Identity, Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.clauses.scenario import EXPECT
from conformance.jobs.observing import attempt
from conformance.model.errors import ConformanceError, InputError, SetupError
from conformance.model.verdict import Result
from conformance.programs.intake import take_programs
from conformance.programs.results.coverage import unchecked
from conformance.programs.results.known import KnownFailures, chosen_baseline, culprits
from conformance.programs.results.misses import misses
from conformance.programs.results.sieve import Sieve
from conformance.programs.scenarios.file import Scenario, read_scenarios
from conformance.programs.selection import Selection
from conformance.report.fixlist.sides import comparison
from conformance.report.summary import fails_the_run
from conformance.report.text import inert

NO_BASELINE: Final = "none"


class KnownRuntimeBug(UserWarning):
    """A scenario passed in spite of a bug of the runtime that the baseline knows."""


@dataclass
class Runtimes:
    """A pytest session's benches, each started when a test first needs it."""

    target: Target
    baseline: str
    skipped: frozenset[str]

    def __post_init__(self) -> None:
        self._open = ExitStack()
        self._benches: dict[Target, Bench | ConformanceError] = {}
        self._sieve: Sieve | None = None

    def close(self) -> None:
        self._open.close()

    def bench(self, target: Target) -> Bench:
        """Raises the same `ConformanceError` for every test, once the runtime has failed to start."""
        if target not in self._benches:
            try:
                self._benches[target] = self._started(target)
            except ConformanceError as error:
                self._benches[target] = error
        bench = self._benches[target]
        if isinstance(bench, ConformanceError):
            raise bench
        return bench

    def _started(self, target: Target) -> Bench:
        bench = self._open.enter_context(Bench(Setup(target)))
        for stage in examine(bench, database=True):
            # A database that was asked for has to work. Without one, only the cases with tables are blocked.
            if stage.failed and (stage.name != "database" or target.database_url):
                raise SetupError(f"{stage.name}: {stage.detail}")
        return bench

    def sieve(self, runtime: Identity) -> Sieve:
        if self._sieve is None:
            known = None
            if self.baseline != NO_BASELINE:
                known = chosen_baseline(self.baseline, self.target, runtime, lambda _: None)
            self._sieve = Sieve(self.skipped, KnownFailures(known))
        return self._sieve


class ScenarioFile(pytest.File):
    def __init__(self, *, runtimes: Runtimes, **node: Any) -> None:
        super().__init__(**node)
        self.runtimes = runtimes

    @property
    def _short_path(self) -> Path:
        here = Path.cwd()
        return self.path.relative_to(here) if self.path.is_relative_to(here) else self.path

    def collect(self) -> Iterator["ScenarioTest"]:
        try:
            scenarios = read_scenarios(self._short_path).scenarios
        except InputError as error:
            raise self.CollectError(inert(str(error))) from None
        for scenario in scenarios:
            yield ScenarioTest.from_parent(self, name=inert(scenario.name), scenario=scenario)

    @cached_property
    def selection(self) -> Selection:
        return take_programs([self._short_path], self.runtimes.target)


class ScenarioTest(pytest.Item):
    parent: ScenarioFile

    def __init__(self, *, scenario: Scenario, **node: Any) -> None:
        super().__init__(**node)
        self._scenario = scenario

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._scenario.settings.place().line - 1, self.name

    def runtest(self) -> None:
        try:
            faults = list(self._faults())
        except ConformanceError as error:
            faults = str(error).split("\n")
        if faults:
            raise pytest.fail.Exception("\n".join(map(inert, faults)), pytrace=False)

    def _faults(self) -> Iterator[str]:
        selection, runtimes = self.parent.selection, self.parent.runtimes
        if selection.refused:
            yield selection.refused[0].message
            return
        [case] = [case for case in selection.cases if selection.origins[case.id].scenario == self._scenario.name]
        bench = runtimes.bench(selection.target_for(runtimes.target))
        result = attempt(bench, case, control=True)
        if Sieve(runtimes.skipped).fails(result):
            self._warn_of_known_bugs(runtimes.sieve(bench.identity), result, bench.identity)
            sifted = runtimes.sieve(bench.identity).sifted(result)
            for miss in misses(sifted, selection.origins[case.id]):
                yield from miss.lines()
            yield from _broken_clauses(sifted)
        yield from (slip.message for slip in selection.slips(result))
        if reason := unchecked(result):
            yield f"Nothing was checked: {reason}."

    def _warn_of_known_bugs(self, sieve: Sieve, result: Result, runtime: Identity) -> None:
        [program] = self.parent.selection.programs
        for known in sieve.known.among(sieve.chosen(result)):
            found = culprits(known.bug, result.trial.case, program.written, program.places)
            words = f"{known.verdict.clause} is broken by a known bug of {runtime.name} {runtime.version}."
            set_off = f"Set off by {' with '.join(map(str, found))}." if found else ""
            self.warn(KnownRuntimeBug(inert(" ".join(filter(None, (words, known.bug.reason, set_off))))))


def _broken_clauses(result: Result) -> Iterator[str]:
    for fault in result.faults():
        if fault.clause != EXPECT:
            failures = result.failures_of(fault)
            yield f"The runtime breaks {fault.clause} in {', '.join(fault.modes)}: {failures[0].message}"
            yield from (f"  {side:<8}  {text}" for side, text in comparison(failures))
    for verdict in result.verdicts:
        if verdict.status != "fail" and fails_the_run(result, verdict):
            yield f"It could not be judged in {verdict.mode}: {verdict.message} {verdict.actual}".rstrip()

"""What a run amounts to: its status, its exit code and `summary.json`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

from conformance.clauses import CLAUSES
from conformance.model.modes import COMPILE, CORE_MODES, in_order
from conformance.model.run import Run, Stage
from conformance.model.values import Json
from conformance.model.verdict import WORST_FIRST, Finding, Status, Verdict
from conformance.report.baseline import Differences
from conformance.report.findings import group

RunStatus = Literal["certified", "not-certified", "passed", "failed", "incomplete"]


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=WORST_FIRST.index)


@dataclass(frozen=True)
class Summary:
    run: Run
    differences: Differences | None = None
    """How the run differs from its baseline, if it was given one."""

    def verdicts(self) -> Iterator[tuple[str, Verdict]]:
        return ((case, verdict) for case, result in sorted(self.run.results.items()) for verdict in result.verdicts)

    @cached_property
    def findings(self) -> list[Finding]:
        return group(self.run)

    @cached_property
    def witnesses(self) -> list[str]:
        """For each finding, its case file, relative to the run's folder."""
        if self.run.header.job == "fuzz":
            return [f"findings/{finding.witness.id}.axon" for finding in self.findings]
        seen: Counter[str] = Counter()
        names = []
        for finding in self.findings:
            seen[finding.clause] += 1
            names.append(f"findings/{finding.clause}-{seen[finding.clause]}.axon")
        return names

    @cached_property
    def clauses(self) -> dict[str, dict[str, Status]]:
        """The worst verdict on each clause in each mode. A clause that looked at nothing is absent."""
        seen: dict[str, dict[str, set[Status]]] = defaultdict(lambda: defaultdict(set))
        for _, verdict in self.verdicts():
            seen[verdict.clause][verdict.mode].add(verdict.status)
        return {
            clause: {mode: worst(seen[clause][mode]) for mode in in_order(list(seen[clause]))}
            for clause in CLAUSES
            if clause in seen
        }

    @property
    def kept(self) -> tuple[int, int]:
        """How many clauses held in every mode, of how many that were judged."""
        judged = [set(modes.values()) - {"unsupported"} for modes in self.clauses.values()]
        return judged.count({"pass"}), sum(map(bool, judged))

    @property
    def ran(self) -> int:
        """How many cases ran, or in a campaign how many programs."""
        footer = self.run.footer
        return footer.programs if footer and footer.programs is not None else len(self.run.results)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        if self.run.footer:
            return self.run.footer.stages
        return (Stage("cases", "unavailable", ("log_unfinished",), "The log has no footer. Finish with --resume."),)

    @cached_property
    def complete(self) -> bool:
        """Whether every planned case was judged, and something was looked at."""
        statuses = {status for modes in self.clauses.values() for status in modes.values()}
        footer = self.run.footer
        looked = bool(statuses - {"unsupported"}) or bool(footer and footer.programs)
        stopped = any(stage.failed for stage in self.stages)
        return looked and not stopped and not self.run.missing and "error" not in statuses

    @property
    def certifiable(self) -> bool:
        """Whether this is a whole, unfiltered run of the corpus in at least `json` and `sse`."""
        header = self.run.header
        observed = {run.mode for result in self.run.results.values() for run in result.trial.observations}
        return header.job == "certify" and header.whole and not header.shard and observed.issuperset(CORE_MODES)

    def held(self, modes: Iterable[str]) -> bool:
        """Whether no must clause failed or was blocked in these modes, or in the compiler."""
        return self._broken.isdisjoint((*modes, COMPILE))

    @cached_property
    def _broken(self) -> set[str]:
        # Of a plain program the question is whether its modes differ at all, at any level.
        return {
            verdict.mode
            for case, verdict in self.verdicts()
            if verdict.status in ("fail", "blocked", "error")
            and (CLAUSES[verdict.clause].level == "must" or self.run.results[case].trial.case.plain)
        }

    def status_of(self, modes: Iterable[str]) -> RunStatus:
        if not self.complete:
            return "incomplete"
        if self.certifiable:
            return "certified" if self.held(modes) else "not-certified"
        return "passed" if self.held(modes) else "failed"

    @cached_property
    def status(self) -> RunStatus:
        """A certificate is about `json` and `sse`; each further mode has its own, in `modes`."""
        if self.run.header.job == "fuzz" and self.complete:
            return "failed" if self.findings else "passed"
        return self.status_of(CORE_MODES if self.certifiable else self.run.header.modes)

    @property
    def modes(self) -> dict[str, str]:
        judged = {mode for verdicts in self.clauses.values() for mode, s in verdicts.items() if s != "unsupported"}
        return {
            mode: self.status_of([mode]) if mode in judged or not self.complete else "unsupported"
            for mode in self.run.header.modes
        }

    @property
    def exit_code(self) -> int:
        if not self.complete:
            return 3
        if self.differences is not None:
            return int(bool(self.differences))
        return int(self.status == "failed" or not self.held(self.run.header.modes))

    def unjudged(self, status: Status) -> dict[str, list[str]]:
        """The cases with a `blocked`, `unsupported` or `error` verdict, by reason."""
        reasons: dict[str, dict[str, None]] = defaultdict(dict)
        for case, verdict in self.verdicts():
            if verdict.status == status:
                reasons[verdict.message][case] = None
        return {reason: list(cases) for reason, cases in reasons.items()}

    def data(self) -> dict[str, Json]:
        header, footer = self.run.header, self.run.footer
        data = {
            "status": self.status,
            "cases": self.ran,
            "seconds": footer.seconds if footer else None,
            "runtime": {
                "name": header.runtime.name,
                "version": header.runtime.version,
                "digest": header.runtime.digest,
            },
            "notes": list(header.runtime.notes),
            "modes": self.modes,
            "clauses": self.clauses,
            "findings": [_finding(*pair) for pair in zip(self.findings, self.witnesses, strict=True)],
            "blocked": self.unjudged("blocked"),
            "errors": self.unjudged("error"),
            "stages": [{**asdict(stage), "blockers": list(stage.blockers)} for stage in self.stages],
        }
        return data if self.differences is None else data | {"baseline": asdict(self.differences)}


def _finding(finding: Finding, witness: str) -> dict[str, Json]:
    return {
        "clause": finding.clause,
        "level": finding.level,
        "modes": list(finding.modes),
        "message": finding.message,
        "features": list(finding.features),
        "expected": finding.verdicts[0].expected,
        "actual": {verdict.mode: verdict.actual for verdict in finding.verdicts},
        "intermittent": finding.intermittent,
        "cases": list(finding.cases),
        "witness": witness,
    }

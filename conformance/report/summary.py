"""What a run amounts to: its status, its exit code and `summary.json`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

from conformance.clauses import CERTIFIED_CLAUSES, CLAUSES, DEPARTS_FROM_GOLDEN
from conformance.model.editions import FIRST_EDITION
from conformance.model.modes import COMPILE, CORE_MODES, in_order
from conformance.model.run import Run, Stage
from conformance.model.values import Json
from conformance.model.verdict import WORST_FIRST, Finding, Result, Status, Verdict
from conformance.report.baseline import Baseline, Differences, compare
from conformance.report.capabilities import CapabilityCoverage, capability_coverage
from conformance.report.fixlist.against_baseline import AgainstBaseline
from conformance.report.fixlist.entries import Entry, fix_list
from conformance.report.folder import FINDINGS
from conformance.report.text import count
from conformance.triage.grouping import group

RunStatus = Literal["certified", "not-certified", "passed", "failed", "incomplete"]


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=WORST_FIRST.index)


def fails_the_run(result: Result, verdict: Verdict) -> bool:
    """Only a must clause does, unless the case was run to ask this very question."""
    if verdict.status not in ("fail", "blocked", "error"):
        return False
    case = result.trial.case
    # Of a plain program the question is whether its modes differ at all, and of a witness whether its bug shows.
    if CLAUSES[verdict.clause].level == "must" or case.plain:
        return True
    if result.signatures:
        return verdict.status == "fail"
    # A case that names no clause is about its golden.
    return not case.clause and verdict.kind == DEPARTS_FROM_GOLDEN


def _was_examined(result: Result) -> bool:
    """Whether the case showed what it is there for. That it did not crash is not enough."""
    own = result.trial.case.clause
    for verdict in result.verdicts:
        if verdict.status == "fail" or fails_the_run(result, verdict):
            return True
        if verdict.status == "pass" and own in ("", verdict.clause):
            return True
    return False


@dataclass(frozen=True)
class ClausesHeld:
    """How many clauses held, of how many that were judged."""

    held: int
    judged: int
    modes: tuple[str, ...]
    """Those that count, where that does not go without saying."""

    def __str__(self) -> str:
        figure = f"{self.held} of {count(self.judged, 'clause')} held"
        if len(self.modes) > 2:
            return f"{figure} in all {len(self.modes)} modes"
        return f"{figure} in {' and '.join(self.modes)}" if self.modes else figure


@dataclass(frozen=True)
class Summary:
    run: Run
    baseline: Baseline | None = None

    @cached_property
    def differences(self) -> Differences | None:
        """How the run differs from its baseline. A campaign has settled that itself, and logs only what is new."""
        if self.baseline is None or self.run.sampled:
            return None
        return compare(self.baseline, self.run)

    @cached_property
    def against_baseline(self) -> AgainstBaseline | None:
        if self.baseline is None or self.differences is None:
            return None
        return AgainstBaseline(self.run, self.baseline, self.differences)

    def verdicts(self) -> Iterator[tuple[str, Verdict]]:
        for case, result in sorted(self.run.results.items()):
            for verdict in result.verdicts:
                yield case, verdict

    @cached_property
    def findings(self) -> list[Finding]:
        return group(self.run)

    @cached_property
    def witnesses(self) -> list[str]:
        """For each finding, its case file, relative to the run's folder."""
        numbers: Counter[str] = Counter()
        names = []
        for finding in self.findings:
            numbers[finding.clause] += 1
            # A reduced witness is named for its signature already.
            name = finding.witness.id if finding.witness.signatures else f"{finding.clause}-{numbers[finding.clause]}"
            names.append(f"{FINDINGS}/{name}.axon")
        return names

    @cached_property
    def fix_list(self) -> list[Entry]:
        return fix_list(self.run, self.findings, self.witnesses, self.against_baseline)

    @property
    def to_fix(self) -> list[Entry]:
        """The fix list, less what the baseline knows."""
        return [entry for entry in self.fix_list if entry.state != "known"]

    @property
    def known(self) -> list[Entry]:
        return [entry for entry in self.fix_list if entry.state == "known"]

    @property
    def found(self) -> str:
        findings = count(len(self.findings), "finding")
        return f"{findings} from {count(len(self.fix_list), 'cause')}" if self.findings else findings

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
    def _plans_whole_corpus(self) -> bool:
        """A shard of an unfiltered run is marked `whole` too."""
        return self.run.header.whole and not self.run.header.shard

    @property
    def counted_modes(self) -> tuple[str, ...]:
        """Those that the status is about. A certificate is about `json` and `sse`; each further mode has its own."""
        return CORE_MODES if self.certifiable else self.run.header.modes

    @property
    def kept(self) -> ClausesHeld:
        counted = (*self.counted_modes, COMPILE)
        held = judged = 0
        for by_mode in self.clauses.values():
            statuses = {status for mode, status in by_mode.items() if mode in counted} - {"unsupported"}
            held += statuses == {"pass"}
            judged += bool(statuses)
        return ClausesHeld(held, judged, () if self.run.header.modes == CORE_MODES else self.counted_modes)

    @cached_property
    def unexamined(self) -> list[str]:
        """The must clauses that judged nothing: any, for the whole corpus, and else those that the cases name."""
        header = self.run.header
        due = {result.trial.case.clause for result in self.run.results.values()}
        if self._plans_whole_corpus:
            due = {name for name, clause in CERTIFIED_CLAUSES.items() if clause.edition <= header.edition}
        counted = (*self.counted_modes, COMPILE)
        for _, verdict in self.verdicts():
            if verdict.mode in counted and verdict.status in ("pass", "fail"):
                due.discard(verdict.clause)
        return [name for name, clause in CLAUSES.items() if name in due and clause.level == "must"]

    @cached_property
    def capabilities(self) -> CapabilityCoverage | None:
        """Only for the whole corpus, and from edition 2 on, which has a case for every capability."""
        if self.run.header.edition == FIRST_EDITION or not self._plans_whole_corpus:
            return None
        return capability_coverage(self.run)

    @property
    def caveats(self) -> list[str]:
        """What a reader has to know before trusting the status, beside the gaps."""
        caveats = list(self.run.header.runtime.notes)
        # Of a run that stopped early this would be a long list that says nothing new.
        if self.complete and self.unexamined and not self.run.failed_fast:
            caveats.append(f"Must clauses that judged nothing here: {', '.join(self.unexamined)}.")
        return caveats

    @property
    def ran(self) -> int:
        """How many cases ran, or in a campaign how many programs."""
        footer = self.run.footer
        return footer.programs if footer and footer.programs is not None else len(self.run.results)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        if self.run.footer:
            return self.run.footer.stages
        return (Stage("cases", "unavailable", ("log_unfinished",), "The run was killed: its log has no footer."),)

    @cached_property
    def gaps(self) -> list[str]:
        """Why the run is incomplete, each cause once. Empty if every planned case was judged and showed something."""
        stopped = [stage for stage in self.stages if stage.failed]
        details = list(dict.fromkeys(stage.detail for stage in stopped if stage.detail))
        # A later stage may repeat an earlier one's words, and add to them.
        reasons = [each for each in details if not any(other.startswith(each) for other in set(details) - {each})]
        if self.run.missing and not reasons and not self.run.failed_fast:
            reasons.append(f"No result for {count(len(self.run.missing), 'planned case')}.")
        for why, cases in self.unjudged("error").items():
            reasons.append(f"The suite could not judge {count(len(cases), 'case')}: {why}")
        if not reasons and stopped:
            reasons.append(f"The stage {stopped[0].name} is {stopped[0].state}.")
        if not reasons and (why := self._why_nothing_shows()):
            reasons.append(why)
        return reasons

    def _why_nothing_shows(self) -> str:
        """Why a run that went to its end still shows nothing."""
        run = self.run
        if run.sampled:
            return "" if self.ran else "No program ran."
        if not run.results:
            return next((stage.detail for stage in self.stages if stage.state == "empty" and stage.detail), "No case.")
        if not any(map(_was_examined, run.results.values())):
            way_out = "Check the goldens, and the runner's modes and capabilities."
            return f"No case gave its clause anything to look at. {way_out}"
        lacking = [mode for mode in CORE_MODES if mode in run.header.modes and self._is_unsupported(mode)]
        if lacking and self.held(run.header.modes) and any(map(_is_of_mode_law, run.results.values())):
            others = " ".join(f"--mode {mode}" for mode in run.header.modes if mode not in lacking)
            return f"No case ran in {lacking[0]}, so no mode was compared with it. To do without it, give {others}."
        return ""

    def _is_unsupported(self, mode: str) -> bool:
        return {statuses[mode] for statuses in self.clauses.values() if mode in statuses} == {"unsupported"}

    @property
    def complete(self) -> bool:
        return not self.gaps

    @cached_property
    def certifiable(self) -> bool:
        """Whether this is a whole, unfiltered run of the corpus in at least `json` and `sse`."""
        observed = {run.mode for result in self.run.results.values() for run in result.trial.observations}
        return self._plans_whole_corpus and not self.run.failed_fast and observed.issuperset(CORE_MODES)

    @cached_property
    def binding(self) -> list[Verdict]:
        """The verdicts that fail the run."""
        return [verdict for case, verdict in self.verdicts() if fails_the_run(self.run.results[case], verdict)]

    @cached_property
    def failing(self) -> list[str]:
        """The cases in which a clause of any level failed, was blocked or could not be judged."""
        bad = ("fail", "blocked", "error")
        return list(dict.fromkeys(case for case, verdict in self.verdicts() if verdict.status in bad))

    def held(self, modes: Iterable[str]) -> bool:
        """Whether nothing fails the run in these modes, or in the compiler."""
        counted = {*modes, COMPILE}
        return not any(verdict.mode in counted for verdict in self.binding)

    def status_of(self, modes: Iterable[str]) -> RunStatus:
        if not self.complete:
            return "incomplete"
        if self.certifiable:
            return "certified" if self.held(modes) else "not-certified"
        return "passed" if self.held(modes) else "failed"

    @cached_property
    def status(self) -> RunStatus:
        return self.status_of(self.counted_modes)

    @property
    def modes(self) -> dict[str, str]:
        judged: set[str] = set()
        for by_mode in self.clauses.values():
            judged.update(mode for mode, status in by_mode.items() if status != "unsupported")
        statuses: dict[str, str] = {}
        for mode in self.run.header.modes:
            statuses[mode] = "unsupported" if self.complete and mode not in judged else self.status_of([mode])
        return statuses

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
        data: dict[str, Json] = {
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
            "edition": header.edition,
            "clauses": self.clauses,
            "unexamined": self.unexamined,
            "causes": [entry.data(self.findings) for entry in self.fix_list],
            "findings": [_finding(*pair) for pair in zip(self.findings, self.witnesses, strict=True)],
            "failing": self.failing,
            "blocked": self.unjudged("blocked"),
            "errors": self.unjudged("error"),
            "gaps": self.gaps,
            "stages": [{**asdict(stage), "blockers": list(stage.blockers)} for stage in self.stages],
        }
        if self.capabilities:
            data["capability_coverage"] = asdict(self.capabilities)
        if self.run.sampled:
            data["seed"] = header.seed
        if footer:
            data |= footer.campaign
        if self.differences is not None:
            data["baseline"] = asdict(self.differences)
        return data


def _is_of_mode_law(result: Result) -> bool:
    own = CLAUSES.get(result.trial.case.clause)
    return own is not None and own.source.law == "mode"


def _finding(finding: Finding, witness: str) -> dict[str, Json]:
    return {
        "clause": finding.clause,
        "kind": finding.signature.kind,
        "level": finding.level,
        "modes": list(finding.modes),
        "message": finding.message,
        "features": list(finding.features),
        "expected": finding.verdicts[0].expected,
        "actual": {verdict.mode: verdict.actual for verdict in finding.verdicts},
        "intermittent": finding.intermittent,
        "log": finding.witness.trial.log,
        "cases": list(finding.cases),
        "witness": witness,
    }

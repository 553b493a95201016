"""A run in the words and numbers that the page, the Markdown, the JUnit file and the badge share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Final, Literal

from conformance.clauses import CLAUSES
from conformance.model.modes import in_order
from conformance.model.verdict import Status
from conformance.report.baseline import Difference
from conformance.report.fixlist.against_baseline import Fixed
from conformance.report.fixlist.entries import Entry, again, witness_file
from conformance.report.summary import Summary, worst
from conformance.report.text import count, shortened

Tone = Literal["good", "bad", "warn", "quiet"]

SIGNS: Final[dict[Tone, str]] = {"good": "✓", "bad": "✕", "warn": "!", "quiet": "–"}
_TONES: Final[dict[str, Tone]] = {
    "certified": "good",
    "passed": "good",
    "not-certified": "bad",
    "failed": "bad",
    "incomplete": "warn",
    "unsupported": "quiet",
}
_MEANINGS: Final = {
    "certified": "Every must clause held on the whole corpus, in json and sse.",
    "not-certified": "A must clause failed or was blocked, in json or sse.",
    "passed": "Every must clause held on these cases. This is not a certificate.",
    "failed": "A must clause failed or was blocked on these cases.",
    "incomplete": "This run has gaps, so it proves nothing about what it did not judge.",
}


@dataclass(frozen=True)
class Mark:
    """A judgement as a sign and a word, so that colour never has to carry it."""

    tone: Tone
    word: str
    figure: str = ""

    @property
    def sign(self) -> str:
        return SIGNS[self.tone]

    def __str__(self) -> str:
        return f"{self.sign} {self.word} {self.figure}".rstrip()


def status_mark(status: str) -> Mark:
    return Mark(_TONES[status], status.replace("-", " "))


@dataclass(frozen=True)
class Cell:
    """One clause in one mode: the worst verdict, and the cases that got it."""

    status: Status
    cases: list[str]
    mark: Mark


@dataclass(frozen=True)
class EarlierBug:
    """One that a campaign knew before it began. It logs no more of such a bug than its name."""

    name: str
    is_fixed: bool
    reason: str


@dataclass(frozen=True)
class RunReport:
    summary: Summary
    name: str
    """The runtime and its version, numbered where several runs have the same."""
    witnesses: Mapping[int, Path] = field(default_factory=dict)
    """Where the witness of each entry of the fix list lies, by its rank. By default, beside the report."""

    @property
    def mark(self) -> Mark:
        return status_mark(self.summary.status)

    @cached_property
    def cells(self) -> dict[tuple[str, str], Cell]:
        """By clause and mode. There is none where nothing was looked at."""
        tallies: dict[tuple[str, str], dict[Status, list[str]]] = defaultdict(lambda: defaultdict(list))
        for case, verdict in self.summary.verdicts():
            tallies[verdict.clause, verdict.mode][verdict.status].append(case)
        cells = {}
        for (clause, mode), tally in tallies.items():
            status = worst(tally)
            cases = tally[status]
            figure = str(len(cases))
            if status not in ("pass", "unsupported"):
                judged = sum(map(len, tally.values())) - len(tally["unsupported"])
                figure += f"/{judged}"
            cells[clause, mode] = Cell(status, cases, self.verdict_mark(clause, status, figure))
        return cells

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return in_order({*self.summary.run.header.modes, *(mode for _, mode in self.cells)})

    def verdict_mark(self, clause: str, status: Status, figure: str = "") -> Mark:
        match status:
            case "pass" if self.summary.complete:
                return Mark("good", "pass", figure)
            case "pass":
                # In a run that did not finish it proves nothing yet, and does not look as if it did.
                return Mark("quiet", "partial", figure)
            case "fail" if CLAUSES[clause].level == "must" or clause in self._binding_clauses:
                return Mark("bad", "fail", figure)
            case "fail":
                return Mark("warn", "warn", figure)
            case "unsupported":
                return Mark("quiet", status, figure)
        return Mark("warn", status, figure)

    @cached_property
    def _binding_clauses(self) -> set[str]:
        return {verdict.clause for verdict in self.summary.binding}

    @property
    def size(self) -> str:
        run, ran = self.summary.run, self.summary.ran
        if run.sampled:
            return count(ran, "program")
        if run.missing:
            return f"{ran} of {count(len(run.header.planned), 'case')}"
        return count(ran, "case")

    @property
    def has_totals(self) -> bool:
        """Whether figures by clause and mode speak of the whole run. A campaign logs only its witnesses."""
        return self.summary.complete and not self.summary.run.sampled

    @property
    def figures(self) -> list[str]:
        figures = [self.size, self.summary.found]
        if self.has_totals:
            figures.append(str(self.summary.kept))
        if footer := self.summary.run.footer:
            figures.append(f"{footer.seconds:.1f} s")
        return figures

    @property
    def meaning(self) -> str:
        """What the status says, and what it does not."""
        summary = self.summary
        if summary.run.sampled and summary.complete:
            return f"Generated programs broke {'a' if summary.findings else 'no'} clause. A campaign certifies nothing."
        return _MEANINGS[summary.status]

    @property
    def remarks(self) -> list[str]:
        """What a reader has to know before trusting the status."""
        remarks = [*self.summary.gaps[:10], *self.summary.caveats]
        if self.summary.capabilities and self.summary.complete:
            remarks.append(str(self.summary.capabilities))
        return remarks

    def again(self, entry: Entry) -> str:
        return again(self.summary.run.header, self.witnesses.get(entry.rank, Path(entry.witness)))

    def witness_text(self, entry: Entry) -> str:
        example = entry.example
        return witness_file(example.witness.trial.case, example.signature, self.summary.run.header.runner)

    # What was known before the run.

    @property
    def fixed(self) -> list[Fixed]:
        against = self.summary.against_baseline
        return against.fixed if against else []

    @cached_property
    def particulars(self) -> list[Difference]:
        against = self.summary.against_baseline
        return against.particulars(self.summary.findings) if against else []

    @cached_property
    def earlier_bugs(self) -> list[EarlierBug]:
        """The fixed ones first."""
        footer, baseline = self.summary.run.footer, self.summary.baseline
        reasons = {}
        for bug in baseline.known if baseline else ():
            reasons.update(dict.fromkeys(bug.cases, bug.reason))
        bugs = []
        for key in ("fixed", "known"):
            for name in footer.campaign.get(key, ()) if footer else ():
                bugs.append(EarlierBug(name, key == "fixed", reasons.get(name, "")))
        return bugs

    @property
    def news(self) -> str:
        """How the run stands to its baseline, or a campaign to the nights before. Empty if there is neither."""
        summary = self.summary
        if self.earlier_bugs:
            fixed = sum(bug.is_fixed for bug in self.earlier_bugs)
            return f"{len(summary.fix_list)} new or back, {len(self.earlier_bugs) - fixed} known, {fixed} fixed."
        if summary.differences is None:
            return ""
        totals = f"{len(summary.to_fix)} new, {len(summary.known)} known, {len(self.fixed)} fixed"
        if summary.differences:
            return f"The run differs from its baseline: {totals}."
        return f"Nothing differs from the baseline: {totals}."


def reports_of(summaries: Sequence[Summary]) -> list[RunReport]:
    names = []
    for summary in summaries:
        runtime = summary.run.header.runtime
        names.append(shortened(f"{runtime.name} {runtime.version}".strip(), 60))
    reports = []
    for number, (summary, name) in enumerate(zip(summaries, names, strict=True), 1):
        reports.append(RunReport(summary, name if names.count(name) == 1 else f"{name} (run {number})"))
    return reports


def judged_clauses(runs: Sequence[RunReport]) -> list[str]:
    return [clause for clause in CLAUSES if any(clause in run.summary.clauses for run in runs)]

"""A run in the words and numbers that the page, the Markdown, the JUnit file and the badge share."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Final, Literal

from conformance.clauses import CLAUSES
from conformance.model.modes import in_order
from conformance.model.verdict import Finding, Status
from conformance.report.summary import Summary, worst
from conformance.report.terminal import again, unexamined_remark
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
class Standing:
    summary: Summary
    name: str
    """The runtime and its version, numbered where several runs have the same."""

    @property
    def mark(self) -> Mark:
        return status_mark(self.summary.status)

    @cached_property
    def _tallies(self) -> dict[tuple[str, str], Counter[Status]]:
        tallies: dict[tuple[str, str], Counter[Status]] = defaultdict(Counter)
        for _, verdict in self.summary.verdicts():
            tallies[verdict.clause, verdict.mode][verdict.status] += 1
        return dict(tallies)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return in_order({*self.summary.run.header.modes, *(mode for _, mode in self._tallies)})

    def passing(self, figure: str = "") -> Mark:
        """A pass in a run that did not finish proves nothing yet, and does not look as if it did."""
        return Mark("good", "pass", figure) if self.summary.complete else Mark("quiet", "partial", figure)

    def verdict_mark(self, clause: str, status: Status, figure: str = "") -> Mark:
        if status == "pass":
            return self.passing(figure)
        if status == "fail":
            return Mark("bad", "fail", figure) if self.binds(clause) else Mark("warn", "warn", figure)
        return Mark("quiet", status) if status == "unsupported" else Mark("warn", status, figure)

    def binds(self, clause: str) -> bool:
        """Whether failing this clause fails the run."""
        return CLAUSES[clause].level == "must" or clause in self._binding_clauses

    @cached_property
    def _binding_clauses(self) -> set[str]:
        return {verdict.clause for verdict in self.summary.binding}

    def cell(self, clause: str, mode: str) -> Mark | None:
        """The worst verdict, with the number of cases that got it. None where nothing was looked at."""
        tally = self._tallies.get((clause, mode))
        if not tally:
            return None
        status, judged = worst(tally), tally.total() - tally["unsupported"]
        return self.verdict_mark(clause, status, str(judged) if status == "pass" else f"{tally[status]}/{judged}")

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
        figures = [self.size, count(len(self.summary.findings), "finding")]
        if self.has_totals:
            held, judged = self.summary.kept
            figures.append(f"{held} of {count(judged, 'clause')} held")
        if footer := self.summary.run.footer:
            figures.append(f"{footer.seconds:.1f} s")
        return figures

    @property
    def meaning(self) -> str:
        """What the status says, and what it does not."""
        summary = self.summary
        if not summary.complete:
            return "This run has gaps, so it proves nothing about what it did not judge."
        if summary.run.sampled:
            return f"Generated programs broke {'a' if summary.findings else 'no'} clause. A campaign certifies nothing."
        broken = "A must clause failed or was blocked"
        return {
            "certified": "Every must clause held on the whole corpus, in json and sse.",
            "not-certified": f"{broken}, in json or sse.",
            "passed": "Every must clause held on these cases. This is not a certificate.",
            "failed": f"{broken} on these cases.",
        }[summary.status]

    @property
    def remarks(self) -> list[str]:
        """What a reader has to know before trusting the status."""
        summary = self.summary
        return [*summary.gaps[:10], *summary.run.header.runtime.notes, *unexamined_remark(summary)]

    def replay(self, finding: Finding) -> str:
        """The log does not know where its folder is now, so the command has a placeholder for it."""
        witness = self.summary.witnesses[self.summary.findings.index(finding)]
        return again(self.summary.run.header, finding, Path("RUN_DIR") / witness)


def standings(summaries: Sequence[Summary]) -> list[Standing]:
    runtimes = [summary.run.header.runtime for summary in summaries]
    names = [shortened(f"{runtime.name} {runtime.version}".strip(), 60) for runtime in runtimes]
    return [
        Standing(summary, name if names.count(name) == 1 else f"{name} (run {number})")
        for number, (summary, name) in enumerate(zip(summaries, names, strict=True), 1)
    ]


def judged_clauses(runs: Sequence[Standing]) -> list[str]:
    return [clause for clause in CLAUSES if any(clause in run.summary.clauses for run in runs)]

"""One entry of the fix list, in the words that the terminal, the Markdown, the page and `summary.json` share."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Final, Literal

from conformance.clauses import CLAUSES, DEPARTS_FROM_GOLDEN, Clause
from conformance.corpus.writer import render_case
from conformance.model.case import Case
from conformance.model.modes import CORE_MODES
from conformance.model.run import Header, Run
from conformance.model.signature import Signature
from conformance.model.values import Json
from conformance.model.verdict import Finding, Verdict
from conformance.report.fixlist.against_baseline import AgainstBaseline
from conformance.report.fixlist.contested import Contest, contest_of
from conformance.report.fixlist.excerpt import SourceLine, excerpt, given
from conformance.report.fixlist.sides import Row, comparison, narrowed
from conformance.report.text import clipped, count, some
from conformance.triage.causes import Cause, causes_of

_FEATURES_IN_A_HEADLINE: Final = 2
_CARRIERS: Final = ("use", "step", "abort")
"""Features that a program has only so that a fault can be seen."""
_NESTING: Final = re.compile(r"(\w+)>(\w+)")
_QUOTED: Final = 300
_LOG_LINES: Final = 5


@dataclass(frozen=True)
class Entry:
    rank: int
    cause: Cause
    witness: str
    """The file of its example, relative to the run's folder."""
    state: Literal["new", "known", ""] = ""
    """Empty with no baseline."""
    new_cases: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    """What the baseline says of its known cases."""

    @property
    def example(self) -> Finding:
        return self.cause.findings[0]

    @property
    def clause(self) -> Clause:
        return CLAUSES[self.example.clause]

    @property
    def headline(self) -> str:
        words = self.cause.symptom.words
        if features := _most_particular(self.cause.trigger):
            words += f" (with {' and '.join(map(_in_words, features))})"
        return words[:1].upper() + words[1:]

    @property
    def tags(self) -> list[str]:
        """Why it ranks where it does, and how far to trust it."""
        tags = [f"{self.cause.symptom.harm} data"] if self.cause.symptom.harm else []
        if self._is_partly_new:
            tags.append(f"new in only {count(len(self.new_cases), 'case')}")
        if all(finding.intermittent for finding in self.cause.findings):
            tags.append("intermittent")
        return tags

    @property
    def _is_partly_new(self) -> bool:
        return 0 < len(self.new_cases) < len(self.cause.cases)

    @property
    def law(self) -> Row:
        label = "The rule" if self.clause.source.law == "manual" else "The law"
        return Row(label, self.clause.statement)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Those of the example, in the modes that have this bug. Another may fail it in the others."""
        verdicts = self.example.verdicts
        if self.example.signature.kind == DEPARTS_FROM_GOLDEN:
            verdicts = [verdict for verdict in verdicts if verdict.mode in self.cause.modes] or verdicts
        return narrowed(self.example.witness, verdicts)

    @cached_property
    def excerpt(self) -> list[SourceLine]:
        return excerpt(self.example.witness.trial, self.verdicts[0])

    @property
    def given(self) -> list[Row]:
        return [Row("given", text) for text in given(self.example.witness.trial.case)]

    @cached_property
    def contest(self) -> Contest | None:
        if self.example.signature.kind != DEPARTS_FROM_GOLDEN:
            return None
        return contest_of(self.example.witness.trial.case)

    @property
    def evidence(self) -> list[Row]:
        """What else the example showed, beside the comparison."""
        rows = []
        if self.cause.symptom.prompt:
            rows.append(Row("prompt", clipped(self.cause.symptom.prompt, _QUOTED)))
        if diagnostic := self._diagnostic_unshown():
            rows.append(Row("it said", clipped(diagnostic, _QUOTED)))
        verdicts = self.example.witness.verdicts
        if held := [each.mode for each in verdicts if each.clause == self.clause.id and each.status == "pass"]:
            rows.append(Row(", ".join(held), "as expected"))
        return rows

    def _diagnostic_unshown(self) -> str:
        first = self.verdicts[0]
        for observation in self.example.witness.trial.observations:
            diagnostic = observation.reply.diagnostic
            if observation.mode == first.mode and first.aspect != "diagnostic" and diagnostic[:40] not in first.actual:
                return diagnostic
        return ""

    @property
    def log(self) -> str:
        return self.example.witness.trial.log

    @property
    def remarks(self) -> list[Row]:
        """What is known of the cause as a whole."""
        rows = []
        if self.contest:
            rows.append(Row("contested", str(self.contest)))
        if len(self.cause.trigger) > _FEATURES_IN_A_HEADLINE:
            rows.append(Row("it takes", ", ".join(self.cause.trigger)))
        if others := [f"{name} ({CLAUSES[name].level})" for name in self.clauses if name != self.clause.id]:
            rows.append(Row("also", some(others, 8)))
        if self._is_partly_new:
            rows.append(Row("new in", some(self.new_cases, 5)))
        return rows + [Row("known", reason) for reason in self.reasons]

    @property
    def clauses(self) -> list[str]:
        return list(dict.fromkeys(finding.clause for finding in self.cause.findings))

    @property
    def rows(self) -> list[Row]:
        """All that stands under the excerpt."""
        return [*self.given, *comparison(self.verdicts), *self.evidence, *end_of(self.log), *self.remarks]

    def data(self, findings: Sequence[Finding]) -> dict[str, Json]:
        places = {id(finding): place for place, finding in enumerate(findings)}
        data = {
            "rank": self.rank,
            "headline": self.headline,
            "level": self.cause.level,
            "harm": self.cause.symptom.harm or None,
            "modes": list(self.cause.modes),
            "trigger": list(self.cause.trigger),
            "clauses": self.clauses,
            "statement": self.clause.statement,
            "source": self.clause.source.text,
            "example": self.example.witness.id,
            "excerpt": [line.text for line in self.excerpt],
            "given": [row.text for row in self.given],
            "expected": self.verdicts[0].expected,
            "actual": {verdict.mode: verdict.actual for verdict in self.verdicts},
            "log": self.log,
            "contested": asdict(self.contest) if self.contest else None,
            "witness": self.witness,
            "cases": list(self.cause.cases),
            "findings": [places[id(finding)] for finding in self.cause.findings],
        }
        if self.state:
            data["baseline"] = {"state": self.state, "new_cases": list(self.new_cases), "reasons": list(self.reasons)}
        return data


def end_of(log: str) -> list[Row]:
    """As much of a runtime's log as fits beside a finding. The page and `summary.json` have the rest."""
    lines = log.split("\n")
    shown = [clipped(line, _QUOTED) for line in lines[-_LOG_LINES:]]
    if len(lines) > _LOG_LINES:
        shown.insert(0, "...")
    return [Row("log", "\n".join(shown))] if log else []


def _most_particular(trigger: Sequence[str]) -> list[str]:
    """Those features that fit a headline. `if>persist` says all that `if`, `persist` and `nested` do."""
    implied = set(_CARRIERS)
    for feature in trigger:
        if nesting := _NESTING.fullmatch(feature):
            implied.update(("nested", *nesting.groups()))
        elif ":" in feature:
            implied.add(feature.partition(":")[0])
    return [feature for feature in trigger if feature not in implied][:_FEATURES_IN_A_HEADLINE]


def _in_words(feature: str) -> str:
    if nesting := _NESTING.fullmatch(feature):
        return f"`{nesting[2]}` inside `{nesting[1]}`"
    return "a nested node" if feature == "nested" else f"`{feature}`"


def fix_list(
    run: Run, findings: Sequence[Finding], witnesses: Sequence[str], against: AgainstBaseline | None
) -> list[Entry]:
    """With a baseline, the new causes come first. They are gathered apart, so that no known bug takes one in."""
    files = {id(finding): name for finding, name in zip(findings, witnesses, strict=True)}
    new: list[Finding] = []
    others: list[Finding] = []
    for finding in findings:
        if against and against.new_cases([finding]):
            new.append(finding)
        else:
            others.append(finding)

    entries = []
    for rank, cause in enumerate([*causes_of(run, new), *causes_of(run, others)], 1):
        entry = Entry(rank, cause, files[id(cause.findings[0])])
        if against:
            new_cases, reasons = tuple(against.new_cases(cause.findings)), tuple(against.reasons(cause.findings))
            entry = replace(entry, state="new" if new_cases else "known", new_cases=new_cases, reasons=reasons)
        entries.append(entry)
    return entries


def witness_file(case: Case, signature: Signature, runner: str) -> str:
    """A finding as it is saved, whichever job found it: a case that stands alone, with the bug's signature."""
    return render_case(replace(case, signature=signature, found_on=runner))


def again(header: Header, witness: Path) -> str:
    """The command that says whether a bug is still there."""
    words = ["axon-conformance", "replay", *header.runtime_flags]
    # `replay` finds a witness's modes by itself, but adds json and sse, which this runtime may lack.
    if not set(CORE_MODES).issubset(header.modes):
        for mode in header.modes:
            words += ["--mode", mode]
    path = str(witness)
    return shlex.join([*words, f"./{path}" if path.startswith("-") else path])

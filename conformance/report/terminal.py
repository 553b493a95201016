"""A run as people read it in a terminal: by finding, each understood without opening anything else."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from conformance.clauses import CLAUSES
from conformance.model.modes import COMPILE, CORE_MODES
from conformance.model.run import Header
from conformance.model.verdict import Finding, Status, Verdict
from conformance.report.baseline import Differences
from conformance.report.summary import Summary
from conformance.report.text import count

PROGRAM_LINES = 14
LISTED = 25


class Line(NamedTuple):
    """`style` is ours; `text` may be anyone's, and the printer keeps it inert."""

    text: str = ""
    style: str = ""


def again(header: Header, finding: Finding, witness: Path) -> str:
    """The command that replays a finding."""
    modes = [mode for mode in finding.modes if mode not in (*CORE_MODES, COMPILE)]
    flags = [word for mode in (*CORE_MODES, *modes) for word in ("--mode", mode)] if modes else []
    return shlex.join(["axon-conformance", "check", *header.runtime_flags, *flags, str(witness)])


def excerpt(source: str) -> list[str]:
    """A program from its flow on, without the declarations before it."""
    flow = re.search(r"^\s*flow\b", source, re.MULTILINE)
    lines = [line for line in source[flow.start() if flow else 0 :].split("\n") if line.strip()]
    lines = [line if len(line) <= 160 else f"{line[:160]}..." for line in lines]
    return lines if len(lines) <= PROGRAM_LINES else [*lines[: PROGRAM_LINES - 1], "..."]


def comparison(verdicts: Sequence[Verdict]) -> list[tuple[str, str]]:
    """What was expected, then what each mode did. Modes that only disagree have no expected side."""
    actuals = dict.fromkeys(verdict.actual for verdict in verdicts)
    wanted = dict.fromkeys(v.expected for v in verdicts if v.expected and v.expected not in actuals)
    did = [(", ".join(v.mode for v in verdicts if v.actual == actual), actual) for actual in actuals]
    return [*(("expected", text) for text in wanted), *did] if wanted or any(actuals) else []


def finding_lines(finding: Finding, header: Header, witness: Path) -> Iterator[Line]:
    clause = CLAUSES[finding.clause]
    word, style = {
        "must": ("FAIL", "bold red"),
        "should": ("WARN", "bold yellow"),
        "compat": ("NOTE", "bold"),
    }[finding.level]
    title = f"{word}  {finding.clause} ({finding.level})  {', '.join(finding.modes)}  "
    title += count(len(finding.cases), "case")
    yield Line(title + ("  intermittent" if finding.intermittent else ""), style)
    yield Line(f"  {clause.statement}  [{clause.source.text}]", "dim")
    where = f" (with {', '.join(finding.features)})" if finding.features else ""
    yield Line(f"  In {finding.witness.id}: {finding.message}{where}")
    yield from (Line(f"    | {line}", "cyan") for line in excerpt(finding.witness.trial.case.source))
    yield from (Line(f"  {side:<8}  {text}") for side, text in comparison(finding.verdicts))
    yield Line(f"  again     {again(header, finding, witness)}", "dim")
    yield Line()


def _differences(differences: Differences) -> Iterator[Line]:
    kinds = {"NEW": differences.new, "CHANGED": differences.changed, "STALE": differences.stale}
    for kind, entries in kinds.items():
        for entry in entries[:LISTED]:
            yield Line(f"{kind}  {entry.clause}  {entry.mode}  {entry.case}", "bold red")
            if entry.known is not None:
                yield Line(f"  known     {entry.known}")
            yield Line(f"  now       {'does not fail' if entry.observed is None else entry.observed}")
        if len(entries) > LISTED:
            yield Line(f"{kind}  and {len(entries) - LISTED} more, in summary.json", "bold red")
    if differences.outdated:
        cases = list(dict.fromkeys(entry.case for entry in differences.outdated))
        yield Line(
            f"OUTDATED  {count(len(cases), 'case')} that the suite has corrected since the baseline, "
            f"which fails nothing ({_first(cases)}). `axon-conformance baseline` renews them.",
            "yellow",
        )
    if differences:
        yield Line("To accept these, update the file with `axon-conformance baseline`.")
    else:
        yield Line("Nothing differs from the baseline.", "green")


def _first(cases: Sequence[str]) -> str:
    return ", ".join(cases[:3]) + (", ..." if len(cases) > 3 else "")


def _unjudged(summary: Summary) -> Iterator[Line]:
    told = {stage.detail for stage in summary.stages if stage.failed}
    styles: dict[Status, str] = {"blocked": "yellow", "error": "red", "unsupported": "dim"}
    for status, style in styles.items():
        for reason, cases in summary.unjudged(status).items():
            why = "see below" if any(detail.startswith(reason) for detail in told) else reason
            yield Line(f"{status.upper()}  {count(len(cases), 'case')}: {why} ({_first(cases)})", style)
            said = (v.actual for v in summary.run.results[cases[0]].verdicts if v.message == reason and v.actual)
            if actual := next(said, ""):
                yield Line(f"  {cases[0]}: {actual}")


def unexamined_remark(summary: Summary) -> list[str]:
    """One sentence, or none. Of a run that stopped early it would be a long list that says nothing new."""
    if not (summary.complete and summary.unexamined) or summary.run.failed_fast:
        return []
    return [f"Must clauses that judged nothing here: {', '.join(summary.unexamined)}."]


def report_lines(summary: Summary, out: Path) -> Iterator[Line]:
    header, differences = summary.run.header, summary.differences
    news = {(entry.case, entry.clause) for entry in (*differences.new, *differences.changed)} if differences else set()
    for finding, witness in zip(summary.findings, summary.witnesses, strict=True):
        if differences is None or any((case, finding.clause) in news for case in finding.cases):
            yield from finding_lines(finding, header, out / witness)
    yield from _unjudged(summary)
    if len(summary.failing) > 1 and differences is None and not summary.run.sampled:
        listed = summary.failing[:LISTED]
        rest = f", and {len(summary.failing) - LISTED} more under `failing` in summary.json"
        yield Line(f"Failing cases: {', '.join(listed)}{rest if len(summary.failing) > LISTED else ''}.")
    if differences is not None and summary.run.results:
        yield from _differences(differences)


def closing_lines(summary: Summary, out: Path) -> Iterator[Line]:
    header, footer, (kept, judged) = summary.run.header, summary.run.footer, summary.kept
    seconds = f" in {footer.seconds:.1f} s" if footer else ""
    yield from (Line(note, "yellow") for note in (*header.runtime.notes, *unexamined_remark(summary)))
    yield Line(
        f"{header.runtime.name} {header.runtime.version}: {count(summary.ran, 'case')}{seconds}, "
        f"{kept} of {count(judged, 'clause')} held, {count(len(summary.findings), 'finding')}. Written to {out}"
    )
    if set(header.modes) != set(CORE_MODES):
        yield Line(", ".join(f"{mode}: {status}" for mode, status in summary.modes.items()))
    yield Line(summary.status, "bold green" if summary.status in ("certified", "passed") else "bold red")

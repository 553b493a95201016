"""A run as Markdown that fits a pull-request comment: the verdict, the findings, then the matrix."""

from collections.abc import Iterator, Sequence
from typing import Final

from conformance.clauses import CLAUSES
from conformance.model.verdict import Finding, Status
from conformance.report import markup
from conformance.report.standing import Standing, judged_clauses, status_mark
from conformance.report.terminal import comparison, excerpt
from conformance.report.text import count, shortened

LIMIT: Final = 65_536
_REASONS: Final = 5
_UNJUDGED: Final[tuple[Status, ...]] = ("blocked", "unsupported")


def _prose(text: str) -> str:
    return markup.text(shortened(text, 300))


def _verdict(run: Standing, heading: str) -> Iterator[str]:
    summary = run.summary
    yield f"{heading} {markup.text(run.name)}: {run.mark}"
    yield f"{run.meaning} {', '.join(run.figures)}."
    remarks = run.remarks
    for status in _UNJUDGED:
        reasons = list(summary.unjudged(status).items())[:_REASONS]
        remarks += [f"{count(len(cases), 'case')} {status}: {reason}" for reason, cases in reasons]
    if remarks:
        yield "\n".join(f"- {_prose(remark)}" for remark in remarks)
    if run.has_totals:
        yield " · ".join(f"{markup.code(mode)} {status_mark(status)}" for mode, status in summary.modes.items())


def _row(finding: Finding) -> list[str]:
    where = f" (with {', '.join(finding.features)})" if finding.features else ""
    fault = finding.message + where + (", intermittent" if finding.intermittent else "")
    return [
        markup.code(finding.clause),
        finding.level,
        ", ".join(finding.modes),
        _prose(fault),
        str(len(finding.cases)),
    ]


def _witness(run: Standing, finding: Finding) -> str:
    clause = CLAUSES[finding.clause]
    sides = [f"{side:<8}  {shortened(text, 400)}" for side, text in comparison(finding.verdicts)]
    parts = (
        f"**{markup.code(clause.id)}** in {markup.code(finding.witness.id)}: {_prose(finding.message)}",
        f"> {markup.text(clause.statement)} ({markup.text(clause.source.text)})",
        markup.block("\n".join(excerpt(finding.witness.trial.case.source)), "axon"),
        markup.block("\n".join([*sides, f"again     {run.replay(finding)}"])),
    )
    return "\n\n".join(parts)


def _findings(run: Standing, heading: str, rows: int, witnesses: int) -> Iterator[str]:
    findings = run.summary.findings
    if not findings:
        return
    yield f"{heading}# Findings"
    yield markup.table(["Clause", "Level", "Modes", "Fault", "Cases"], map(_row, findings[:rows]))
    if len(findings) > rows:
        yield f"And {len(findings) - rows} more, which the HTML report has."
    if shown := findings[:witnesses]:
        yield f"<details><summary>Witnesses of {len(shown)} of {count(len(findings), 'finding')}</summary>"
        yield from (_witness(run, finding) for finding in shown)
        yield "</details>"


def _matrix(runs: Sequence[Standing]) -> Iterator[str]:
    columns = [(run, mode) for run in runs for mode in run.columns]
    heading = [markup.text(f"{run.name} {mode}" if len(runs) > 1 else mode) for run, mode in columns]
    rows = [
        [markup.code(clause), CLAUSES[clause].level, *(str(run.cell(clause, mode) or "") for run, mode in columns)]
        for clause in judged_clauses(runs)
    ]
    if rows:
        yield "## Clauses by mode"
        yield "A figure counts cases. An empty cell means that the clause had nothing to look at."
        yield markup.table(["Clause", "Level", *heading], rows)


def _document(runs: Sequence[Standing], rows: int, witnesses: int, *, matrix: bool) -> Iterator[str]:
    heading = "#" if len(runs) == 1 else "##"
    if len(runs) > 1:
        yield f"# AXON conformance of {count(len(runs), 'run')}"
        yield markup.table(
            ["Runtime", "Verdict", "Run"], ([markup.text(r.name), str(r.mark), ", ".join(r.figures)] for r in runs)
        )
    for run in runs:
        yield from _verdict(run, heading)
        yield from _findings(run, heading, rows, witnesses)
    yield from _matrix(runs) if matrix else ["The matrix of clauses is too large for here; the HTML report has it."]


def render_markdown(runs: Sequence[Standing]) -> str:
    """Leaves out witnesses, then rows, then the matrix, until it fits; and says what it left out."""
    for rows, witnesses in ((200, 40), (200, 20), (200, 10), (100, 5), (40, 0), (10, 0)):
        text = "\n\n".join(_document(runs, rows, witnesses, matrix=True)) + "\n"
        if len(text) <= LIMIT:
            return text
    return "\n\n".join(_document(runs, 10, 0, matrix=False)) + "\n"

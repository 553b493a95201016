"""A run as Markdown that fits a pull-request comment: the verdict, the fix list, then the matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from conformance.clauses import CLAUSES
from conformance.model.verdict import Status
from conformance.report import markup
from conformance.report.fixlist.entries import Entry
from conformance.report.formats.run_report import RunReport, judged_clauses, status_mark
from conformance.report.manual_pages import by_page, of_the_laws
from conformance.report.terminal import WORST
from conformance.report.text import count, shortened, some

_REASONS: Final = 5
_UNJUDGED: Final[tuple[Status, ...]] = ("blocked", "unsupported")


@dataclass(frozen=True)
class _Room:
    rows: int
    """In each table."""
    examples: int
    matrix: bool = True


_ROOMS: Final = (
    *(_Room(200, 40), _Room(200, 20), _Room(200, 10), _Room(100, WORST), _Room(40, WORST)),
    *(_Room(40, WORST, matrix=False), _Room(10, 0, matrix=False), _Room(1, 0, matrix=False)),
)
"""What is tried, until the document fits."""


def _words(text: str) -> str:
    return markup.text(shortened(text, 300))


def _prose(text: str) -> str:
    return markup.prose(shortened(text, 300))


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]], room: _Room) -> Iterator[str]:
    yield markup.table(heading, rows[: room.rows])
    if len(rows) > room.rows:
        yield f"And {len(rows) - room.rows} more, which the HTML report has."


def _verdict(run: RunReport, heading: str) -> Iterator[str]:
    summary = run.summary
    yield f"{heading} {markup.text(run.name)}: {run.mark}"
    yield f"{run.meaning} {', '.join(run.figures)}."
    if run.news:
        yield f"**{run.news}**"
    remarks = run.remarks
    for status in _UNJUDGED:
        for reason, cases in list(summary.unjudged(status).items())[:_REASONS]:
            remarks.append(f"{count(len(cases), 'case')} {status}: {reason}")
    if remarks:
        yield "\n".join(f"- {_words(remark)}" for remark in remarks)
    if run.has_totals:
        yield " · ".join(f"{markup.code(mode)} {status_mark(status)}" for mode, status in summary.modes.items())


_ENTRY_HEADING: Final = ("#", "What the runtime does", "Clause", "Level", "Modes", "Cases")


def _row(entry: Entry) -> list[str]:
    cause = entry.cause
    what = " · ".join([_prose(entry.headline), *entry.tags])
    clause = markup.code(entry.clause.id)
    return [str(entry.rank), what, clause, cause.level, ", ".join(cause.modes), str(len(cause.cases))]


def _example(run: RunReport, entry: Entry) -> Iterator[str]:
    yield f"**{entry.rank}. {_prose(entry.headline)}**, in {markup.code(entry.example.witness.id)}"
    yield f"> {entry.law.label}: {markup.prose(entry.law.text)} ({markup.text(entry.clause.source.text)})"
    yield markup.block("\n".join(map(str, entry.excerpt)), "axon")
    rows = [f"{label:<9}  {shortened(text, 600)}".replace("\n", "\n" + " " * 11) for label, text in entry.rows]
    yield markup.block("\n".join(rows))
    yield markup.block(run.again(entry), "sh")


def _fix_list(run: RunReport, heading: str, room: _Room) -> Iterator[str]:
    entries = run.summary.to_fix
    if not entries:
        return
    yield f"{heading} Fix list{': new since the baseline' if run.summary.against_baseline else ''}"
    yield from _table(_ENTRY_HEADING, [_row(entry) for entry in entries], room)
    shown = entries[: room.examples]
    for entry in shown[:WORST]:
        yield from _example(run, entry)
    if folded := shown[WORST:]:
        yield f"<details><summary>Examples of the next {count(len(folded), 'cause')}</summary>"
        for entry in folded:
            yield from _example(run, entry)
        yield "</details>"


def _particulars(run: RunReport, heading: str, room: _Room) -> Iterator[str]:
    rows = []
    for each in run.particulars:
        place = [markup.code(shortened(each.case, 100)), markup.code(each.clause), markup.text(each.mode)]
        rows.append([each.word, *place, _words(each.known or ""), _words(each.now)])
    if rows:
        yield f"{heading} Cases that differ from the baseline"
        yield from _table(("", "Case", "Clause", "Mode", "Known", "Now"), rows, room)


def _fixed(run: RunReport, heading: str, room: _Room) -> Iterator[str]:
    rows = []
    for fixed in run.fixed:
        clauses = some([markup.code(clause) for clause in sorted(fixed.clauses)], 3)
        rows.append([clauses, fixed.extent, _prose(fixed.reason)])
    if rows:
        yield f"{heading} Fixed"
        yield from _table(("Clause", "No longer fails", "Was known as"), rows, room)
        yield "`axon-conformance baseline` takes these out of the file."


def _known(run: RunReport, heading: str, room: _Room) -> Iterator[str]:
    rows = [[*_row(entry), _prose(" ".join(entry.reasons))] for entry in run.summary.known]
    if rows:
        yield f"{heading} Known"
        yield from _table((*_ENTRY_HEADING, "Reason"), rows, room)


def _earlier_bugs(run: RunReport, heading: str, room: _Room) -> Iterator[str]:
    for title, is_fixed in (("Fixed", True), ("Known", False)):
        bugs = [bug for bug in run.earlier_bugs if bug.is_fixed == is_fixed]
        if bugs:
            yield f"{heading} {title}"
            yield from _table(("Bug", "Reason"), [[markup.code(bug.name), _prose(bug.reason)] for bug in bugs], room)


def _cells(runs: Sequence[RunReport], clause: str) -> list[str]:
    cells = [run.cells.get((clause, mode)) for run in runs for mode in run.columns]
    return [str(cell.mark) if cell else "" for cell in cells]


def _matrix(runs: Sequence[RunReport]) -> Iterator[str]:
    columns = []
    for run in runs:
        columns += [markup.text(f"{run.name} {mode}" if len(runs) > 1 else mode) for mode in run.columns]
    judged = judged_clauses(runs)
    if judged:
        yield "## Clauses by mode"
        yield "A figure counts cases. An empty cell means that the clause had nothing to look at."
    rows = [[markup.code(clause), CLAUSES[clause].level, *_cells(runs, clause)] for clause in of_the_laws(judged)]
    if rows:
        yield markup.table(["Clause", "Level", *columns], rows)
    promises = []
    for page, clauses in by_page(judged).items():
        promises += [[markup.text(page), markup.code(clause), *_cells(runs, clause)] for clause in clauses]
    if promises:
        yield "### The manual, page by page"
        yield markup.table(["Page", "Clause", *columns], promises)


def _document(runs: Sequence[RunReport], room: _Room) -> Iterator[str]:
    heading = "#"
    if len(runs) > 1:
        heading = "##"
        yield f"# AXON conformance of {count(len(runs), 'run')}"
        rows = [[markup.text(run.name), str(run.mark), ", ".join(run.figures)] for run in runs]
        yield markup.table(["Runtime", "Verdict", "Run"], rows)
    for run in runs:
        yield from _verdict(run, heading)
        for section in (_fix_list, _particulars, _fixed, _known, _earlier_bugs):
            yield from section(run, f"{heading}#", room)
    if room.matrix:
        yield from _matrix(runs)
    else:
        yield "The matrix of clauses is too large for here; the HTML report has it."


def render_markdown(runs: Sequence[RunReport]) -> str:
    """Leaves out examples, rows and the matrix until it fits, and says what it left out."""
    for room in _ROOMS:
        text = "\n\n".join(_document(runs, room)) + "\n"
        if len(text) <= markup.LIMIT:
            break
    return text

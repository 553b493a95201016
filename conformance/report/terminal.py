"""A run as people read it in a terminal: its fix list, each entry understood without opening anything else."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from conformance.model.modes import CORE_MODES
from conformance.model.verdict import Level, Status
from conformance.report.baseline import Difference
from conformance.report.fixlist.against_baseline import AgainstBaseline
from conformance.report.fixlist.entries import Entry, again
from conformance.report.fixlist.sides import Row
from conformance.report.summary import Summary
from conformance.report.text import count, some

LISTED: Final = 25
"""How many causes are shown in full, and how many cases or differences are named."""
WORST: Final = 3

_LEVELS: Final[dict[Level, tuple[str, str]]] = {
    "must": ("FAIL", "red"),
    "should": ("WARN", "yellow"),
    "compat": ("NOTE", "default"),
}
_UNJUDGED: Final[dict[Status, str]] = {"blocked": "yellow", "error": "red", "unsupported": "dim"}


class Line(NamedTuple):
    """`style` is ours; `text` may be anyone's, and the printer keeps it inert."""

    text: str = ""
    style: str = ""


def _facts(entry: Entry) -> str:
    cause = entry.cause
    facts = [f"{entry.clause.id} ({entry.clause.level})", ", ".join(cause.modes), count(len(cause.cases), "case")]
    return "  ".join([*facts, *entry.tags])


def _in_brief(entry: Entry) -> Iterator[Line]:
    word, colour = _LEVELS[entry.cause.level]
    yield Line(f"{entry.rank}. {entry.headline}", f"bold {colour}")
    yield Line(f"  {'NEW ' if entry.state == 'new' else ''}{word}  {_facts(entry)}", colour)


def _in_full(entry: Entry) -> Iterator[Line]:
    yield from _in_brief(entry)
    yield Line(f"  {entry.law.label}: {entry.law.text}  [{entry.clause.source.text}]")
    yield Line(f"  In {entry.example.witness.id}:", "dim")
    for line in entry.excerpt:
        yield Line(f"  {line}", "bold cyan" if line.marked else "cyan")
    yield from labelled(entry.rows)


def labelled(rows: Iterable[Row]) -> Iterator[Line]:
    for label, text in rows:
        first, *rest = text.split("\n")
        yield Line(f"  {label:<9} {first}" if len(label) < 9 else f"  {label}  {first}")
        yield from (Line(f"  {'':<9} {line}") for line in rest[:LISTED])


def _fix_list(summary: Summary, out: Path) -> Iterator[Line]:
    to_fix = summary.to_fix
    for place, entry in enumerate(to_fix):
        if place == LISTED:
            yield Line(f"The other {len(to_fix) - LISTED} in brief. `axon-conformance report` shows them in full.")
        lines_of = _in_full if place < LISTED else _in_brief
        yield from lines_of(entry)
        yield Line(f"  again     {again(summary.run.header, out / entry.witness)}", "dim")
        if place < LISTED or entry is to_fix[-1]:
            yield Line()


def _known(entries: Sequence[Entry]) -> Iterator[Line]:
    for entry in entries:
        yield Line(f"KNOWN  {entry.headline}  {_facts(entry)}")
        for reason in entry.reasons or ["The baseline gives no reason."]:
            yield Line(f"  {reason}", "dim")


def _particulars(differences: Sequence[Difference]) -> Iterator[Line]:
    for difference in differences[:LISTED]:
        yield Line(f"{difference.word.upper()}  {difference.clause}  {difference.mode}  {difference.case}", "bold red")
        if difference.known is not None:
            yield Line(f"  known     {difference.known}")
        yield Line(f"  now       {difference.now}")
    if len(differences) > LISTED:
        yield Line(f"And {len(differences) - LISTED} more differences, under `baseline` in summary.json.", "bold red")


def _against_baseline(summary: Summary, against: AgainstBaseline) -> Iterator[Line]:
    yield from _known(summary.known)
    yield from _particulars(against.particulars(summary.findings))
    for fixed in against.fixed:
        yield Line(f"FIXED  {some(sorted(fixed.clauses), 3)}  {fixed.extent}", "bold green")
        if fixed.reason:
            yield Line(f"  was known as: {fixed.reason}", "dim")
    if outdated := list(dict.fromkeys(each.case for each in against.differences.outdated)):
        yield Line(
            f"OUTDATED  {count(len(outdated), 'case')} that the suite has corrected since the baseline, "
            f"which fails nothing ({some(outdated, 3)}). `axon-conformance baseline` renews them.",
            "yellow",
        )
    if against.differences:
        yield Line("To accept these, update the file with `axon-conformance baseline`.")
    else:
        yield Line("Nothing differs from the baseline.", "green")


def _unjudged(summary: Summary) -> Iterator[Line]:
    told = {stage.detail for stage in summary.stages if stage.failed}
    for status, style in _UNJUDGED.items():
        for reason, cases in summary.unjudged(status).items():
            why = "see below" if any(detail.startswith(reason) for detail in told) else reason
            yield Line(f"{status.upper()}  {count(len(cases), 'case')}: {why} ({some(cases, 3)})", style)
            for verdict in summary.run.results[cases[0]].verdicts:
                if verdict.message == reason and verdict.actual:
                    yield Line(f"  {cases[0]}: {verdict.actual}")
                    break


def _failing_cases(failing: Sequence[str]) -> Line:
    rest = f", and {len(failing) - LISTED} more under `failing` in summary.json" if len(failing) > LISTED else ""
    return Line(f"Failing cases: {', '.join(failing[:LISTED])}{rest}.")


def report_lines(summary: Summary, out: Path) -> Iterator[Line]:
    yield from _fix_list(summary, out)
    yield from _unjudged(summary)
    if summary.against_baseline is None:
        if len(summary.failing) > 1 and not summary.run.sampled:
            yield _failing_cases(summary.failing)
    elif summary.run.results:
        yield from _against_baseline(summary, summary.against_baseline)
    # By now the top of a long list has left the screen.
    if len(summary.to_fix) > WORST:
        yield Line("Fix first:", "bold")
        yield from (Line(f"  {entry.rank}. {entry.headline}") for entry in summary.to_fix[:WORST])


def closing_lines(summary: Summary, out: Path) -> Iterator[Line]:
    header, footer = summary.run.header, summary.run.footer
    yield from (Line(note, "yellow") for note in summary.caveats)
    if summary.capabilities:
        yield Line(str(summary.capabilities))
    seconds = f" in {footer.seconds:.1f} s" if footer else ""
    yield Line(
        f"{header.runtime.name} {header.runtime.version}: {count(summary.ran, 'case')}{seconds}, "
        f"{summary.kept}, {summary.found}. Written to {out}"
    )
    if set(header.modes) != set(CORE_MODES):
        yield Line(", ".join(f"{mode}: {status}" for mode, status in summary.modes.items()))
    yield Line(summary.status, "bold green" if summary.status in ("certified", "passed") else "bold red")

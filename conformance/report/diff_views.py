"""A diff as one screen of a terminal, and as one comment on a pull request."""

from collections.abc import Iterator, Sequence
from typing import Final

from conformance.clauses import CLAUSES
from conformance.report import markup
from conformance.report.changes import Cause, Kind, shorten
from conformance.report.diff import Diff
from conformance.report.terminal import Line
from conformance.report.text import count

COMMENT_BYTES: Final = 65_000
"""GitHub takes 65,536 characters. Bytes are never fewer, and a workflow may add a line."""

SCREEN_LINES: Final = 48
SCREEN_WIDTH: Final = 120

SECTIONS: Final[dict[Kind, tuple[str, str]]] = {
    "regression": ("Regressions", "bold red"),
    "uncovered": ("Failures that an older fault was hiding", "bold yellow"),
    "fix": ("Fixes", "bold green"),
    "unjudged": ("No longer judged", "bold yellow"),
    "behaviour": ("Behaviour changed, verdicts did not", "bold"),
}


def _heading(diff: Diff, kind: Kind) -> str:
    title = "Behaviour changed" if diff.snapshots else SECTIONS[kind][0]
    return f"{title}: {count(len(diff.cases(kind)), 'case')}, {count(len(diff.of(kind)), 'cause')}"


def _lists(diff: Diff) -> list[tuple[str, Sequence[str]]]:
    titles = ("No snapshot yet", "Snapshot without a case") if diff.snapshots else ("Cases added", "Cases removed")
    lists = {titles[0]: diff.added, titles[1]: diff.removed, "Cases edited": diff.edited}
    lists["Outdated by a correction to the suite, which fails nothing"] = diff.outdated
    return [(f"{title} ({len(cases)})", cases) for title, cases in lists.items() if cases]


def _conclusion(diff: Diff) -> str:
    compared = f"{count(diff.compared, 'case')} compared"
    return {
        "incomplete": f"Incomplete: {compared}, and what did not run is unknown.",
        "regressed": f"{len(diff.cases('regression'))} regressed, of {compared}.",
        "changed": f"The snapshots differ; {compared}." if diff.snapshots else f"No regression in {compared}.",
        "unchanged": f"Nothing differs in {compared}.",
    }[diff.status]


def _level(cause: Cause) -> str:
    clause = CLAUSES.get(cause.subject)
    return f" ({clause.level})" if clause and clause.level != "must" else ""


def _message(cause: Cause) -> str:
    return f"was: {cause.message}" if cause.kind == "fix" else cause.message


def _some(names: Sequence[str], limit: int) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def _shares(diff: Diff, room: int) -> dict[Kind, int]:
    """How many causes of each kind get a line: in turn, so that no kind crowds out another."""
    shares = dict.fromkeys(SECTIONS, 0)
    weights = {"regression": 4, "fix": 2}
    turns = [(rank / weights.get(kind, 1), kind) for kind in SECTIONS for rank in range(len(diff.of(kind)))]
    for _, kind in sorted(turns, key=lambda turn: turn[0])[:room]:
        shares[kind] += 1
    return shares


def _cause_line(cause: Cause, widths: tuple[int, int], *, alone: bool) -> Line:
    """With no example under it, the line ends in a case's name, which says the most in the least room."""
    subject, modes = cause.subject + _level(cause), ",".join(cause.modes)
    also = f" (also {_some(cause.also, 3)})" if cause.also else ""
    tail = f" [{cause.example.case.rpartition('/')[2]}]" if alone else also
    return Line(f"{len(cause.cases):>5}  {subject:<{widths[0]}}  {modes:<{widths[1]}}  {_message(cause)}{tail}")


def _example_lines(cause: Cause, *, whole: bool) -> list[Line]:
    example = cause.example
    others = [case for case in cause.cases if case != example.case]
    lines = [Line(f"       in {_some([example.case, *others], len(cause.cases) if whole else 3)}", "dim")]
    shown = example.lines if whole else example.lines[:2]
    lines += [Line(f"       {line}", "red" if line.startswith("-") else "green") for line in shown]
    return lines + ([Line(f"       fails now: {', '.join(cause.failing)}", "yellow")] if cause.failing else [])


def terminal_lines(diff: Diff, *, whole: bool = False) -> list[Line]:
    """A line for each cause, and examples while there is room, regressions first."""
    kinds = [kind for kind in SECTIONS if diff.of(kind)]
    ending = [Line(f"{title}: {_some(cases, len(cases) if whole else 3)}") for title, cases in _lists(diff)]
    ending += [Line(note, "yellow") for note in diff.notes]
    room = SCREEN_LINES - 3 - 3 * len(kinds) - len(ending) - len(diff.faults)
    reserved = sum(len(_example_lines(cause, whole=False)) for cause in diff.of("regression")[:2])
    shares = _shares(diff, len(diff.causes) if whole else room - reserved)
    shown = [cause for kind in kinds for cause in diff.of(kind)[: shares[kind]]]
    room -= len(shown)
    widths = (
        max((len(cause.subject + _level(cause)) for cause in shown), default=0),
        max((len(",".join(cause.modes)) for cause in shown), default=0),
    )
    lines = [Line(f"{diff.old} -> {diff.new}", "bold")]
    for kind in kinds:
        lines += [Line(), Line(_heading(diff, kind), SECTIONS[kind][1])]
        for cause in diff.of(kind)[: shares[kind]]:
            example = _example_lines(cause, whole=whole)
            room -= len(example)
            fits = whole or room >= 0
            lines += [_cause_line(cause, widths, alone=not fits), *(example if fits else ())]
        if hidden := len(diff.of(kind)) - shares[kind]:
            lines.append(Line(f"       and {hidden} more, which --all shows", "dim"))
    lines += [Line(), *ending]
    if not whole:
        lines = [Line(shorten(text, SCREEN_WIDTH), style) for text, style in lines]
    lines += [Line(fault, "red") for fault in diff.faults]
    return [*lines, Line(_conclusion(diff), "bold red" if diff.exit_code else "bold green")]


def _spans(names: Sequence[str], limit: int) -> str:
    return _some([markup.code(shorten(name, 100)) for name in names], limit)


def _row(cause: Cause) -> list[str]:
    subject = markup.code(shorten(cause.subject, 100)) + _level(cause)
    also = f" (also {_spans(cause.also, 4)})" if cause.also else ""
    failing = f"; **fails** {_spans(cause.failing, 4)}" if cause.failing else ""
    message = markup.text(shorten(_message(cause), 200))
    return [str(len(cause.cases)), subject, ", ".join(cause.modes), message + also + failing]


def _details(cause: Cause) -> Iterator[str]:
    example = cause.example
    yield f"{markup.code(shorten(cause.subject, 100))} in {_spans([example.case], 1)}, {example.mode}:"
    if example.lines:
        yield markup.block("\n".join(line.replace("\n", "\\n") for line in example.lines), "diff")
    if others := [case for case in cause.cases if case != example.case]:
        yield f"Likewise {_spans(others, 8)}."


def _comment(diff: Diff, rows: int, examples: int) -> str:
    parts = [f"## AXON conformance: {markup.code(diff.old)} to {markup.code(diff.new)}"]
    parts.append(f"**{_conclusion(diff)}**")
    parts += [f"> {markup.text(shorten(words, 400))}" for words in (*diff.faults, *diff.notes)]
    listed, detailed = _shares(diff, rows), _shares(diff, examples)
    for kind in SECTIONS:
        if not (found := diff.of(kind)):
            continue
        parts.append(f"### {_heading(diff, kind)}")
        if listed[kind]:
            heading = ("Cases", "Aspect" if kind == "behaviour" else "Clause", "Modes", "What")
            parts.append(markup.table(heading, map(_row, found[: listed[kind]])))
        if hidden := len(found) - listed[kind]:
            parts.append(f"{count(hidden, 'more cause')} did not fit; `--format json` has them all.")
        if detailed[kind]:
            opened = " open" if kind == "regression" or diff.snapshots else ""
            parts.append(f"<details{opened}><summary>Examples of {detailed[kind]} of them</summary>")
            parts += [part for cause in found[: detailed[kind]] for part in _details(cause)]
            parts.append("</details>")
    parts += [f"**{title}:** {_spans(cases, min(rows, 20))}" for title, cases in _lists(diff)]
    return "\n\n".join(parts) + "\n"


def markdown(diff: Diff) -> str:
    """Never longer than a comment may be. Examples give way first, then rows, and never the totals."""
    rows, examples = min(max(len(diff.causes), 20), 200), min(len(diff.causes), 40)
    while len((text := _comment(diff, rows, examples)).encode()) > COMMENT_BYTES and rows:
        rows, examples = (rows, examples // 2) if examples > 5 else (rows // 2, min(examples, rows // 2))
    return text

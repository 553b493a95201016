"""A diff as one screen of a terminal, and as one comment on a pull request."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from conformance.clauses import CLAUSES
from conformance.report import markup
from conformance.report.diff.changes import ChangeGroup, Kind
from conformance.report.diff.runs import Diff
from conformance.report.terminal import Line
from conformance.report.text import clipped, count, some

COMMENT_BYTES: Final = 65_000
"""GitHub takes 65,536 characters. Bytes are never fewer, and a workflow may add a line."""

SCREEN_LINES: Final = 48
SCREEN_WIDTH: Final = 120
_INDENT: Final = " " * 7


class _Section(NamedTuple):
    title: str
    style: str
    weight: int = 1
    """Its share of the room, where not everything fits."""


SECTIONS: Final[dict[Kind, _Section]] = {
    "regression": _Section("Regressions", "bold red", weight=4),
    "uncovered": _Section("Failures that an older fault was hiding", "bold yellow"),
    "fix": _Section("Fixes", "bold green", weight=2),
    "unjudged": _Section("No longer judged", "bold yellow"),
    "behaviour": _Section("Behaviour changed, verdicts did not", "bold"),
}


def _heading(diff: Diff, kind: Kind) -> str:
    title = "Behaviour changed" if diff.snapshots else SECTIONS[kind].title
    return f"{title}: {count(len(diff.cases(kind)), 'case')}, {count(len(diff.of(kind)), 'cause')}"


def _case_lists(diff: Diff) -> dict[str, Sequence[str]]:
    """By title."""
    lists = {
        "No snapshot yet" if diff.snapshots else "Cases added": diff.added,
        "Snapshot without a case" if diff.snapshots else "Cases removed": diff.removed,
        "Cases edited": diff.edited,
        "Outdated by a correction to the suite, which fails nothing": diff.outdated,
    }
    return {f"{title} ({len(cases)})": cases for title, cases in lists.items() if cases}


def _conclusion(diff: Diff) -> str:
    compared = f"{count(diff.compared, 'case')} compared"
    return {
        "incomplete": f"Incomplete: {compared}, and what did not run is unknown.",
        "regressed": f"{len(diff.cases('regression'))} regressed, of {compared}.",
        "changed": f"The snapshots differ; {compared}." if diff.snapshots else f"No regression in {compared}.",
        "unchanged": f"Nothing differs in {compared}.",
    }[diff.status]


def _level(group: ChangeGroup) -> str:
    clause = CLAUSES.get(group.subject)
    return f" ({clause.level})" if clause and clause.level != "must" else ""


def _message(group: ChangeGroup) -> str:
    return f"was: {group.message}" if group.kind == "fix" else group.message


def _shares(diff: Diff, room: int) -> dict[Kind, int]:
    """How many groups of each kind get a line: in turn, so that no kind crowds out another."""
    turns = []
    for kind, section in SECTIONS.items():
        turns += [(rank / section.weight, kind) for rank in range(len(diff.of(kind)))]
    turns.sort(key=lambda turn: turn[0])
    shares = dict.fromkeys(SECTIONS, 0)
    for _, kind in turns[: max(room, 0)]:
        shares[kind] += 1
    return shares


# The terminal.


def _group_line(group: ChangeGroup, beside: Sequence[ChangeGroup], *, alone: bool) -> Line:
    """With no example under it, the line ends in a case's name, which says the most in the least room."""
    subject = (group.subject + _level(group)).ljust(max(len(each.subject + _level(each)) for each in beside))
    modes = ",".join(group.modes).ljust(max(len(",".join(each.modes)) for each in beside))
    text = f"{len(group.cases):>5}  {subject}  {modes}  {_message(group)}"
    if alone:
        return Line(f"{text} [{group.example.case.rpartition('/')[2]}]")
    return Line(f"{text} (also {some(group.also, 3)})" if group.also else text)


def _example_lines(group: ChangeGroup, *, whole: bool) -> list[Line]:
    example = group.example
    cases = [example.case, *(case for case in group.cases if case != example.case)]
    lines = [Line(f"{_INDENT}in {some(cases, len(cases) if whole else 3)}", "dim")]
    for text in example.lines if whole else example.lines[:2]:
        lines.append(Line(_INDENT + text, "red" if text.startswith("-") else "green"))
    for headline in group.broke if whole else group.broke[:2]:
        lines.append(Line(f"{_INDENT}broke: {headline}", "bold yellow"))
    if group.failing:
        lines.append(Line(f"{_INDENT}fails now: {some(group.failing, len(group.failing) if whole else 5)}", "yellow"))
    return lines


def _ending(diff: Diff, *, whole: bool) -> list[Line]:
    lines = []
    for title, cases in _case_lists(diff).items():
        lines.append(Line(f"{title}: {some(cases, len(cases) if whole else 3)}"))
    return lines + [Line(note, "yellow") for note in diff.notes]


def terminal_lines(diff: Diff, *, whole: bool = False) -> list[Line]:
    """A line for each group, and examples while there is room, regressions first."""
    kinds = [kind for kind in SECTIONS if diff.of(kind)]
    ending = _ending(diff, whole=whole)
    # Three lines frame the whole, and three each section.
    room = SCREEN_LINES - 3 - 3 * len(kinds) - len(ending) - len(diff.faults)
    first_examples = diff.of("behaviour" if diff.snapshots else "regression")[:2]
    reserved = sum(len(_example_lines(group, whole=False)) for group in first_examples)
    shares = _shares(diff, len(diff.causes) if whole else room - reserved)
    shown = [group for kind in kinds for group in diff.of(kind)[: shares[kind]]]
    room -= len(shown)

    lines = [Line(f"{diff.old} -> {diff.new}", "bold")]
    for kind in kinds:
        lines += [Line(), Line(_heading(diff, kind), SECTIONS[kind].style)]
        for group in diff.of(kind)[: shares[kind]]:
            example = _example_lines(group, whole=whole)
            room -= len(example)
            fits = whole or room >= 0
            lines.append(_group_line(group, shown, alone=not fits))
            if fits:
                lines += example
        if hidden := len(diff.of(kind)) - shares[kind]:
            lines.append(Line(f"{_INDENT}and {hidden} more, which --all shows", "dim"))
    lines += [Line(), *ending]
    if not whole:
        lines = [Line(clipped(text, SCREEN_WIDTH), style) for text, style in lines]
    lines += [Line(fault, "red") for fault in diff.faults]
    return [*lines, Line(_conclusion(diff), "bold red" if diff.exit_code else "bold green")]


# The comment.


def _spans(names: Sequence[str], limit: int) -> str:
    return some([markup.code(clipped(name, 100)) for name in names], limit)


def _row(group: ChangeGroup) -> list[str]:
    what = markup.text(clipped(_message(group), 200))
    if group.also:
        what += f" (also {_spans(group.also, 4)})"
    for headline in group.broke[:2]:
        what += f"; **broke:** {markup.prose(clipped(headline, 200))}"
    if group.failing:
        what += f"; **fails** {_spans(group.failing, 4)}"
    return [str(len(group.cases)), _spans([group.subject], 1) + _level(group), ", ".join(group.modes), what]


def _details(group: ChangeGroup) -> Iterator[str]:
    example = group.example
    yield f"{_spans([group.subject], 1)} in {_spans([example.case], 1)}, {example.mode}:"
    if example.lines:
        yield markup.block("\n".join(line.replace("\n", "\\n") for line in example.lines), "diff")
    if others := [case for case in group.cases if case != example.case]:
        yield f"Likewise {_spans(others, 8)}."


def _section(diff: Diff, kind: Kind, rows: int, examples: int) -> Iterator[str]:
    groups = diff.of(kind)
    yield f"### {_heading(diff, kind)}"
    if rows:
        heading = ("Cases", "Aspect" if kind == "behaviour" else "Clause", "Modes", "What")
        yield markup.table(heading, map(_row, groups[:rows]))
    if hidden := len(groups) - rows:
        yield f"{count(hidden, 'more cause')} did not fit; `--format json` has them all."
    if examples:
        opened = " open" if kind == "regression" or diff.snapshots else ""
        yield f"<details{opened}><summary>Examples of {examples} of them</summary>"
        for group in groups[:examples]:
            yield from _details(group)
        yield "</details>"


def _comment(diff: Diff, rows: int, examples: int) -> str:
    parts = [f"## AXON conformance: {markup.code(diff.old)} to {markup.code(diff.new)}", f"**{_conclusion(diff)}**"]
    parts += [f"> {markup.text(clipped(words, 400))}" for words in (*diff.faults, *diff.notes)]
    listed, detailed = _shares(diff, rows), _shares(diff, examples)
    for kind in SECTIONS:
        if diff.of(kind):
            parts += _section(diff, kind, listed[kind], detailed[kind])
    parts += [f"**{title}:** {_spans(cases, min(rows, 20))}" for title, cases in _case_lists(diff).items()]
    return "\n\n".join(parts) + "\n"


def markdown(diff: Diff) -> str:
    """Never longer than a comment may be. Examples give way first, then rows, and never the totals."""
    rows = min(max(len(diff.causes), 20), 200)
    examples = min(len(diff.causes), 40)
    while len((text := _comment(diff, rows, examples)).encode()) > COMMENT_BYTES and rows:
        if examples > 5:
            examples //= 2
        else:
            rows //= 2
            examples = min(examples, rows)
    return text

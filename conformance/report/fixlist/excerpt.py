"""The part of a case that a reader needs: the declarations that bear on its flow, the flow, and its world."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from conformance.language import ParseError, scope, tree
from conformance.language.parser import ParsedSource, parse_source
from conformance.model.case import Case
from conformance.model.observation import Trial
from conformance.model.values import Json, canonical
from conformance.model.verdict import Verdict
from conformance.report.divergence import locate
from conformance.report.fixlist.contested import stimulus
from conformance.report.text import clipped

DECLARATIONS: Final = 6
FLOW_LINES: Final = 14
_WIDTH: Final = 240
_GIVEN_WIDTH: Final = 300


@dataclass(frozen=True)
class SourceLine:
    text: str
    marked: bool = False
    """Whether the fault first shows here."""

    def __str__(self) -> str:
        return f"{'>' if self.marked else ' '} {self.text}"


_GAP: Final = SourceLine("...")


def excerpt(trial: Trial, verdict: Verdict) -> list[SourceLine]:
    """Each declaration on one line, and of a long flow the lines around the fault."""
    case = trial.case
    try:
        parsed = parse_source(case.source)
    except ParseError:
        return _opening(case.source)
    flow = parsed.program.find(tree.Flow, case.flow) or next(iter(parsed.program.all(tree.Flow)), None)
    if flow is None:
        return _opening(case.source)

    marked = {spot.node.line for spot in locate(trial, verdict, flow) if spot.node}
    if case.compile and case.twin and case.twin.replace:
        # The edit that mends a program shows what is wrong with it.
        before, found, _ = case.source.partition(case.twin.replace[0])
        marked = {before.count("\n") + 1} if found else set()
    span = parsed.span(flow)
    flow_lines = range(parsed.tokens.line(span.start), parsed.tokens.line(span.stop - 1) + 1)
    body = _window(case.source, flow_lines, marked)

    others = [each for each in parsed.program.declarations if each is not flow and each.line not in flow_lines]
    shown = _most_telling(parsed, flow, others, "\n".join(line.text for line in body))
    declarations = [SourceLine(_on_one_line(parsed, each)) for each in shown]
    if len(shown) < len(others):
        declarations.append(_GAP)
    return declarations + body


def _most_telling(
    parsed: ParsedSource, flow: tree.Flow, declarations: list[tree.Declaration], in_view: str
) -> list[tree.Declaration]:
    reached = {id(each) for each in scope.reached(parsed.program, [flow])}

    def dullness(declaration: tree.Declaration) -> tuple[bool, bool]:
        is_tool = isinstance(declaration, tree.Tool)
        if is_tool and tree.declared_name(declaration) not in in_view:
            return True, True
        # Most cases call a tool only so that a spy sees a value.
        return not (id(declaration) in reached or declaration.construct.ambient), is_tool

    chosen = {id(each) for each in sorted(declarations, key=dullness)[:DECLARATIONS]}
    return [each for each in declarations if id(each) in chosen]


def _on_one_line(parsed: ParsedSource, declaration: tree.Declaration) -> str:
    words = []
    for index in parsed.span(declaration):
        space = " " if parsed.tokens.gap(index) else ""
        words.append(space + parsed.tokens.spelling(index))
    return clipped("".join(words).lstrip(), _WIDTH)


def _opening(source: str) -> list[SourceLine]:
    """For a program in which we find no flow."""
    every_line = range(1, source.count("\n") + 2)
    return _window(source, every_line, set())


def _window(source: str, numbers: range, marked: set[int]) -> list[SourceLine]:
    """The first line, which names the parameters, and as many as fit around the first mark."""
    lines = []
    for number, text in enumerate(source.split("\n"), 1):
        if number in numbers and text.strip():
            lines.append(SourceLine(clipped(text.rstrip(), _WIDTH), number in marked))
    if len(lines) <= FLOW_LINES:
        return lines
    first_mark = next((place for place, line in enumerate(lines) if line.marked), 0)
    room = FLOW_LINES - 3
    start = min(max(1, first_mark - room // 2), len(lines) - room)
    before = [_GAP] if start > 1 else []
    after = [_GAP] if start + room < len(lines) else []
    return [lines[0], *before, *lines[start : start + room], *after]


def given(case: Case) -> Iterator[str]:
    """The arguments, scripts and rows, and whatever else the runtime met beside the program."""
    for name, value in stimulus(case).items():
        if name == "tables":
            value = _rows(value)
        if name not in ("source", "flow") and value:
            yield clipped(f"{name} = {canonical(value)}", _GIVEN_WIDTH)


def _rows(tables: dict[str, Json]) -> dict[str, Json]:
    """The columns are seldom what decides, and a row shows them."""
    return {name: table["rows"] for name, table in tables.items() if table.get("rows")}

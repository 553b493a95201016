"""What a `check` says in a terminal beside its findings: each file's scenarios, what is left open, and known bugs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from conformance.clauses.mode_run import noisy_columns
from conformance.programs.cases.plain import PlainProgram
from conformance.programs.results.coverage import abort, wholly_noisy
from conformance.programs.results.known import SHIPPED
from conformance.programs.results.summary import CheckSummary, ScenarioStatus
from conformance.report.terminal import Line
from conformance.report.text import count

_STATUSES: Final[dict[ScenarioStatus, tuple[str, str]]] = {
    "passed": ("ok", "green"),
    "missed": ("MISS", "bold red"),
    "failed": ("FAIL", "bold red"),
    "slip": ("SLIP", "bold red"),
    "unchecked": ("?", "yellow"),
}


def file_lines(summary: CheckSummary) -> Iterator[Line]:
    selection = summary.selection
    programs = {program.path: program for program in selection.programs}
    cases = defaultdict(list)
    for case in selection.cases:
        if case.id in summary.run.results:
            cases[selection.origins[case.id].program.path].append(case.id)
    for path, names in cases.items():
        said = [line for name in names if name in summary.expecting for line in _scenario(summary, name)]
        if path in programs:
            said += _left_open(summary, programs[path])
        said += _not_judged(summary, names)
        if notes := selection.notes.get(path):
            said.append(Line(f"  changed          {'; '.join(notes)}", "dim"))
        if said:
            yield Line(path, "bold")
            yield from said
    for name, reason in summary.unchecked.items():
        yield Line(f"UNCHECKED  {name}: {reason}", "yellow")


def _scenario(summary: CheckSummary, case: str) -> Iterator[Line]:
    status = summary.status_of_scenario(case)
    word, style = _STATUSES[status]
    remark = " (it breaks a clause, as shown below)" if status == "failed" else ""
    yield Line(f"  {word:<5} {summary.selection.origins[case].scenario or case}{remark}", style)
    for miss in summary.misses(case):
        yield from (Line(f"        {text}") for text in miss.lines())


def _left_open(summary: CheckSummary, program: PlainProgram) -> Iterator[Line]:
    by_kind = defaultdict(list)
    for each in summary.untested(program):
        by_kind[each.kind].append(f"{each.name} ({program.places.line_in_words(each.line)})")
    for kind, names in by_kind.items():
        for text in names if kind == "branches" else [", ".join(names)]:
            yield Line(f"  never exercised  {kind}: {text}", "yellow")
    if summary.is_untraced(program):
        yield Line("  not traced       branches: the runtime did not run the copy that shows which are taken", "yellow")
    columns: set[str] = set()
    for label, result in summary.results_of(program).items():
        if words := abort(result):
            yield Line(f"  aborts always    {label}: {words}", "yellow")
        if aspects := ", ".join(wholly_noisy(result)):
            yield Line(f"  not compared     {label}: {aspects} (two runs of one mode differ)", "yellow")
        columns.update(f"{table}.{column}" for table, column in noisy_columns(result.trial))
    if columns:
        yield Line(f"  not compared     {', '.join(sorted(columns))} (two runs of one mode differ)", "dim")


def _not_judged(summary: CheckSummary, cases: list[str]) -> Iterator[Line]:
    """Once for each flow, however many scenarios it has."""
    unknown = {summary.run.results[name].trial.case.flow: summary.unknown.get(name) for name in cases}
    for flow, nodes in unknown.items():
        if nodes:
            what = "its streamed text, and all else that takes knowing every node"
            yield Line(f"  not judged       {flow}: {what} (we do not know {', '.join(nodes)})", "yellow")


def known_bug_lines(summary: CheckSummary) -> Iterator[Line]:
    """Those that fail the run are told in their findings."""
    for bug in summary.known_bugs:
        if bug.tolerated:
            facts = f"{bug.clause}  {', '.join(bug.modes)}  {count(len(bug.culprits), 'case')}"
            yield Line(f"KNOWN  {facts}: {bug.message}", "yellow")
            yield from (Line(f"  {text}") for text in bug.explanation(summary.run.header.runtime))
    if not all(bug.tolerated for bug in summary.known_bugs):
        yield Line(f"To pass in spite of the runtime's known bugs, give --baseline {SHIPPED}.", "bold")


def scenario_totals(summary: CheckSummary) -> Iterator[Line]:
    statuses = [summary.status_of_scenario(case) for case in summary.expecting]
    if statuses:
        yield Line(f"{statuses.count('passed')} of {count(len(statuses), 'scenario')} passed.")

"""The kill matrix as lines for a terminal, each with its style."""

from collections.abc import Iterator, Sequence

from conformance.model.modes import COMPILE, in_order
from conformance.report.text import count
from conformance.selftest.matrix import Matrix, Row, Stray
from conformance.selftest.subjects import Subject, subjects

Lines = Iterator[tuple[str, str]]
NAME_WIDTH = max(len(subject.name) for subject in subjects()) + 2
CLAUSE_WIDTH = max(len(subject.first_clause) for subject in subjects()) + 2
OTHERS_SHOWN = 2


def listing(listed: Sequence[Subject]) -> Lines:
    for subject in listed:
        yield f"{subject.runner:<{NAME_WIDTH + 8}}{subject.first_clause:<{CLAUSE_WIDTH}}{subject.description}", ""


def report(matrix: Matrix) -> Lines:
    if mutants := matrix.of("mutant"):
        yield from _mutant_table(mutants)
    if variations := matrix.of("variation"):
        yield from _variation_table(variations)
    # Variations that ran together have the same problems.
    by_runtime = {row.together or row.subject.runner: row for row in (matrix.control, *matrix.rows)}
    for row in by_runtime.values():
        yield from _problems(row)
    for clause in matrix.idle:
        yield f"{clause} kills no mutant. Write one that names it first.", "red"
    yield from _left_to_the_record(matrix)
    yield _totals(matrix), ""
    yield matrix.status, "bold green" if matrix.status == "passed" else "bold red"


def _mutant_table(rows: Sequence[Row]) -> Lines:
    def line(state: str, name: str, clause: str, kills: int | str, ran: int | str, others: str) -> str:
        return f"{state:<12}{name:<{NAME_WIDTH}}{clause:<{CLAUSE_WIDTH}}{kills:>5}{ran:>5}  {others}".rstrip()

    yield line("", "mutant", "first clause", "kills", "ran", "also tripped"), "bold"
    for row in rows:
        mutant = row.subject
        yield line(row.state, mutant.name, mutant.first_clause, len(row.killers), row.cases, _others(row)), _style(row)
    yield "", ""


def _variation_table(rows: Sequence[Row]) -> Lines:
    def line(state: str, name: str, modes: str, ran: int | str) -> str:
        return f"{state:<12}{name:<{NAME_WIDTH}}{modes:<{CLAUSE_WIDTH + 5}}{ran:>5}"

    yield line("", "variation", "modes", "ran"), "bold"
    for row in rows:
        yield line(row.state, row.subject.name, " ".join(row.subject.modes), row.cases), _style(row)
    yield "", ""


def _left_to_the_record(matrix: Matrix) -> Lines:
    if matrix.recorded_cases:
        yield f"Left out, for a capability that the reference lacks: {count(len(matrix.recorded_cases), 'case')}.", ""
    if matrix.recorded_clauses:
        yield f"With no mutant, and judged on the recorded run alone: {', '.join(matrix.recorded_clauses)}.", ""


def _style(row: Row) -> str:
    if row.state == "skipped":
        return "yellow"
    return "" if row.good else "red"


def _others(row: Row) -> str:
    """The other clauses that a mutant tripped, the most frequent first."""
    others = sorted(row.tripped.keys() - {row.subject.first_clause}, key=lambda clause: (-row.tripped[clause], clause))
    shown = [f"{clause} {row.tripped[clause]}" for clause in others[:OTHERS_SHOWN]]
    if len(others) > OTHERS_SHOWN:
        shown.append(f"{len(others) - OTHERS_SHOWN} more")
    return ", ".join(shown)


def _problems(row: Row) -> Lines:
    subject = row.subject
    runner = "reference" if subject.kind == "control" else row.together or subject.runner
    if row.state == "incomplete":
        yield f"{runner} was not run to the end. {row.fault}", "red"
    elif row.state == "skipped":
        yield f"Skipped: {subject.obstacle}", "yellow"
    elif row.state == "survived":
        yield f"{runner} survives {subject.first_clause}: {subject.description} Add a case that shows it.", "red"
    elif row.state == "unexercised":
        yield f"{runner} varies what no case reaches. Add a case that does.", "red"
    for stray in row.strays:
        verb = "trips the undeclared" if subject.kind == "mutant" else "is accused by"
        yield f"{runner} {verb} {_where(stray)}", "red"
        if stray.expected or stray.actual:
            yield f"  expected  {stray.expected}", ""
            yield f"  actual    {stray.actual}", ""
        modes = "".join(f" --mode {mode}" for mode in in_order({*subject.modes, stray.mode} - {COMPILE}))
        yield f"  repeat    axon-conformance certify --runner {runner}{modes} -k {stray.case}", "dim"
    for stray in row.passing:
        yield f"{runner} tripped once, and not again on a fresh runtime, {_where(stray)}", "yellow"


def _where(stray: Stray) -> str:
    return f"{stray.clause} in {stray.mode} on {stray.case}: {stray.message}."


def _totals(matrix: Matrix) -> str:
    if not matrix.control.good:
        return "The reference itself does not pass these cases, so no mutant or variation was run."
    mutants, variations = matrix.of("mutant"), matrix.of("variation")
    parts = [
        f"{sum(map(len, matrix.kills.values()))} of {count(len(mutants), 'mutant')} killed",
        f"{sum(row.good for row in variations)} of {count(len(variations), 'variation')} certified",
    ]
    if matrix.whole:
        binding = len(matrix.due)
        parts.append(f"{binding - len(matrix.idle)} of {binding} must and should clauses kill one")
    return f"{', '.join(parts)}; {count(matrix.control.cases, 'case')}, {matrix.seconds:.0f} s."

from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options, programs
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.programs.reducing import Reduction


@command(workflow=True)
@options.runtime_options
@click.argument("path", type=options.FILE, metavar="FILE.axon")
@click.option("--clause", metavar="ID", help="The clause that has to keep failing. Default: the weightiest that fails.")
@programs.args
@programs.sql
@programs.flow
@options.keyword
@click.option(
    "--seconds",
    type=click.IntRange(1, 86_400),
    default=300,
    show_default=True,
    help="Stop after this long, with the smallest program so far.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="SMALL.axon",
    help="Where to write the witness.",
)
def reduce(
    ui: Ui,
    target: "Target",
    path: Path,
    clause: str | None,
    args: tuple[str, ...],
    sql: Path | None,
    flow: str,
    expression: str,
    seconds: int,
    output: Path,
) -> Ending:
    """Make a program or a case that shows a runtime's bug as small as it can be, and save it as a witness.

    Exit 0 once it is written, and 2 if nothing fails. Ctrl-C keeps the smallest program so far.
    """
    import shlex

    from conformance.clauses.scenario import EXPECT
    from conformance.files import write_text
    from conformance.jobs.publishing import witness_file
    from conformance.jobs.replaying import Witness, in_their_modes
    from conformance.model import codec
    from conformance.programs.benches import examined_bench
    from conformance.programs.reducing import ReductionJob
    from conformance.programs.results.sieve import clauses_named

    clauses = clauses_named([clause] if clause else [], "--clause")
    if clauses == {EXPECT}:
        raise InputError("A miss cannot be reduced: an empty flow would miss too.", "Name a clause about the runtime.")
    selection = programs.take_one(path, target, programs.asked_for(args, sql, flow))
    read = {part.path for origin in selection.origins.values() for part in origin.program.parts}
    if output.exists() and any(map(output.samefile, read)):
        raise InputError(f"{output}: is the program to reduce, or one of its modules.", "Give another -o.")
    cases = selection.matching(expression)
    witnesses = [Witness(str(path), case, case.signature) for case in cases if case.signature]
    target = in_their_modes(selection.target_for(target), witnesses)
    database = any(case.uses_database for case in cases)
    with examined_bench(target, selection.identity, database=database, note=ui.note) as bench:
        job = ReductionJob(bench, ui, seconds)
        reduction = job.reduce(cases, clauses)
        runner = bench.manifest.name
    write_text(output, witness_file(reduction.smallest.case, reduction.signature, runner))

    again = shlex.join(["axon-conformance", "replay", *options.runtime_flags(target), str(output)])
    _tell(ui, reduction, job.runs, output, again)
    data = {
        "status": "cut-short" if reduction.cut_short else "reduced",
        "witness": str(output),
        "signature": codec.encode(reduction.signature),
        "statements": {
            "before": reduction.start.case.facts.statements,
            "after": reduction.smallest.case.facts.statements,
        },
        "runs": job.runs,
        "other_clauses": list(reduction.other_clauses),
    }
    return Ending(data)


def _tell(ui: Ui, reduction: "Reduction", runs: int, output: Path, again: str) -> None:
    from conformance.report.fixlist.sides import comparison
    from conformance.report.text import count
    from conformance.triage.symptoms import what_happened

    smallest, signature = reduction.smallest, reduction.signature
    failures = smallest.result.failures_of(signature)
    fault = what_happened(smallest.result, signature)
    ui.show([(f"{signature.clause}  {', '.join(signature.modes)}: {fault}", "bold")])
    ui.show((f"    | {line}", "cyan") for line in smallest.case.source.split("\n") if line.strip())
    ui.show((f"  {side:<8}  {text}", "") for side, text in comparison(failures))
    ui.show([(f"  it takes  {', '.join(signature.trigger or ()) or 'any program'}", "")])
    ui.show([(f"  again     {again}", "dim")])
    before = count(reduction.start.case.facts.statements, "statement")
    ui.say(f"From {before} to {smallest.case.facts.statements}, in {count(runs, 'run')}. Written to {output}")
    if reduction.cut_short:
        ui.say("It was stopped early. Reduce that file to go on.", "yellow")
    if reduction.other_clauses:
        ui.say(f"These fail too, and --clause chooses one: {', '.join(reduction.other_clauses)}.")

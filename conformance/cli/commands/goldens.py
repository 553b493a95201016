from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui


@command()
@options.keyword
@options.cases
@options.workers
@click.option("--update", is_flag=True, help="Write the goldens that differ.")
def goldens(ui: Ui, expression: str, folders: tuple[Path, ...], workers: int | None, update: bool) -> Ending:
    """Lint cases and compare their goldens with what the reference runtime does.

    Goldens come from the reference alone. An update writes nothing unless every selected case has run
    and holds with no slip, and it never removes a file.
    """
    from conformance.corpus.lint import lint
    from conformance.corpus.reader import case_files, read_case, select
    from conformance.files import change_files
    from conformance.goldens import files
    from conformance.goldens.store import golden_path, read_golden
    from conformance.jobs.goldens import fresh_goldens
    from conformance.model.errors import InputError
    from conformance.model.values import same
    from conformance.model.verdict import Result
    from conformance.programs.cases.case_file import slips_of_file
    from conformance.report.text import count

    paths = select(case_files(folders), expression)
    cases = [read_case(path, name, goldens=False) for name, path in paths.items()]
    # A case that holds its own golden, as a finding does, has no file beside it.
    cases = [case for case in cases if case.golden is None]

    def slips(result: Result) -> list[str]:
        return slips_of_file(paths[result.id], result.trial) if update else []

    faults, differing = lint(cases), []
    texts: dict[Path, str] = {}
    for name, golden in fresh_goldens(cases, ui, workers, slips).items():
        path = golden_path(paths[name])
        try:
            stored = read_golden(paths[name])
        except InputError:
            stored = {}
        if golden is None and stored is not None:
            faults.append(f"{path}: its case pins nothing. Remove the file.")
        elif not same(stored, golden):
            differing.append(name)
            texts[path] = files.serialize(golden)
            ui.say(f"{'wrote' if update else 'differs:'} {path}")
            ui.show((line, "") for line in (files.diff(stored, golden) if stored else ()))
    if update:
        change_files(texts)
    ui.show((fault, "red") for fault in faults)
    ui.say(f"{count(len(cases), 'case')}, {count(len(differing), 'golden')} {'written' if update else 'out of date'}.")
    data = {"cases": len(cases), "written" if update else "differing": differing, "lint": faults}
    return Ending(data, int(bool(faults or (differing and not update))))

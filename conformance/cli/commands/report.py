from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.report.folder import OutFolder
    from conformance.report.formats.run_report import RunReport

FILES = {"html": "report.html", "junit": "junit.xml", "markdown": "report.md", "badge": "badge.svg"}


@command()
@click.argument("runs", type=options.PATH, nargs=-1, required=True, metavar="RUN_DIR...")
@click.option(
    "--format", "formats", type=click.Choice(list(FILES)), multiple=True, help="May be repeated. Default: all."
)
@click.option(
    "--baseline", type=options.FILE, help="A file of known failures. Default: the one that the run was given."
)
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="Where to write. Default: the first run's folder."
)
def report(ui: Ui, runs: tuple[Path, ...], formats: tuple[str, ...], baseline: Path | None, out: Path | None) -> Ending:
    """Turn run logs into an HTML page, JUnit XML, Markdown and a badge.

    Several runs are shown side by side, in the order given. The exit code is 0 once the files are written,
    whatever they say of the runs.
    """
    from conformance.report.baseline import baseline_used, read_baseline
    from conformance.report.folder import OutFolder
    from conformance.report.formats.badge import render_badge
    from conformance.report.formats.junit import render_junit
    from conformance.report.formats.markdown import render_markdown
    from conformance.report.formats.page import render_page
    from conformance.report.formats.run_report import reports_of
    from conformance.report.log import log_path, read_run
    from conformance.report.summary import Summary

    writers = {"html": render_page, "junit": render_junit, "markdown": render_markdown, "badge": render_badge}
    chosen = {kind: name for kind, name in FILES.items() if kind in formats or not formats}
    known = read_baseline(baseline) if baseline else None
    homes = [log_path(run).parent for run in runs]
    summaries = [Summary(read_run(run), known or baseline_used(home)) for run, home in zip(runs, homes, strict=True)]
    reports = reports_of(summaries)
    with OutFolder(out or homes[0]) as folder:
        folder.require_free(*chosen.values())
        if "html" in chosen or "markdown" in chosen:
            for place, home in enumerate(homes):
                reports[place] = _with_witnesses(reports[place], home, folder, f"witnesses/{place + 1}")
        files = {kind: str(folder.write(name, writers[kind](reports))) for kind, name in chosen.items()}

    for run in reports:
        ui.show([(f"{run.name}: {run.summary.status}", "green" if run.mark.tone == "good" else "red")])
        if run.news:
            ui.say(run.news)
    ui.show((f"{kind:<10}{path}", "") for kind, path in files.items())
    return Ending({"files": files, "runs": [{"runtime": run.name, "status": run.summary.status} for run in reports]})


def _with_witnesses(run: "RunReport", home: Path, out: "OutFolder", copies: str) -> "RunReport":
    """A report's commands have to run, so a witness that the run's folder lacks, or has in an old form, is written."""
    from conformance.files import read_text

    paths = {}
    for entry in run.summary.fix_list:
        text = run.witness_text(entry)
        with suppress(InputError):
            if read_text(home / entry.witness) == text:
                paths[entry.rank] = home / entry.witness
                continue
        paths[entry.rank] = out.write(f"{copies}/{entry.rank}-{entry.clause.id}.axon", text)
    return replace(run, witnesses=paths)

from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui

FILES = {"html": "report.html", "junit": "junit.xml", "markdown": "report.md", "badge": "badge.svg"}


@command()
@click.argument("runs", type=options.PATH, nargs=-1, required=True, metavar="RUN_DIR...")
@click.option(
    "--format", "formats", type=click.Choice(list(FILES)), multiple=True, help="May be repeated. Default: all."
)
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="Where to write. Default: the first run's folder."
)
def report(ui: Ui, runs: tuple[Path, ...], formats: tuple[str, ...], out: Path | None) -> Ending:
    """Turn run logs into an HTML page, JUnit XML, Markdown and a badge.

    Several runs are shown side by side, in the order given. The exit code is 0 once the files are written,
    whatever they say of the runs.
    """
    from conformance.report.badge import render_badge
    from conformance.report.folder import OutFolder
    from conformance.report.junit import render_junit
    from conformance.report.log import log_path, read_run
    from conformance.report.markdown import render_markdown
    from conformance.report.page import render_page
    from conformance.report.standing import standings
    from conformance.report.summary import Summary

    writers = {"html": render_page, "junit": render_junit, "markdown": render_markdown, "badge": render_badge}
    chosen = {kind: name for kind, name in FILES.items() if kind in formats or not formats}
    shown = standings([Summary(read_run(run)) for run in runs])
    with OutFolder(out or log_path(runs[0]).parent) as folder:
        folder.require_free(*chosen.values())
        files = {kind: str(folder.write(name, writers[kind](shown))) for kind, name in chosen.items()}
    ui.show((f"{run.name}: {run.summary.status}", "green" if run.mark.tone == "good" else "red") for run in shown)
    ui.show((f"{kind:<10}{path}", "") for kind, path in files.items())
    return Ending({"files": files, "runs": [{"runtime": run.name, "status": run.summary.status} for run in shown]})

from pathlib import Path

import click

from conformance.cli import options
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui


@command()
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="SHARD_DIR...")
@options.baseline
@options.out
def merge(ui: Ui, paths: tuple[Path, ...], baseline: Path | None, out: Path | None) -> Ending:
    """Join the runs of `certify --shard` into one, with the certificate and exit code of a single run.

    Shards that are missing, given twice, incomplete, edited or of different runs are refused.
    """
    from conformance.cli.running import open_out, present
    from conformance.jobs.publishing import publish
    from conformance.model.errors import InputError
    from conformance.report.baseline import read_baseline
    from conformance.report.log import log_path
    from conformance.report.merging import read_shards, write_merged
    from conformance.report.summary import Summary

    known = read_baseline(baseline) if baseline else None
    shards = read_shards(paths)
    with open_out(out, "merge") as folder:
        if any(folder.path.samefile(log_path(path).parent) for path in paths):
            raise InputError(f"{folder.path}: is one of the shards, and would be lost.", "Give another --out.")
        run = write_merged(shards, folder)
        summary = Summary(run, known)
        publish(summary, folder)
        return present(ui, summary, folder.path)

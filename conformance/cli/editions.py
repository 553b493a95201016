"""The `--edition` option, and the edition that a command runs without it."""

from pathlib import Path

import click

from conformance.model.editions import FIRST_EDITION, NEWEST_EDITION

option = click.option(
    "--edition",
    type=click.IntRange(FIRST_EDITION, NEWEST_EDITION),
    metavar="N",
    help="The edition of cases and clauses. Default: that of your baseline, snapshots or run; else the newest "
    "that the adapter can drive.",
)


def of_run_to_resume(out: Path | None, job: str) -> dict[str, int]:
    """The run's folder with its edition, if one has begun there."""
    from conformance.report.resuming import edition_to_resume

    folder = out or Path("out", job)
    edition = edition_to_resume(folder)
    return {} if edition is None else {str(folder): edition}

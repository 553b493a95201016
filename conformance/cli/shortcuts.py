"""The options that shorten a run while one works on a fix."""

import click

last_failed = click.option(
    "--last-failed", is_flag=True, help="Run only the cases that did not pass in the last run in --out."
)
fail_fast = click.option("-x", "--fail-fast", is_flag=True, help="Stop at the first case that fails the run.")

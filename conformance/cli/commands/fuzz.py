import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from conformance.cli import editions, options, programs
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.fuzz.generation.campaigns import CAMPAIGNS
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.fuzz.campaign.job import Scope
    from conformance.programs.options import CheckOptions
    from conformance.programs.selection import Selection

DEFAULT_SECONDS = 600


class Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        found = re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]+)?)([smh]?)", str(value))
        if not found or not float(found[1]):
            self.fail("write a time above zero, such as 90s, 10m or 8h.", param, ctx)
        return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)


@command(workflow=True)
@options.runtime_options
@click.option("--time", "seconds", type=Duration(), help="How long to run. Default: 10m, unless --examples is given.")
@click.option("--examples", type=click.IntRange(1), metavar="N", help="Stop after this many programs.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Draw the same programs again. Default: a new one.")
@click.option(
    "--campaign",
    "campaigns",
    multiple=True,
    type=click.Choice(list(CAMPAIGNS)),
    help="A campaign to run; repeat it for more. Default: all.",
)
@click.option(
    "--without",
    multiple=True,
    metavar="FEATURE",
    help="A feature or a capability to leave out, or `database` for all that needs one; repeat it for more.",
)
@click.option(
    "--seeds",
    multiple=True,
    type=options.PATH,
    metavar="PATH",
    help="Run your own programs, taken as `check` takes them, in drawn worlds and spliced; repeat it for more.",
)
@programs.args
@programs.sql
@programs.flow
@click.option("-n", "--workers", type=click.IntRange(1, 256), default=1, help="How many local workers to use.")
@options.remotes
@editions.option
@click.option("--baseline", type=options.FILE, help="A file of known failures, which are not reported again.")
@options.out
@click.option("--dry-run", is_flag=True, help="Check the set-up and the baseline, but run no program.")
def fuzz(
    ui: Ui,
    target: "Target",
    seconds: float | None,
    examples: int | None,
    seed: int | None,
    campaigns: tuple[str, ...],
    without: tuple[str, ...],
    seeds: tuple[Path, ...],
    args: tuple[str, ...],
    sql: Path | None,
    flow: str,
    workers: int,
    remotes: tuple[str, ...],
    edition: int | None,
    baseline: Path | None,
    out: Path | None,
    dry_run: bool,
) -> Ending:
    """Generate programs, find new violations, and reduce each to a few lines.

    The bugs in the ledger of --out are replayed first. Exit 1 if one is new, or is back after a fix.
    """
    import secrets

    if not seeds and (args or sql or flow):
        raise InputError("--arg, --sql and --flow are for your own programs.", "Name them with --seeds.")
    seed = secrets.randbelow(2**32) if seed is None else seed
    ui.note(f"seed {seed}")
    from conformance.cli.running import open_out, rehearse
    from conformance.cli.server_environment import announce_environment
    from conformance.fuzz.campaign.job import Scope, run_campaign
    from conformance.fuzz.campaign.lines import campaign_lines, change_lines
    from conformance.jobs.editions import choose_edition
    from conformance.jobs.loop import Plan
    from conformance.jobs.publishing import publish
    from conformance.report.baseline import read_baseline
    from conformance.report.summary import Summary
    from conformance.report.terminal import report_lines

    if not (seconds or examples):
        seconds = DEFAULT_SECONDS
    own = _take_seeds(ui, seeds, target, programs.asked_for(args, sql, flow)) if seeds else None
    scope = Scope(seconds, examples, campaigns, without, own.seeds() if own else ())
    if own:
        target = own.target_for(target)
    known = read_baseline(baseline) if baseline else None
    edition = choose_edition(edition, {str(baseline): known.edition} if known else {}, target.runner, ui.note)
    flags = options.runtime_flags(target)
    again = ["fuzz", *flags, *options.mode_flags(target), "--edition", str(edition), "--seed", str(seed)]
    again += programs.repeated({"--seeds": seeds, "--arg": args, "--sql": [sql], "--flow": [flow]})
    plan = Plan(
        "fuzz",
        target,
        edition=edition,
        seed=seed,
        workers=workers,
        remotes=remotes,
        command=(*again, *_scope_flags(scope), "-n", str(workers)),
        runtime_flags=flags,
        way_on="What the campaign had found is kept.",
        dry_run=dry_run,
        identity=own.identity if own else None,
    )
    announce_environment(ui, target)
    if dry_run:
        return rehearse(ui, lambda folder: run_campaign(plan, scope, baseline, folder, ui))
    with open_out(out, "fuzz") as folder:
        summary = Summary(run_campaign(plan, scope, baseline, folder, ui), known)
        publish(summary, folder)
        ui.show(change_lines(summary))
        ui.show(report_lines(summary, folder.path))
        for gap in summary.gaps:
            ui.error(gap)
        ui.show(campaign_lines(summary, folder.path, [case.id for case in scope.seeds]))
        return Ending(summary.data(), summary.exit_code)


def _take_seeds(ui: Ui, paths: tuple[Path, ...], target: "Target", asked: "CheckOptions") -> "Selection":
    """Raises `InputError`. A refused file stops the campaign now, since nobody reads the start of a night's log."""
    from conformance.programs.intake import take_programs

    selection = take_programs(paths, target, asked)
    programs.tell_refusals(ui, selection.refused)
    if selection.refused:
        hint = "Mend each, or give --seeds the others."
        raise InputError("--seeds: not every file could be taken.", hint, blocker=selection.refused[0].blocker)
    if not selection.seeds():
        raise InputError("--seeds: no file here runs a flow.", "Check the path.", blocker="no_cases")
    return selection


def _scope_flags(scope: "Scope") -> list[str]:
    flags = []
    if scope.seconds:
        flags += ["--time", f"{scope.seconds:g}s"]
    if scope.examples:
        flags += ["--examples", str(scope.examples)]
    for name in scope.campaigns:
        flags += ["--campaign", name]
    for name in scope.without:
        flags += ["--without", name]
    return flags

from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import editions, options, shortcuts
from conformance.cli.declaration import Ending, command
from conformance.cli.ui import Ui
from conformance.model.errors import InputError

if TYPE_CHECKING:
    from conformance.adapters import Target


@command(workflow=True)
@options.runtime_options
@options.keyword
@options.cases
@options.workers
@options.remotes
@click.option("--shard", type=options.Shard(), help="Run only the I-th of N parts; `merge` joins them.")
@editions.option
@options.baseline
@options.out
@click.option("--resume", is_flag=True, help="Finish the run in --out, keeping the results that it has.")
@shortcuts.last_failed
@shortcuts.fail_fast
@options.dry_run
def certify(
    ui: Ui,
    target: "Target",
    expression: str,
    folders: tuple[Path, ...],
    workers: int | None,
    remotes: tuple[str, ...],
    shard: tuple[int, int] | None,
    edition: int | None,
    baseline: Path | None,
    out: Path | None,
    resume: bool,
    last_failed: bool,
    fail_fast: bool,
    dry_run: bool,
) -> Ending:
    """Run the corpus on a runtime and say whether it keeps the laws."""
    from contextlib import closing

    from conformance.adapters.manifest import load_manifest
    from conformance.bench.stores import Stores

    if last_failed and (resume or shard):
        raise InputError("--last-failed goes with neither --resume nor --shard.", "Leave one out.")
    flags = options.runtime_flags(target)
    selection = [
        *(word for folder in folders for word in ("--cases", str(folder))),
        *(("-k", expression) if expression else ()),
    ]
    with closing(Stores(load_manifest(target.runner), target)) as stores:
        if not selection:
            # The whole corpus has tables, so their server can start while we import and read.
            stores.prepare()

        from conformance.cli.running import run_and_report
        from conformance.corpus.reader import read_cases, require_goldens
        from conformance.jobs import inner_loop
        from conformance.jobs.editions import cases_of, choose_edition
        from conformance.jobs.loop import RESUME, Plan
        from conformance.report.baseline import read_baseline

        known = read_baseline(baseline) if baseline else None
        stored = editions.of_run_to_resume(out, "certify") if resume else {}
        if known and not stored:
            stored = {str(baseline): known.edition}
        edition = choose_edition(edition, stored, target.runner, ui.note)
        cases = cases_of(edition, read_cases(folders, expression, edition))
        require_goldens(cases)
        is_whole = not selection
        if last_failed:
            failed = inner_loop.last_failed(cases, out or Path("out", "certify"), known, ui.note)
            cases, is_whole = failed, is_whole and len(failed) == len(cases)
        plan = Plan(
            "certify",
            target,
            cases,
            edition=edition,
            whole=is_whole,
            shard=shard,
            workers=workers,
            remotes=remotes,
            command=("certify", *flags, *options.mode_flags(target), "--edition", str(edition), *selection),
            runtime_flags=flags,
            resume=resume,
            way_on=RESUME,
            ends_at=inner_loop.first_failure(known) if fail_fast else None,
            dry_run=dry_run,
            stores=stores,
        )
        return run_and_report(ui, plan, out, known)

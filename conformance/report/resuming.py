"""`--resume`: going on with the log of a run that was cut short, but only if it is the same run, unedited."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Final

from conformance.model.errors import InputError
from conformance.model.run import Header, Run
from conformance.report.folder import OutFolder
from conformance.report.log import NAME, RunLog, log_lines, parse_run, read_header
from conformance.report.seals import as_written, first_edit

_SAME_RUN: Final = ("job", "runner", "runtime", "modes", "capabilities", "edition", "corpus", "planned", "database")
_SAME_REQUEST: Final = ("job", "runner", "modes", "shard")


def edition_to_resume(folder: Path) -> int | None:
    """The edition of the run in a folder, if one has begun there."""
    try:
        return read_header(folder / NAME).edition
    except InputError:
        return None


def resumed_log(out: OutFolder, header: Header, note: Callable[[str], None]) -> RunLog:
    path = out.path / NAME
    if not path.exists():
        return RunLog.create(out, header)
    lines = as_written(line for line in log_lines(path) if line.endswith(b"\n"))
    if not lines:
        return RunLog.create(out, header)
    run = parse_run(lines, str(path))
    if not run.results:
        return RunLog.create(out, header)
    if number := first_edit(lines, each_line=True):
        raise InputError(
            f"{path}:{number}: the log was edited, so its results cannot be kept.",
            "Start anew without --resume.",
            blocker="log_edited",
        )
    if run.header.suite != header.suite:
        _require_same(run, header, _SAME_REQUEST, path)
        # One certificate cannot rest on the verdicts of two versions.
        note(f"{path}: was begun by suite {run.header.suite}, so every case runs anew.")
        return RunLog.create(out, header)
    _require_same(run, header, _SAME_RUN, path)
    return RunLog.reopen(out, run, b"".join(lines))


def _apart_from_limits(header: Header) -> Header:
    """A run may have stopped because a limit was too low, and our advice is then to raise it."""
    manifest = {name: value for name, value in header.runtime.manifest.items() if name != "limits"}
    return replace(header, runtime=replace(header.runtime, manifest=manifest))


def _require_same(run: Run, header: Header, names: tuple[str, ...], path: Path) -> None:
    for name in names:
        if getattr(_apart_from_limits(run.header), name) != getattr(_apart_from_limits(header), name):
            raise InputError(
                f"{path}: is of a run that differs in its {name}.",
                "Repeat that run's options, or start anew without --resume.",
                blocker="resume_mismatch",
            )

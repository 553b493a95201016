"""Joining the shards of a run into the run that they would have been."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from conformance.corpus.reader import digest
from conformance.model.errors import InputError, SetupError
from conformance.model.run import Footer, Header, Run, Stage
from conformance.report.folder import OutFolder
from conformance.report.log import RunLog, log_lines, log_path, parse_run
from conformance.report.summary import Summary
from conformance.report.text import count
from conformance.report.verification import check_seal


@dataclass(frozen=True)
class Shard:
    path: Path
    run: Run
    number: int
    total: int
    seconds: float


def _read_shard(path: Path) -> Shard:
    lines = list(log_lines(path))
    run = parse_run(lines, str(log_path(path)))
    if run.header.shard is None:
        raise InputError(f"{path}: is not a shard.", "Give runs that were made with --shard.", blocker="not_a_shard")
    # A shard may have had nothing to look at. The merged run may not.
    summary = Summary(run)
    if not run.footer or run.missing or summary.unjudged("error") or any(stage.failed for stage in summary.stages):
        why = summary.gaps[0] if summary.gaps else "It ended at its first failure."
        raise SetupError(f"{path}: the shard is incomplete.", why, blocker="shard_incomplete")
    # The merged log gets a new digest, which must not vouch for an edit.
    if (seal := check_seal(lines, run)).state != "ok":
        raise InputError(f"{log_path(path)}: {seal.detail}.", "Run that shard again.", blocker="shard_edited")
    return Shard(path, run, *run.header.shard, run.footer.seconds)


def _shared(shard: Shard) -> dict[str, object]:
    """What shards of one run have in common. Paths and ports may differ from machine to machine."""
    header = shard.run.header
    return {
        "number of shards": shard.total,
        "runtime": f"{header.runtime.name} {header.runtime.version}",
        "binary": header.runtime.digest,
        "runner's manifest": header.runtime.manifest,
        "edition": header.edition,
        "selection": (header.corpus, header.whole),
        **{name: getattr(header, name) for name in ("job", "suite", "runner", "modes", "capabilities", "database")},
    }


def read_shards(paths: Sequence[Path]) -> list[Shard]:
    """All the shards of one run, each once, in order."""
    shards: dict[int, Shard] = {}
    for shard in map(_read_shard, paths):
        first = next(iter(shards.values()), shard)
        for name, value in _shared(shard).items():
            if value != _shared(first)[name]:
                raise InputError(
                    f"{shard.path}: differs from {first.path} in its {name}.",
                    "Run every shard with the same binary, suite and options.",
                    blocker="shards_differ",
                )
        if shard.number in shards:
            raise InputError(
                f"{shard.path}: is shard {shard.number}/{shard.total}, and so is {shards[shard.number].path}.",
                "Give each shard once.",
                blocker="shard_duplicate",
            )
        shards[shard.number] = shard
    if missing := [f"{number}/{first.total}" for number in range(1, first.total + 1) if number not in shards]:
        raise InputError(
            f"{count(len(missing), 'shard')} missing: {', '.join(missing[:10])}.",
            "Give the folder of every shard.",
            blocker="shard_missing",
        )
    cases = [result.trial.case for shard in shards.values() for result in shard.run.results.values()]
    if digest(cases) != first.run.header.corpus:
        raise InputError(
            "The shards' cases do not add up to their corpus.", "Run every shard again.", blocker="shards_differ"
        )
    return [shards[number] for number in sorted(shards)]


def _header(shards: Sequence[Shard]) -> Header:
    headers = [shard.run.header for shard in shards]
    # The cases were dealt out in turn.
    planned = tuple(case for turn in zip_longest(*(header.planned for header in headers)) for case in turn if case)
    return replace(headers[0], planned=planned, shard=None, started=min(header.started for header in headers))


def write_merged(shards: Sequence[Shard], out: OutFolder) -> Run:
    results = {case: result for shard in shards for case, result in shard.run.results.items()}
    with RunLog.create(out, _header(shards)) as log:
        for case in log.run.header.planned:
            log.add(results[case])
        for shard in shards:
            for result in shard.run.rechecks.values():
                log.add_recheck(result)
        stages = (
            Stage("shards", "completed", detail=count(len(shards), "shard")),
            Stage("cases", "completed", detail=count(len(results), "case")),
        )
        return log.finish(Footer(sum(shard.seconds for shard in shards), stages))

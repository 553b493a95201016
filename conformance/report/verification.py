"""Checking that a run's folder agrees with itself. That catches edits and accidents, and proves no authorship."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from conformance import __version__
from conformance.corpus.corrections import corrected_since
from conformance.corpus.facts import facts_of
from conformance.corpus.reader import digest, read_cases
from conformance.files import read_text
from conformance.model.editions import FIRST_RELEASE
from conformance.model.errors import InputError
from conformance.model.run import Run
from conformance.model.values import Json
from conformance.model.verdict import Result
from conformance.report import certificate
from conformance.report.log import log_lines, log_path, parse_run
from conformance.report.logged_results import judge_logged
from conformance.report.seals import as_written, first_edit
from conformance.report.summary import Summary
from conformance.report.text import count
from conformance.triage.departures import departures


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "failed", "skipped", "undecided"]
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    run_status: str = "incomplete"
    shipped_corpus: bool = False

    @property
    def status(self) -> str:
        states = {check.state for check in self.checks}
        if "failed" in states:
            return "inconsistent"
        return "incomplete" if "undecided" in states else "consistent"

    @property
    def exit_code(self) -> int:
        return {"consistent": 0, "inconsistent": 1, "incomplete": 3}[self.status]


def verify_run(path: Path) -> Verification:
    """Raises `InputError` where there is no log that this version can start to read."""
    lines, place = list(log_lines(path)), str(log_path(path))
    opening = parse_run([line for line in lines if line.strip()][:1], place)
    try:
        run = parse_run(lines, place)
    except InputError as error:
        return Verification((_of_this_suite(opening, Check("log", "failed", error.message.rstrip("."))),))
    shipped = run.header.corpus == digest(read_cases(edition=run.header.edition))
    summary, folder = Summary(run), log_path(path).parent
    checks = (
        check_seal(lines, run),
        _cases(summary),
        _corpus(run, shipped=shipped),
        _of_this_suite(run, _verdicts(run)),
        _of_this_suite(run, _summary(summary, folder / "summary.json")),
        _of_this_suite(run, _certificate(summary, folder)),
    )
    return Verification(checks, summary.status, shipped)


def check_seal(lines: Iterable[bytes], run: Run) -> Check:
    """Whether the footer has the digest of all that is before it, which includes a resumed run's earlier footers."""
    if run.footer is None:
        return Check("log", "failed", "it does not end in a footer: it was cut short, or the run was killed")
    written = as_written(lines)
    if first_edit(written, each_line=False):
        return Check("log", "failed", "its lines do not have the digest in its footer: it was edited")
    return Check("log", "ok", f"{count(len(written) - 1, 'line')} with the digest in the footer")


def _of_this_suite(run: Run, check: Check) -> Check:
    """Another version may judge differently in good faith."""
    if check.state != "failed" or run.header.suite == __version__:
        return check
    hint = f"this is suite {__version__}, so verify with {run.header.suite}, which made the run"
    return Check(check.name, "undecided", f"{check.detail}; {hint}")


def _cases(summary: Summary) -> Check:
    run = summary.run
    if not run.sampled and (extra := sorted(run.results.keys() - set(run.header.planned))):
        return Check("cases", "failed", f"{count(len(extra), 'case')} not planned, such as {extra[0]}")
    if not any(stage.failed for stage in summary.stages) and not run.failed_fast:
        lost = [case for case, result in run.results.items() if any(g.blocker for g in result.trial.gaps.values())]
        if absent := [*run.missing, *lost]:
            return Check("cases", "failed", f"no result for {count(len(absent), 'planned case')}, such as {absent[0]}")
    if not summary.complete:
        return Check("cases", "undecided", f"the run is incomplete. {summary.gaps[0]}")
    return Check("cases", "ok", f"{count(len(run.results), 'case')}, and none that was planned is missing")


def _corpus(run: Run, *, shipped: bool) -> Check:
    header = run.header
    if header.shard or run.missing or run.sampled:
        return Check("corpus", "skipped", "the log holds only a part of the cases")
    if digest(result.trial.case for result in run.results.values()) != header.corpus:
        return Check("corpus", "failed", "the logged cases do not have the digest in the header")
    which = "the corpus" if shipped else "NOT the corpus"
    return Check("corpus", "ok", f"{header.corpus[:12]}, {which} that ships with suite {__version__}")


def _judged_again(run: Run, result: Result) -> Result:
    case = result.trial.case
    # The facts steer the clauses and the corpus digest leaves them out, so the logged ones are not trusted.
    if not case.plain and (facts := facts_of(case.source, case.flow, edition=case.edition)).parsed:
        case = replace(case, facts=facts)
    again = judge_logged(replace(result.trial, case=case), run.header.modes)
    is_witness = run.sampled or result is run.rechecks.get(result.id)
    return again.about(result.signatures) if is_witness and result.signatures else again


def _misjudged(run: Run, result: Result) -> Iterator[str]:
    logged = {(verdict.clause, verdict.mode): verdict for verdict in result.verdicts}
    again = {(verdict.clause, verdict.mode): verdict for verdict in _judged_again(run, result).verdicts}
    corrected = corrected_since(run.header.suite).clauses
    for clause, mode in sorted(logged.keys() | again.keys()):
        was, now = logged.get((clause, mode)), again.get((clause, mode))
        if was == now or clause in corrected:
            continue
        logged_as = was.status if was else "nothing"
        given: str = now.status if now else "nothing"
        if given == logged_as:
            given = "other particulars"
        yield f"{result.id}: {clause} in {mode} is logged as {logged_as}, and its observations give {given}"


def _verdicts(run: Run) -> Check:
    results = [*run.results.values(), *run.rechecks.values()]
    try:
        faults = [fault for result in results for fault in _misjudged(run, result)]
    except InputError as error:
        faults = [error.message.rstrip(".")]
    if faults:
        return Check("verdicts", "failed", faults[0] + (f" (and {len(faults) - 1} more)" if faults[1:] else ""))
    corrected = corrected_since(run.header.suite).clauses
    verdicts = [verdict for result in results for verdict in result.verdicts]
    compared = sum(verdict.clause not in corrected for verdict in verdicts)
    detail = f"{count(compared, 'verdict')} judged again, alike"
    if compared < len(verdicts):
        detail += f"; {len(verdicts) - compared} are of clauses corrected since, which {run.header.suite} can verify"
    return Check("verdicts", "ok", detail)


def _stored(path: Path) -> dict[str, Json]:
    try:
        data = json.loads(read_text(path, 64 * 1024**2))
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _departs(name: str, stored: Json, derived: Json) -> str:
    first = next(departures(stored, derived), None)
    return f"{name} departs from the log at {'.'.join(map(str, first.path))}" if first else ""


def _summary(summary: Summary, path: Path) -> Check:
    if not path.exists():
        return Check("summary", "skipped", f"there is no {path.name}")
    stored, derived = _stored(path), summary.data()
    # Jobs add fields of their own, so only those that every summary has are compared.
    fields = ("status", "cases", "seconds", "runtime", "modes", "clauses")
    stored = {name: stored.get(name) for name in fields}
    derived = {name: derived[name] for name in fields}
    if fault := _departs(path.name, stored, derived):
        return Check("summary", "failed", fault)
    return Check("summary", "ok", f"{path.name} follows from the log")


def _certificate(summary: Summary, folder: Path) -> Check:
    json_file, markdown_file = folder / certificate.JSON_NAME, folder / certificate.MARKDOWN_NAME
    present = [file.name for file in (json_file, markdown_file) if file.exists()]
    due = certificate.certificate_files(summary)
    if not due:
        if present:
            return Check("certificate", "failed", f"{present[0]} is here, but this run does not earn one")
        return Check("certificate", "skipped", "a filtered, partial or empty run has none")
    if absent := [name for name in due if name not in present]:
        return Check("certificate", "failed", f"{absent[0]} is missing")
    stored = _stored(json_file)
    if isinstance(found := stored.get("format"), int) and found > certificate.FORMAT:
        raise InputError(f"{json_file}: has format {found}, and this version reads {certificate.FORMAT}.", "Upgrade.")
    derived = json.loads(due[json_file.name])
    if summary.run.header.suite == FIRST_RELEASE:
        derived = {name: value for name, value in derived.items() if name not in certificate.SINCE_FIRST_RELEASE}
    if fault := _departs(json_file.name, stored, derived):
        return Check("certificate", "failed", fault)
    if read_text(markdown_file).strip() != certificate.as_markdown(derived).strip():
        return Check("certificate", "failed", f"{markdown_file.name} is not what the log gives")
    return Check("certificate", "ok", "both files follow from the log")

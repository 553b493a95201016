"""What was known before a campaign: the findings of earlier nights, and the cases that a baseline names."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance.corpus.reader import case_files, read_case
from conformance.corpus.writer import render_case
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.run import Header
from conformance.model.signature import Signature
from conformance.report.baseline import BLOCKED, Baseline
from conformance.report.folder import FINDINGS, FIXED, OutFolder
from conformance.report.log import read_header
from conformance.report.upgrades import signature_told


@dataclass(frozen=True)
class KnownCase:
    case: Case
    clauses: tuple[str, ...]
    """Those that it is known to fail."""
    modes: tuple[str, ...]
    """Those in which it is known to fail."""


@dataclass
class Earlier:
    cases: list[KnownCase] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Cases that the baseline names and that are nowhere to be found."""
    bugs: list[Signature] = field(default_factory=list)
    """The baseline's signatures of those, by which a campaign can still steer."""


def gather(out: OutFolder, baseline: Baseline | None, beside: Path | None) -> Earlier:
    """A baseline's case is looked for in the corpus, in the out folder, and in `findings` in the folder `beside`."""
    earlier = Earlier([_as_known(case) for case in _open_findings(out)])
    if baseline is None or beside is None:
        return earlier

    clauses: dict[str, set[str]] = defaultdict(set)
    modes: dict[str, set[str]] = defaultdict(set)
    for place, observed in baseline.entries().items():
        if not observed.startswith(BLOCKED):
            clauses[place.case].add(place.clause)
            modes[place.case].add(place.mode)
    paths = case_files()
    for folder in (out.path / FIXED, beside / FINDINGS):
        paths |= {path.stem: path for path in folder.glob("*.axon")}

    names = sorted(clauses.keys() - {known.case.id for known in earlier.cases})
    earlier.absent = [name for name in names if name not in paths]
    listed = [read_case(paths[name], name) for name in names if name in paths]
    for case in sorted(listed, key=lambda case: len(case.facts.features)):
        case = replace(case, signature=case.signature or signature_told(case, ()), found_on=baseline.runner)
        earlier.cases.append(KnownCase(case, tuple(sorted(clauses[case.id])), tuple(sorted(modes[case.id]))))
    for bug in baseline.known:
        if bug.signature and bug.reduced and not bug.cases.keys().isdisjoint(earlier.absent):
            earlier.bugs.append(bug.signature)
    return earlier


def _as_known(finding: Case) -> KnownCase:
    signature = finding.signature
    return KnownCase(finding, (signature.clause,), signature.modes) if signature else KnownCase(finding, (), ())


def _open_findings(out: OutFolder) -> list[Case]:
    last_night = None
    with suppress(InputError):
        last_night = read_header(out.path)
    findings = []
    for name in sorted(out.campaign_findings()):
        if name.startswith(FINDINGS):
            finding = read_case(out.path / name)
            findings.append(finding if finding.signature else _signed(finding, last_night, out, name))
    return findings


def _signed(finding: Case, last_night: Header | None, out: OutFolder, name: str) -> Case:
    """Version 0.1.0 did not say in a finding where it was seen. It was still open after the last campaign,
    so that one's runner and modes are written into it, before its log is replaced."""
    modes = last_night.modes if last_night else ()
    signed = replace(finding, signature=signature_told(finding, modes))
    if last_night and last_night.runtime.version:
        signed = replace(signed, found_on=last_night.runner)
        out.write(name, render_case(signed))
    return signed

"""What was known before a campaign: the ledger of earlier nights, and the cases that a baseline names."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance.clauses import CLAUSES
from conformance.corpus.reader import case_files, read_case
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.modes import in_order
from conformance.model.signature import Signature
from conformance.report.baseline import BLOCKED, Baseline
from conformance.report.folder import FINDINGS, FIXED, is_campaign_finding
from conformance.report.ledger import Entry, Ledger, read_ledger
from conformance.report.log import read_header
from conformance.report.upgrades import signature_told


@dataclass(frozen=True)
class KnownCase:
    case: Case
    bugs: tuple[Signature, ...]
    runner: str
    """The one on which they were seen, if that is known."""


@dataclass
class Earlier:
    ledger: Ledger
    cases: list[KnownCase] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Cases that the baseline names and that are nowhere to be found."""
    taken_on_trust: list[Signature] = field(default_factory=list)
    """The baseline's reduced bugs that have no witness at hand. A campaign can still steer by them."""


def _witness_files(folder: Path) -> dict[str, Path]:
    paths = [*sorted((folder / FIXED).glob("*.axon")), *sorted((folder / FINDINGS).glob("*.axon"))]
    return {path.stem: path for path in paths if is_campaign_finding(f"{FINDINGS}/{path.name}")}


def current_ledger(folder: Path) -> Ledger:
    """The folder's ledger, in step with its witnesses. To forget a bug, remove its file."""
    ledger, files = read_ledger(folder), _witness_files(folder)
    entries = {name: entry for name, entry in ledger.entries.items() if name in files}
    for name, path in files.items():
        if name not in entries and (entry := _adopted(path)):
            entries[name] = entry
    return replace(ledger, entries=entries)


def _adopted(path: Path) -> Entry | None:
    """An entry for a witness that has none, as those of version 0.1.0 do not."""
    case = read_case(path)
    runner, modes = case.found_on, tuple[str, ...]()
    # An old witness does not say where it was seen, but the last campaign here left it as it is.
    with suppress(InputError):
        last_night = read_header(path.parents[1])
        if last_night.runtime.version:
            runner, modes = runner or last_night.runner, last_night.modes
    signature = case.signature or signature_told(case, modes)
    if signature is None:
        return None
    message = case.about.removeprefix("Found by fuzzing: ").partition(". It ")[0]
    return Entry(signature, message, runner, None, None, is_there=path.parent.name == FINDINGS)


def gather(folder: Path) -> Earlier:
    """The open bugs come first, in case time runs out."""
    earlier = Earlier(current_ledger(folder))
    files = _witness_files(folder)
    for name, entry in sorted(earlier.ledger.entries.items(), key=lambda item: not item[1].is_there):
        earlier.cases.append(KnownCase(read_case(files[name]), (entry.signature,), entry.runner))
    return earlier


def add_baseline(earlier: Earlier, baseline: Baseline, beside: Path) -> None:
    """Its cases are looked for in the corpus, and in `findings` in the folder `beside`."""
    paths = case_files() | {path.stem: path for path in (beside / FINDINGS).glob("*.axon")}
    listed = []
    for name, bugs in _bugs_by_case(baseline).items():
        if name in earlier.ledger.entries:
            # The baseline accepts it, as muting would.
            earlier.taken_on_trust += [bug for bug in bugs if bug.reduced]
        elif name in paths:
            listed.append(KnownCase(read_case(paths[name], name), bugs, baseline.runner))
        elif all(bug.reduced for bug in bugs):
            earlier.taken_on_trust += bugs
        else:
            earlier.absent.append(name)
    earlier.cases += sorted(listed, key=lambda known: (len(known.case.facts.features), known.case.id))


def _bugs_by_case(baseline: Baseline) -> dict[str, tuple[Signature, ...]]:
    bugs: dict[str, list[Signature]] = defaultdict(list)
    for group in baseline.known:
        for case, observed in group.cases.items():
            modes = in_order([mode for mode, value in observed.items() if not value.startswith(BLOCKED)])
            if not modes or group.clause not in CLAUSES:
                continue
            if group.signature and group.reduced:
                bugs[case].append(group.signature)
            else:
                # An entry stays in its group when it comes to fail in another way.
                bugs[case].append(Signature(group.clause, "any", modes))
    return {case: tuple(found) for case, found in bugs.items()}

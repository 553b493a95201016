"""Baselines: the failures that a runtime is known to have, so that CI can stay green on them."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, Literal, NamedTuple

from conformance.files import Strict, parse_toml, read_text
from conformance.model.modes import COMPILE
from conformance.model.run import Run
from conformance.model.values import Json, canonical, reread
from conformance.report.findings import group

HEADING: Final = """\
# Known failures: for each case and mode, what was observed.
# `axon-conformance baseline` updates this file and keeps each `reason`. It does not keep comments.
format = 1
"""


class Known(Strict):
    clause: str
    message: str = ""
    reason: str = ""
    cases: dict[str, dict[str, str]] = {}


class Baseline(Strict):
    format: Literal[1] = 1
    known: list[Known] = []

    def entries(self) -> "dict[Key, str]":
        return {key: value for known in self.known for key, value in _entries(known).items()}


class Key(NamedTuple):
    case: str
    clause: str
    mode: str


@dataclass(frozen=True)
class Difference:
    case: str
    clause: str
    mode: str
    known: str | None
    observed: str | None


@dataclass(frozen=True)
class Differences:
    new: list[Difference] = field(default_factory=list)
    changed: list[Difference] = field(default_factory=list)
    stale: list[Difference] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.new or self.changed or self.stale)


def _entries(known: Known) -> dict[Key, str]:
    return {
        Key(case, known.clause, mode): value for case, modes in known.cases.items() for mode, value in modes.items()
    }


def read_baseline(path: Path) -> Baseline:
    return parse_toml(Baseline, read_text(path, 64 * 1024**2), str(path))


def _observed(run: Run) -> dict[Key, str]:
    """What failed or was blocked. A case that our own set-up kept from running says nothing."""
    return {
        Key(case, verdict.clause, verdict.mode): verdict.actual
        if verdict.status == "fail"
        else f"blocked: {verdict.message}"
        for case, result in sorted(run.results.items())
        for verdict in result.verdicts
        if verdict.status in ("fail", "blocked") and _covers(run, Key(case, verdict.clause, verdict.mode))
    }


def _covers(run: Run, key: Key) -> bool:
    """Whether the run can tell if an entry still holds."""
    header = run.header
    if key.mode not in (*header.modes, COMPILE):
        return False
    if key.case not in run.results:
        return header.whole and not header.shard and key.case not in header.planned
    gap = run.results[key.case].trial.gaps.get(key.mode)
    return not (gap and (gap.blocker or gap.status == "error"))


def _settled(observed: str | None, mode: str) -> Json:
    """`axon run` starts independent nodes at once, so the order in which it went wrong is chance."""
    listed = reread(observed) if mode == "cli" else None
    return sorted(map(canonical, listed)) if isinstance(listed, list) else observed


def compare(baseline: Baseline, run: Run) -> Differences:
    known, observed = baseline.entries(), _observed(run)
    differences = Differences()
    for key in sorted(observed.keys() | {key for key in known if _covers(run, key)}):
        was, now = known.get(key), observed.get(key)
        if _settled(was, key.mode) != _settled(now, key.mode):
            kind = differences.new if was is None else differences.stale if now is None else differences.changed
            kind.append(Difference(*key, was, now))
    return differences


def updated(baseline: Baseline, run: Run) -> Baseline:
    """The baseline after a run. An entry stays in its group, under its reason; a new one joins its finding's."""
    observed = _observed(run)
    groups: list[tuple[Known, dict[Key, str]]] = []
    home: dict[Key, int] = {}
    for known in baseline.known:
        kept = {k: observed.get(k, v) for k, v in _entries(known).items() if k in observed or not _covers(run, k)}
        home |= dict.fromkeys(kept, len(groups))
        groups.append((known, kept))
    clusters = [(f.clause, f.message, [Key(c, f.clause, m) for c in f.cases for m in f.modes]) for f in group(run)]
    stopped = defaultdict(list)
    for key, value in observed.items():
        if value.startswith("blocked: "):
            stopped[key.clause, value].append(key)
    for clause, message, keys in [*clusters, *((*pair, keys) for pair, keys in stopped.items())]:
        keys = [key for key in keys if key in observed]
        votes = Counter(home[key] for key in keys if key in home)
        # A group whose cases have all been renamed still has its reason.
        emptied = (i for i, (k, kept) in enumerate(groups) if not kept and (k.clause, k.message) == (clause, message))
        index = votes.most_common(1)[0][0] if votes else next(emptied, len(groups))
        if index == len(groups):
            groups.append((Known(clause=clause, message=message), {}))
        groups[index][1].update({key: observed[key] for key in keys if key not in home})
        home = dict.fromkeys(keys, index) | home
    return Baseline(known=[_filled(known, entries) for known, entries in groups if entries])


def _filled(known: Known, entries: dict[Key, str]) -> Known:
    cases: dict[str, dict[str, str]] = {}
    for key, value in sorted(entries.items()):
        cases.setdefault(key.case, {})[key.mode] = value
    return known.model_copy(update={"cases": cases})


def _string(text: str) -> str:
    """A TOML string. tomli-w would give every case a table of its own, and the file four times the lines."""
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def render_baseline(baseline: Baseline) -> str:
    lines = [HEADING]
    for known in baseline.known:
        lines += [
            "[[known]]",
            *(f"{name} = {_string(getattr(known, name))}" for name in ("clause", "message", "reason")),
        ]
        lines.append("[known.cases]")
        for case, modes in known.cases.items():
            pairs = (
                f"{mode if mode.isascii() and mode.isalpha() else _string(mode)} = {_string(v)}"
                for mode, v in modes.items()
            )
            lines.append(f"{_string(case)} = {{ {', '.join(pairs)} }}")
        lines.append("")
    return "\n".join(lines)

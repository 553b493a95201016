"""Bringing a baseline up to date with a run, and writing it. No reason and no unexamined entry is lost."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from conformance.model.errors import InputError
from conformance.model.run import Run
from conformance.model.values import Json
from conformance.report.baseline import BLOCKED, Baseline, KnownBug, Place, looked_at, observed_in, places_of
from conformance.triage.grouping import group

HEADING: Final = """\
# Known failures: for each case and mode, what was observed.
# `axon-conformance baseline` updates this file and keeps each `reason`. It does not keep comments."""


@dataclass(eq=False)
class _Group:
    bug: KnownBug
    entries: dict[Place, str]


def require_same_runtime(baseline: Baseline, run: Run, name: str) -> None:
    """Another runtime lacks these failures, and its run would remove them all."""
    header = run.header
    if baseline.runner:
        if baseline.runner != header.runner or baseline.runtime not in ("", header.runtime.name):
            raise InputError(
                f"{name}: is of {baseline.runtime} on the runner {baseline.runner}, "
                f"and this run is of {header.runtime.name} on {header.runner}.",
                "Give each runtime a file of its own, or correct `runner` and `runtime` in this one.",
                blocker="baseline_of_another_runtime",
            )
        return
    examined = {place for place in baseline.entries() if looked_at(run, place, baseline)}
    if examined and examined.isdisjoint(observed_in(run)):
        raise InputError(
            f"{name}: names no runner and shares no failure with this run, so it may be of another runtime.",
            f'If it is of this one, add the line runner = "{header.runner}" at its top.',
            blocker="baseline_of_another_runtime",
        )


def updated(baseline: Baseline, run: Run) -> Baseline:
    """The baseline after a run. An entry stays in its group, under its reason; a new one joins its finding's."""
    observed = observed_in(run)
    groups = [_Group(bug, _still_known(bug, baseline, run, observed)) for bug in baseline.known]
    homes = {place: each for each in groups for place in each.entries}
    for fresh in _groups_of(run, observed):
        home = _home_of(fresh, groups, homes)
        for place, value in fresh.entries.items():
            if place not in homes:
                home.entries[place] = value
                homes[place] = home

    # Entries that this run did not look at may still be outdated, and the version says so.
    all_examined = all(looked_at(run, place, baseline) for place in baseline.entries())
    return Baseline(
        suite=run.header.suite if all_examined else baseline.suite,
        edition=max(baseline.edition, run.header.edition),
        runner=run.header.runner,
        runtime=run.header.runtime.name,
        known=[_filled(each) for each in groups if each.entries],
    )


def _still_known(bug: KnownBug, baseline: Baseline, run: Run, observed: dict[Place, str]) -> dict[Place, str]:
    kept = {}
    for place, value in bug.entries().items():
        if not looked_at(run, place, baseline):
            kept[place] = value
        elif place in observed:
            kept[place] = observed[place]
    return kept


def _groups_of(run: Run, observed: dict[Place, str]) -> Iterator[_Group]:
    """A group for each finding, and one for each reason why cases were blocked."""
    for finding in group(run):
        signature = finding.signature
        bug = KnownBug(
            clause=signature.clause,
            kind=signature.kind,
            modes=list(signature.modes),
            trigger=None if signature.trigger is None else list(signature.trigger),
            reduced=signature.reduced,
            message=finding.message,
        )
        yield _Group(bug, {place: observed[place] for place in places_of(run, finding)})

    blocked: dict[tuple[str, str], dict[Place, str]] = defaultdict(dict)
    for place, value in observed.items():
        if value.startswith(BLOCKED):
            blocked[place.clause, value][place] = value
    for (clause, message), entries in blocked.items():
        yield _Group(KnownBug(clause=clause, message=message), entries)


def _home_of(fresh: _Group, groups: list[_Group], homes: dict[Place, _Group]) -> _Group:
    """The group that has most of these entries already; else an emptied one of the same bug; else a new one."""
    votes = Counter(homes[place] for place in fresh.entries if place in homes)
    # A group whose cases have all been renamed still has its reason.
    emptied = [each for each in groups if not each.entries and _same_fault(each.bug, fresh.bug)]
    if votes:
        home = votes.most_common(1)[0][0]
    elif emptied:
        home = emptied[0]
    else:
        home = _Group(fresh.bug, {})
        groups.append(home)
    if not home.bug.kind:
        home.bug = fresh.bug.model_copy(update={"reason": home.bug.reason, "message": home.bug.message})
    elif fresh.bug.kind not in ("", home.bug.kind) and home.entries.keys() <= fresh.entries.keys():
        # `check` and `fuzz` know a bug by its kind of fault, and none of the group's cases has the old one now.
        home.bug = home.bug.model_copy(update={"kind": fresh.bug.kind, "message": fresh.bug.message})
    return home


def _same_fault(one: KnownBug, other: KnownBug) -> bool:
    if one.signature and other.signature:
        return one.signature.same_fault(other.signature)
    return (one.clause, one.message) == (other.clause, other.message)


def _filled(known: _Group) -> KnownBug:
    cases: dict[str, dict[str, str]] = defaultdict(dict)
    for place, value in sorted(known.entries.items()):
        cases[place.case][place.mode] = value
    return known.bug.model_copy(update={"cases": dict(cases)})


def render_baseline(baseline: Baseline) -> str:
    """tomli-w would give every case a table of its own, and the file four times the lines."""
    lines = [HEADING, *_assignments(baseline.model_dump(exclude={"known"})), ""]
    for bug in baseline.known:
        # An empty reason is written too, for someone to fill in.
        settings = bug.model_dump(exclude={"cases", "reason"}, exclude_defaults=True) | {"reason": bug.reason}
        lines += ["[[known]]", *_assignments(settings), "[known.cases]"]
        for case, by_mode in bug.cases.items():
            lines.append(f"{_toml(case)} = {{ {', '.join(_assignments(by_mode))} }}")
        lines.append("")
    return "\n".join(lines)


def _assignments(values: dict[str, Json]) -> Iterator[str]:
    for name, value in values.items():
        is_bare = name.isascii() and name.isalpha()
        yield f"{name if is_bare else _toml(name)} = {_toml(value)}"


def _toml(value: Json) -> str:
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

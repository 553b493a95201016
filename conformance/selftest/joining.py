"""Variations that replace different parts of the reference, joined so that one run serves them all."""

from collections.abc import Mapping, Sequence

from conformance.model.modes import in_order
from conformance.selftest.subjects import Subject


def may_join(subject: Subject) -> bool:
    """What one variation is excused must not excuse another."""
    return subject.kind == "variation" and not subject.stumbles_on


def in_groups(places: Mapping[Subject, Sequence[int]]) -> list[list[Subject]]:
    """No two of a group replace the same part. Those with the most to run come first, so that they share a run."""
    groups: list[list[Subject]] = []
    for subject in sorted(places, key=lambda each: -len(places[each]) * len(each.modes)):
        with_room = (group for group in groups if _parts(group).isdisjoint(_parts([subject])))
        if group := next(with_room, None):
            group.append(subject)
        else:
            groups.append([subject])
    return groups


def _parts(subjects: Sequence[Subject]) -> set[str]:
    return {handler.partition(".")[0] for subject in subjects for handler in subject.overrides}


def joined(group: Sequence[Subject]) -> Subject:
    """One runtime that makes all these choices. Each is legal, so it is too."""
    return Subject(
        "variation",
        "+".join(subject.name for subject in group),
        modes=in_order({mode for subject in group for mode in subject.modes}),
    )

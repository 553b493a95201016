"""Taking ids and times out of what a runtime reports, so that the rest can be compared between modes.

We cannot know how a runtime spells them, but whatever differs between two runs of one mode is
not lineage. So when modes differ, the bench repeats one of them, and the two runs show which
fields to leave out. A duration may come out the same twice by chance, so it is known by its name.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from conformance.model.values import Json, canonical

MARK: Final = "<varies>"

_TIMING_FIELD: Final = re.compile(r"(^|_)(ms|us|ns|seconds|duration|elapsed|latency)($|_)|[a-z]Ms$")
_DURATION: Final = re.compile(r"\b\d+(\.\d+)? ?(ms|µs)\b")
_ID_OR_TIME: Final = re.compile(r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\w*(\d|[0-9a-f]{6})\w*", re.IGNORECASE)

_NO_FIELD: Final = ""
"""Where a scalar stands that is in no object, as in a lineage that is a list of strings."""


@dataclass(frozen=True)
class Noise:
    fields: frozenset[str] = frozenset()
    """The fields whose values vary, at whatever depth they stand."""

    @classmethod
    def between(cls, first: Json, again: Json) -> "Noise":
        before, after = _by_field(first), _by_field(again)
        varying = set()
        for field, values in before.items():
            # More entries in the second run are a leak from the first, and no noise.
            if len(values) == len(after[field]) and sorted(values) != sorted(after[field]):
                varying.add(field)
        return cls(frozenset(varying))

    def removed_from(self, value: Json, field: str = _NO_FIELD) -> Json:
        if isinstance(value, dict):
            return {name: self.removed_from(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.removed_from(item, field) for item in value]
        if _TIMING_FIELD.search(field):
            return MARK
        if field in self.fields:
            return _without_varying_part(value, field)
        return _DURATION.sub(MARK, value) if isinstance(value, str) else value


def _without_varying_part(value: Json, field: str) -> str:
    """A single word goes whole. Of a longer text, or an entry that is only text, the other words still count."""
    if isinstance(value, str) and (field == _NO_FIELD or " " in value):
        return _ID_OR_TIME.sub(MARK, _DURATION.sub(MARK, value))
    return MARK


def _by_field(value: Json) -> dict[str, list[str]]:
    found = defaultdict(list)
    for field, scalar in _scalars(value, _NO_FIELD):
        found[field].append(canonical(scalar))
    return found


def _scalars(value: Json, field: str) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _scalars(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _scalars(item, field)
    else:
        yield field, value

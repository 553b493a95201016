"""Reading the result of a walk, in whatever encoding a runtime chose."""

import re
from collections.abc import Sequence

from conformance.model.case import Walk
from conformance.model.observation import Observation
from conformance.model.values import Json, leaves, reread


def probed(run: Observation, walks: Sequence[Walk]) -> list[Json] | None:
    """What each walk handed to its probe, or None unless each probe got one call per walk."""
    calls = {walk.probe: [c for c in run.tool_calls if c.name == walk.probe] for walk in walks}
    if sum(map(len, calls.values())) != len(walks):
        return None
    values = []
    for walk in walks:
        if not calls[walk.probe]:
            return None
        body = calls[walk.probe].pop(0).body
        values.append(next(iter(body.values())) if isinstance(body, dict) and len(body) == 1 else body)
    return values


def hits(value: Json, titles: Sequence[str]) -> list[str]:
    """The titles in a result, in order. An item that is no title is listed as it stands."""
    if isinstance(value, str) and value in titles:
        return [value]
    decoded = reread(value)
    if isinstance(decoded, dict):
        decoded = _items(decoded, titles)
    if isinstance(decoded, list):
        return [_title(leaves(item), titles) for item in decoded]
    if decoded is None:
        return []
    known = [rf"{re.escape(title)}(?!\w)" for title in sorted(titles, key=len, reverse=True) if title]
    words = re.findall("|".join([*known, r"\w+"]), leaves(decoded)[0])
    # Ranks and scores may stand beside the titles.
    return [word for word in words if word in titles or not word.isdigit()]


def _items(wrapper: dict[str, Json], titles: Sequence[str]) -> list[Json]:
    """The hits in an object: its list with the most titles or, if it has no list, the object itself."""
    lists = [part for part in wrapper.values() if isinstance(part, list)]
    if not lists:
        return [wrapper] if wrapper else []
    return max(lists, key=lambda items: (len(set(leaves(items)) & set(titles)), len(items)))


def _title(parts: list[str], titles: Sequence[str]) -> str:
    return next((part for part in parts if part in titles), " ".join(parts))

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
        decoded = next((part for part in decoded.values() if isinstance(part, list)), [decoded])
    if isinstance(decoded, list):
        return [_title(leaves(item), titles) for item in decoded]
    if value is None:
        return []
    text = value if isinstance(value, str) else leaves(value)[0]
    known = [re.escape(title) for title in sorted(titles, key=len, reverse=True) if title]
    return re.findall("|".join([*(rf"{title}(?!\w)" for title in known), r"\w+"]), text)


def _title(parts: list[str], titles: Sequence[str]) -> str:
    return next((part for part in parts if part in titles), " ".join(parts))

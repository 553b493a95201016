"""Reading the result of a walk, in whatever encoding a runtime chose.

A result is text or JSON, and names each document by its title, by the id of its row, or by both.
"""

import re
from collections.abc import Mapping, Sequence

from conformance.clauses.program import document_tables
from conformance.model.case import Case, Walk
from conformance.model.observation import Observation
from conformance.model.values import Json, leaves, reread


def probed(run: Observation, walks: Sequence[Walk]) -> list[Json] | None:
    """What each walk handed to its probe, or None unless each probe got one call per walk."""
    waiting = {walk.probe: [call for call in run.tool_calls if call.name == walk.probe] for walk in walks}
    values = []
    for walk in walks:
        if not waiting[walk.probe]:
            return None
        body = waiting[walk.probe].pop(0).body
        if isinstance(body, dict) and len(body) == 1:
            (body,) = body.values()
        values.append(body)
    if any(waiting.values()):
        return None
    return values


def titles_by_id(case: Case, run: Observation, walk: Walk) -> dict[str, str]:
    """The ids of the documents that a walk may yield. The flow may have written some, or changed their titles."""
    if not case.uses_database:
        return {}
    titles = {}
    for documents in document_tables(case):
        table = case.tables.get(documents.store)
        first_rows = table.rows if table else ()
        for row in (*first_rows, *run.rows.get(documents.store, ())):
            key, title = (leaves(row.get(column))[0] for column in documents.columns[:2])
            if title in walk.within:
                titles[key] = title
    return titles


def hits(value: Json, titles: Sequence[str], ids: Mapping[str, str] | None = None) -> list[str]:
    """The titles in a result, in order. An item that is no document is listed as it stands."""
    ids = ids or {}
    if isinstance(value, str) and value in titles:
        return [value]
    decoded = reread(value)
    if decoded is None:
        return []
    if isinstance(decoded, dict):
        decoded = _items(decoded, [*titles, *ids])
    if isinstance(decoded, list):
        return [_title_of(leaves(item), titles, ids) for item in decoded]
    return _titles_in_text(leaves(decoded)[0], titles, ids)


def _items(wrapper: dict[str, Json], names: Sequence[str]) -> list[Json]:
    """The hits in an object: its list that names the most documents or, if it has no list, the object itself."""
    lists = [part for part in wrapper.values() if isinstance(part, list)]
    if not lists:
        return [wrapper] if wrapper else []
    return max(lists, key=lambda items: (len(set(leaves(items)) & set(names)), len(items)))


def _title_of(parts: list[str], titles: Sequence[str], ids: Mapping[str, str]) -> str:
    for part in parts:
        if part in titles:
            return part
    for part in parts:
        if part in ids:
            return ids[part]
    return " ".join(parts)


def _titles_in_text(text: str, titles: Sequence[str], ids: Mapping[str, str]) -> list[str]:
    longest_first = sorted(filter(None, (*titles, *ids)), key=len, reverse=True)
    patterns = [rf"{re.escape(name)}(?!\w)" for name in longest_first]
    words = re.findall("|".join([*patterns, r"\w+"]), text)
    found = []
    for word in words:
        if word in titles:
            found.append(word)
        elif word in ids:
            # An id that stands beside its title is no second hit.
            if ids[word] not in words:
                found.append(ids[word])
        elif not word.isdigit():
            # Ranks and scores may stand beside the documents.
            found.append(word)
    return found

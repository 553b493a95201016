"""A case with one thing changed."""

import re
from dataclasses import replace

from conformance.model.case import Case, Table
from conformance.model.values import Json


def twin_of(case: Case) -> Case | None:
    """The case after its twin's edit."""
    twin = case.twin
    if twin is None:
        return None
    edited = replace(case, twin=None)
    if twin.replace:
        edited = replace(edited, source=case.source.replace(*twin.replace))
    if twin.model is not None:
        edited = replace(edited, model=twin.model)
    tables = {name: replace(table, rows=twin.rows.get(name, table.rows)) for name, table in case.tables.items()}
    return replace(edited, tables=tables)


def renamed(case: Case, confidence: str) -> Case:
    """The case for a runtime whose floor reads another column than `_confidence`."""
    if confidence == "_confidence":
        return case

    def in_text(text: str) -> str:
        return re.sub(r"\b_confidence\b", confidence, text)

    def in_keys(row: dict[str, Json]) -> dict[str, Json]:
        return {confidence if key == "_confidence" else key: value for key, value in row.items()}

    twin = case.twin
    if twin:
        twin = replace(twin, rows={name: tuple(map(in_keys, rows)) for name, rows in twin.rows.items()})
    if twin and twin.replace:
        old, new = twin.replace
        twin = replace(twin, replace=(in_text(old), in_text(new)))
    tables = {name: Table(in_keys(t.columns), tuple(map(in_keys, t.rows))) for name, t in case.tables.items()}
    return replace(case, source=in_text(case.source), tables=tables, twin=twin)

"""A case with one thing changed."""

import re
from dataclasses import replace

from conformance.model.case import Case, Table, Twin
from conformance.model.values import Json


def twin_of(case: Case) -> Case | None:
    if case.twin is None:
        return None
    source = case.source.replace(*case.twin.replace) if case.twin.replace else case.source
    tables = {name: replace(table, rows=case.twin.rows.get(name, table.rows)) for name, table in case.tables.items()}
    return replace(case, source=source, tables=tables, twin=None)


def renamed(case: Case, confidence: str) -> Case:
    """The case for a runtime whose floor reads another column than `_confidence`."""
    if confidence == "_confidence":
        return case

    def keys(row: dict[str, Json]) -> dict[str, Json]:
        return {confidence if key == "_confidence" else key: value for key, value in row.items()}

    tables = {name: Table(keys(t.columns), tuple(map(keys, t.rows))) for name, t in case.tables.items()}
    twin = case.twin and Twin(
        case.twin.replace, {name: tuple(map(keys, rows)) for name, rows in case.twin.rows.items()}
    )
    return replace(case, source=re.sub(r"\b_confidence\b", confidence, case.source), tables=tables, twin=twin)

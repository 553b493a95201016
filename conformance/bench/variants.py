"""A case with one thing changed."""

import re
from dataclasses import replace

from conformance.adapters.manifest import Replies
from conformance.model.case import Case, Script, Table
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


def unworded_moves(case: Case, replies: Replies) -> list[str]:
    """The moves of the case's model for which the runner has no words."""
    scripts = [*case.model, *((case.twin and case.twin.model) or ())]
    return [script.move for script in scripts if script.move and getattr(replies, script.move) is None]


def worded(case: Case, replies: Replies) -> Case:
    """The case with each move of the model in the words that the runtime's agents understand."""

    def spoken(script: Script) -> Script:
        template = getattr(replies, script.move) if script.move else None
        if template is None:
            return script
        return replace(script, reply=template.replace("{text}", script.reply or ""), move=None)

    return replace(case, model=tuple(map(spoken, case.model)))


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

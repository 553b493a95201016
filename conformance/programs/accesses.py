"""The places where a program reads or writes a store, and the columns that they name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from conformance.programs.declarations import Declaration
from conformance.programs.draft import Draft

WRITES: Final = ("persist", "mutate", "purge")
_CONDITION: Final = re.compile(
    r"""(\w+)\s*(?:[=!<>]=?|<>|\blike\b)\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.-]+)""", re.IGNORECASE
)


@dataclass(frozen=True)
class Access:
    verb: str
    store: str
    index: int
    written: dict[str, str] = field(default_factory=dict)
    compared: dict[str, str] = field(default_factory=dict)
    """Columns with their values as they are spelt, so text is in quotes. A column only named has none."""
    alias: str = ""


def accesses(draft: Draft, found: list[Declaration]) -> Iterator[Access]:
    for declaration in found:
        for index in declaration.body:
            verb = draft.bare(index)
            if declaration.kind == "flow" and verb in (*WRITES, "retrieve") and draft.is_word(index + 1):
                yield _access(draft, index)
            elif declaration.kind == "corpus" and draft.bare(index - 1) == ":" and draft.bare(index + 1) == "(":
                names = [draft.value(i) for i in range(index + 2, draft.after(index + 1)) if draft.is_word(i)]
                # An edge's fourth column is its weight.
                columns = {name: "0.5" * (n == 3) for n, name in enumerate(names)}
                for alias in list(_walks(draft, declaration.name)) or [""]:
                    yield Access("navigate", verb, index, {}, columns, alias)


def _walks(draft: Draft, corpus: str) -> Iterator[str]:
    """For each walk over a corpus, the name that its result is bound to."""
    for index in range(len(draft)):
        if (draft.bare(index), draft.value(index + 1)) == ("navigate", corpus):
            body = range(index, draft.after(index + 2)) if draft.bare(index + 2) == "{" else range(0)
            keys = (i for i in body if draft.bare(i) in ("output", "as") and draft.bare(i + 1) == ":")
            yield next((draft.value(i + 2) for i in keys), "")


def _access(draft: Draft, start: int) -> Access:
    verb = draft.bare(start)
    index = start + (2 if draft.bare(start + 1) in ("into", "from") else 1)
    store, values = draft.value(index), {}
    index += 1
    while draft.bare(index) in ("where", "as") and draft.is_word(index + 1):
        values[draft.bare(index)] = index + 1
        index += 2
    if draft.bare(index) == "{":
        body = range(index, draft.after(index))
        values |= {draft.value(i - 1): i + 1 for i in body if draft.bare(i) == ":"}

    def text(key: str) -> str:
        return draft.value(values[key]) if key in values and verb != "persist" else ""

    compared = {name: "" for key in ("order_by", "group_by") for name in re.findall(r"(?:^|,)\s*(\w+)", text(key))}
    compared |= dict.fromkeys(re.findall(r"\(\s*(\w+)\s*\)", text("aggregate")), "0.5")
    compared |= dict(_CONDITION.findall(text("where")))
    written = {
        key: f'"{draft.value(i)}"' if draft.kind(i) not in ("number", "bool") else draft.value(i)
        for key, i in values.items()
        if verb == "persist" or (verb == "mutate" and key != "where")
    }
    return Access(verb, store, start, written, compared, text("as"))

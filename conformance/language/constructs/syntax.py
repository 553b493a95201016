"""The templates in which a construct states its syntax, for the parser and the printer alike.

A template is a row of items with spaces between them:

    for             this word or symbol
    as|with         either word; the first is printed
    from?           a word that may be written, and is not printed
    <store>         the attribute `store`, in the shape that its annotation gives
    [as <alias>]    an optional clause; printed if its attribute is set and has no field to stand in
    { where as=alias *=values <forms> }
                    fields in braces, in any order: `where:` fills `where`, `as:` fills `alias`, any other key fills
                    `values`, and what is not a field is a statement of `forms`. A key that is no attribute is kept in
                    `settings`. With `,` among the keys, commas between the fields are allowed.
    any-order       the optional clauses after this may come in any order, and again
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Final

from conformance.language.constructs.shapes import Shape

ANY_KEY: Final = "*"
NO_KEYWORD: Final = "<name>"
"""Stands for the keyword of a construct that begins with an attribute. Its shape tells where one begins."""


@dataclass(frozen=True)
class Keyword:
    spellings: tuple[str, ...]
    required: bool = True


@dataclass(frozen=True)
class Slot:
    attribute: str
    shape: Shape


@dataclass(frozen=True)
class Fields:
    slots: Mapping[str, Slot]
    """By key, in the order in which they are printed."""
    forms: Slot | None
    commas: bool


Part = Keyword | Slot | Fields


@dataclass(frozen=True)
class Clause:
    parts: tuple[Part, ...]
    optional: bool = False

    @property
    def slots(self) -> list[Slot]:
        """Those that stand outside braces."""
        return [part for part in self.parts if isinstance(part, Slot)]


@dataclass(frozen=True)
class Syntax:
    """One way to write a construct."""

    clauses: tuple[Clause, ...]
    unordered: tuple[Clause, ...]
    """The clauses after `any-order`."""
    in_fields: frozenset[str]
    """The attributes that have a field."""
    attributes: frozenset[str]
    """All that can be written this way."""


def keywords_of(template: str) -> tuple[str, ...]:
    if template.startswith(("<", "[")):
        return (NO_KEYWORD,)
    return tuple(template.split()[0].split("|"))


def compile_template(template: str, shapes: Mapping[str, Shape]) -> Syntax:
    """Raises `KeyError` for an attribute that has no shape."""
    ordered_text, _, unordered_text = template.partition("any-order")
    ordered = tuple(_clauses(ordered_text, shapes))
    unordered = tuple(_clauses(unordered_text, shapes))
    in_fields = set()
    outside = set()
    for clause in (*ordered, *unordered):
        for part in clause.parts:
            if isinstance(part, Slot):
                outside.add(part.attribute)
            elif isinstance(part, Fields):
                in_fields |= {slot.attribute for slot in (*part.slots.values(), part.forms) if slot}
    return Syntax(ordered, unordered, frozenset(in_fields), frozenset(in_fields | outside))


def _clauses(text: str, shapes: Mapping[str, Shape]) -> Iterator[Clause]:
    for optional, required in re.findall(r"\[([^]]*)\]|([^[\s][^[]*)", text):
        items = re.findall(r"\{[^}]*\}|\S+", optional or required)
        yield Clause(tuple(_part(item, shapes) for item in items), optional=bool(optional))


def _part(item: str, shapes: Mapping[str, Shape]) -> Part:
    if item.startswith("{"):
        return _fields(item[1:-1].split(), shapes)
    if re.fullmatch(r"<\w+>", item):
        return Slot(item[1:-1], shapes[item[1:-1]])
    return Keyword(tuple(item.removesuffix("?").split("|")), required=not item.endswith("?"))


def _fields(items: list[str], shapes: Mapping[str, Shape]) -> Fields:
    slots = {}
    forms = None
    for item in items:
        key, _, attribute = item.partition("=")
        if item.startswith("<"):
            forms = Slot(item[1:-1], shapes[item[1:-1]])
        elif item != ",":
            attribute = attribute or (key if key in shapes else "settings")
            slots[key] = Slot(attribute, shapes[attribute])
    return Fields(slots, forms, commas="," in items)

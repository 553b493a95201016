"""Simpler forms of any node, from its construct's declaration alone: a field fewer, or a plainer value in one."""

from collections.abc import Iterator
from dataclasses import MISSING, fields, replace
from typing import Any, TypeVar

from conformance.language import tree
from conformance.language.constructs import shapes
from conformance.triage.texts import PLAINEST, simpler_templates

N = TypeVar("N", bound=tree.Node)


def with_simpler_fields(node: N) -> Iterator[N]:
    """What a runtime requires is not declared, so some of these will not compile."""
    defaults = {each.name: each.default for each in fields(node)}
    for attribute, shape in node.construct.shapes.items():
        value = getattr(node, attribute)
        if shape.holds or value == defaults[attribute]:
            continue
        simpler = [] if defaults[attribute] is MISSING else [defaults[attribute]]
        simpler += _simpler_values(shape, value, are_arguments=attribute == "arguments")
        for each in simpler:
            changes: dict[str, Any] = {attribute: each}
            yield replace(node, **changes)


def _simpler_values(shape: shapes.Shape, value: object, *, are_arguments: bool) -> Iterator[object]:
    if isinstance(value, tuple):
        if len(value) > 1:
            yield from ((*value[:index], *value[index + 1 :]) for index in range(len(value)))
        # Other lists hold names, for which no literal can stand.
        for index, item in enumerate(value if are_arguments else ()):
            yield from ((*value[:index], simpler, *value[index + 1 :]) for simpler in _simpler_atoms(item))
    elif isinstance(value, str) and shape in (shapes.TEMPLATE, shapes.TEXT):
        # A script knows its node by the first word, as a rule.
        first_word, _, rest = value.partition(" ")
        if rest and first_word[-1].isdigit():
            yield first_word
            yield from (f"{first_word} {text}" for text in simpler_templates(rest))
    elif shape.read in (shapes.ATOM.read, shapes.RETURNED.read):
        yield from _simpler_atoms(value)


def _simpler_atoms(value: object) -> Iterator[tree.Atom]:
    if isinstance(value, tree.Text):
        yield from map(tree.Text, simpler_templates(value.value))
    elif isinstance(value, tree.Reference):
        yield tree.Text(PLAINEST)
        if value.fields:
            yield tree.Reference(value.name)

"""Putting other names and values into a node, and into all that it holds."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, Final, TypeVar

from conformance.language import tree
from conformance.language.constructs import shapes
from conformance.language.scope import PLACEHOLDER

N = TypeVar("N", bound=tree.Node)

Change = Callable[[tree.Reference | tree.Text], tree.Reference | tree.Text]

_NAMING: Final = (shapes.BINDING, shapes.BOUND_NAME, shapes.LOCAL_NAME, shapes.LOCAL_NAMES)
"""The shapes that hold a name of the author's choosing. Other names follow from a declaration, as `T_result` does."""


def with_reads(node: N, change: Change) -> N:
    """The node with each reference and each text that it evaluates changed. A template has to stay a text."""
    changes: dict[str, Any] = {}
    for attribute, shape in node.construct.shapes.items():
        value = getattr(node, attribute)
        if shape is shapes.TEMPLATE and value:
            template = change(tree.Text(value))
            assert isinstance(template, tree.Text)
            changes[attribute] = template.value
        else:
            changes[attribute] = _changed(value, change)
    return replace(node, **changes)


def _changed(value: Any, change: Change) -> Any:
    if isinstance(value, tree.Node):
        return with_reads(value, change)
    if isinstance(value, tree.Reference | tree.Text):
        return change(value)
    if isinstance(value, tuple):
        return tuple(_changed(item, change) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: _changed(getattr(value, each.name), change) for each in fields(value)})
    return value


def _naming_attributes(node: tree.Node) -> list[str]:
    return [attribute for attribute, shape in node.construct.shapes.items() if shape in _NAMING]


def names_chosen(block: tree.Block) -> Iterator[str]:
    """The names that the author gave to values, at any depth: in a `let`, a loop, a step or an `as:`."""
    for node in tree.walk(block):
        for attribute in _naming_attributes(node):
            value = getattr(node, attribute)
            yield from value if isinstance(value, tuple) else filter(None, [value])


def renamed(node: N, new: Mapping[str, str]) -> N:
    """The node with these names of values changed, wherever they are bound or read."""

    def in_a_placeholder(found: re.Match[str]) -> str:
        return found[0].replace(found[1], new.get(found[1], found[1]), 1)

    def in_a_read(read: tree.Reference | tree.Text) -> tree.Reference | tree.Text:
        if isinstance(read, tree.Reference):
            return replace(read, name=new.get(read.name, read.name))
        return tree.Text(PLACEHOLDER.sub(in_a_placeholder, read.value))

    return _with_bindings_renamed(with_reads(node, in_a_read), new)


def _with_bindings_renamed(node: N, new: Mapping[str, str]) -> N:
    changes: dict[str, Any] = {}
    for attribute in _naming_attributes(node):
        value = getattr(node, attribute)
        if isinstance(value, tuple):
            changes[attribute] = tuple(new.get(name, name) for name in value)
        else:
            changes[attribute] = new.get(value, value)
    if isinstance(node, tree.Flow):
        changes["parameters"] = tuple(replace(each, name=new.get(each.name, each.name)) for each in node.parameters)
    inner = [tuple(_with_bindings_renamed(each, new) for each in block) for block in tree.blocks(node)]
    return tree.with_blocks(replace(node, **changes), inner)

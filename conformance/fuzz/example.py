"""An example: an effect graph with its world, in the form that can be varied and reduced."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from conformance.fuzz import catalogue
from conformance.fuzz.names import names_read
from conformance.language import tree
from conformance.model.case import Script
from conformance.model.values import Json


class Invalid(Exception):
    """An example is ill-scoped, races with itself or aborts by accident, so it may accuse no one."""


@dataclass(frozen=True)
class Example:
    """What the body does not use is left out of the program, so a statement can be deleted on its own."""

    body: tree.Block
    parameters: tuple[tree.Parameter, ...] = ()
    args: dict[str, Json] = field(default_factory=dict)
    declarations: tuple[tree.Declaration, ...] = ()
    """Tools and corpora of its own, beside the catalogue's."""
    settings: tuple[str, ...] = ()
    """Keys of `catalogue.SETTINGS`."""
    rows: dict[str, tuple[dict[str, Json], ...]] = field(default_factory=dict)
    model: tuple[Script, ...] = ()
    tools: tuple[Script, ...] = ()
    campaign: str = ""
    focus: str = ""
    """A clause that judges only the cases which name it. It is named if the example gives it something to judge."""
    barrier: str = ""
    """How requests are held, to show what overlaps: one of `barriers.KINDS`."""
    mutation: str = ""
    """The one edit that makes the program ill-typed."""
    relation: str = ""
    """The change under which a runtime has to do the same again."""


def program_of(example: Example) -> tree.Program:
    read = {name for node in tree.walk(example.body) for name in names_read(node)}
    parameters = tuple(parameter for parameter in example.parameters if parameter.name in read)
    settings = [declared for name in example.settings for declared in catalogue.SETTINGS[name]]
    used = {name for node in (*tree.walk(example.body), *settings) for name in _mentioned(node)}
    used |= {parameter.type.name for parameter in parameters}
    kept: list[tree.Declaration] = []
    # A declaration stands after those that it mentions.
    for declared in reversed((*catalogue.SHARED, *example.declarations)):
        if getattr(declared, "name", "") in used:
            kept.insert(0, declared)
            used.update(_mentioned(declared))
    flow = tree.Flow(catalogue.FLOW, parameters, catalogue.TYPES["text"], example.body)
    runs = [declared for declared in settings if isinstance(declared, tree.Run)]
    return tree.Program((*kept, *(declared for declared in settings if declared not in runs), flow, *runs))


def _mentioned(node: tree.Node) -> Iterator[str]:
    for attribute in ("tool", "apply", "store", "corpus", "memory", "resource"):
        if name := getattr(node, attribute, None):
            yield name
    if isinstance(node, tree.StoreCorpus):
        yield from (source.store for source in (node.documents, node.relations) if source)
    if isinstance(node, tree.Budget):
        yield from (quota.tool for quota in node.quotas)

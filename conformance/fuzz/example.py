"""An example: an effect graph with its world, in the form in which it is drawn and can be varied."""

from dataclasses import dataclass, field

from conformance.fuzz.generation import catalogue
from conformance.language import tree
from conformance.language.scope import names_read, reached
from conformance.model.case import Case, ClientRequest, Script
from conformance.model.values import Json
from conformance.prediction import Invalid

__all__ = ["Example", "Invalid", "program_of"]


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
    delivery: tuple[str, ...] = ()
    stretch: dict[str, int] = field(default_factory=dict)
    requests: tuple[ClientRequest, ...] = ()
    case: Case | None = None
    """Set where the program is a user's own. That is the whole example then, and nothing is predicted of it."""


def program_of(example: Example) -> tree.Program:
    read = {name for node in tree.walk(example.body) for name in names_read(node)}
    parameters = tuple(parameter for parameter in example.parameters if parameter.name in read)
    flow = tree.Flow(catalogue.FLOW, parameters, catalogue.TYPES["text"], example.body)
    settings = [declared for name in example.settings for declared in catalogue.SETTINGS[name]]
    needed = declarations_for([flow, *settings], example.declarations)
    return tree.Program((*needed, *settings, flow, *_run(example.settings, settings)))


def declarations_for(nodes: list[tree.Declaration], own: tuple[tree.Declaration, ...] = ()) -> list[tree.Declaration]:
    """Those of the catalogue, and of `own`, that the nodes name at first or second hand."""
    return reached(tree.Program((*catalogue.SHARED, *own)), nodes, attached=False)


def _run(names: tuple[str, ...], settings: list[tree.Declaration]) -> list[tree.Run]:
    """An anchor binds only through a `run`, which may also choose the persona."""
    anchors = tuple(declared.name for declared in settings if isinstance(declared, tree.Anchor))
    persona = catalogue.RUN_AS if "run" in names else None
    return [tree.Run(catalogue.FLOW, persona=persona, anchors=anchors)] if persona or anchors else []

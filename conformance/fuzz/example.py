"""An example: an effect graph with its world, in the form in which it is drawn and can be varied."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from conformance.fuzz.generation import catalogue
from conformance.fuzz.generation.campaigns import CAMPAIGNS
from conformance.language import tree
from conformance.language.scope import names_read, reached
from conformance.model.case import Case, ClientRequest, Script, Table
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
    seed: str = ""
    """The id of the user's case that it was made from."""
    conditions: tuple[str, ...] = ()
    """What all its nodes meet: keys of `conditions.CONDITIONS`."""
    level: type[tree.Know] | None = None
    """The epistemic block that its flow stands in."""
    backwards: bool = False
    """Whether its flow comes first, and each declaration before those that it names."""
    plainer: int = 0
    """Chooses among the rewrites that fit it, for a twin. Zero for none."""
    flow: str = catalogue.FLOW
    tables: dict[str, Table] = field(default_factory=dict)
    """Those of the programs that it was spliced from."""
    plain: bool = False
    """Whether it has a part of a user's program, so that only its modes are compared."""

    @property
    def is_predicted(self) -> bool:
        return self.campaign not in CAMPAIGNS or CAMPAIGNS[self.campaign].predicted

    def statements(self) -> Iterator[tree.Statement]:
        yield from tree.walk(self.body)
        yield from tree.statements_in(self.declarations)


def program_of(example: Example) -> tree.Program:
    read = {name for node in tree.walk(example.body) for name in names_read(node)}
    parameters = tuple(parameter for parameter in example.parameters if parameter.name in read)
    flow = tree.Flow(example.flow, parameters, catalogue.TYPES["text"], example.body)
    settings = [declared for name in example.settings for declared in catalogue.SETTINGS[name]]
    # Many a construct bears on a flow that does not name it, as a cache or an `attest` does.
    unnamed = () if example.is_predicted else example.declarations
    needed = declarations_for([flow, *settings, *unnamed], example.declarations)
    placed = example.level((flow,)) if example.level else flow
    declarations = (*needed, *settings, placed)
    return tree.Program((*declarations[:: -1 if example.backwards else 1], *_run(example.settings, settings)))


def declarations_for(nodes: list[tree.Declaration], own: tuple[tree.Declaration, ...] = ()) -> list[tree.Declaration]:
    """Those of the catalogue, and of `own`, that the nodes name at first or second hand."""
    taken = set(map(tree.declared_name, own))
    shared = [declared for declared in catalogue.SHARED if tree.declared_name(declared) not in taken]
    return reached(tree.Program((*shared, *own)), nodes, attached=False)


def _run(names: tuple[str, ...], settings: list[tree.Declaration]) -> list[tree.Run]:
    """An anchor binds only through a `run`, which may also choose the persona."""
    anchors = tuple(declared.name for declared in settings if isinstance(declared, tree.Anchor))
    persona = catalogue.RUN_AS if "run" in names else None
    context = next((declared.name for declared in settings[::-1] if isinstance(declared, tree.Context)), None)
    if not (persona or anchors or context):
        return []
    return [tree.Run(catalogue.FLOW, persona=persona, anchors=anchors, context=context)]

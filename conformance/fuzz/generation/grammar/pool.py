"""The programs that splices are made from."""

from collections.abc import Callable
from dataclasses import dataclass, field

from conformance.fuzz.example import Example
from conformance.fuzz.generation.builder import Builder
from conformance.language import ParseError, parse, tree
from conformance.model.case import Case, Script
from conformance.prediction import Invalid


def example_of(case: Case) -> Example | None:
    """A case without its expectations and barriers. None for one that is about something else than its program."""
    if case.compile or case.keyless or case.sql or case.endpoint or not case.facts.features:
        return None
    try:
        program = parse(case.source)
    except ParseError:
        return None
    flow = program.find(tree.Flow, case.flow)
    if flow is None or not flow.body:
        return None
    others = [each for each in program.all(tree.Declaration) if each is not flow]
    calm = case.calm
    return Example(
        flow.body,
        flow.parameters,
        case.args,
        tuple(each for each in others if not isinstance(each, tree.Know | tree.Endpoint)),
        model=tuple(map(Script.unheld, calm.model)),
        tools=tuple(map(Script.unheld, calm.tools)),
        campaign="splices",
        flow=flow.name,
        tables=case.tables,
        plain=case.plain,
    )


def can_be_spliced(case: Case) -> bool:
    return example_of(case) is not None


@dataclass
class Pool:
    """The programs to draw on, in groups that are each drawn as often, such as the corpus and the kept ones."""

    groups: dict[str, list[Callable[[], Case]]] = field(default_factory=dict)

    def add(self, group: str, read: Callable[[], Case]) -> None:
        """A program is read only when it is drawn."""
        self.groups.setdefault(group, []).append(read)

    def draw(self, dice: Builder) -> Case:
        """Raises `Invalid`."""
        if not self.groups:
            raise Invalid("there is no program to splice")
        read = dice.pick(dice.pick(list(self.groups.values())))
        return read()

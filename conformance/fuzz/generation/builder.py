"""An example while it is being drawn: its choices, its world so far, and typed values for its nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from operator import getitem
from typing import TypeVar

from conformance.corpus.value_classes import COMMON_NAMES, text_classes
from conformance.fuzz.example import Example
from conformance.fuzz.generation import catalogue, values
from conformance.fuzz.generation.catalogue import literal
from conformance.language import tree
from conformance.model.case import ClientRequest, Script
from conformance.model.values import Json

T = TypeVar("T")

_LITERALS = [text for texts in values.LITERALS.values() for text in texts]
_DATA = [text for texts in values.DATA.values() for text in texts]
_IN_A_BASKET: dict[str, list[tuple[str, ...]]] = {
    "text": [("label",), ("buyer", "name")],
    "int": [("amount",)],
    "texts": [("tags",)],
}

Choose = Callable[[int], int]
"""Gives a number below its argument. Zero is always the simplest choice."""


@dataclass
class Binding:
    """Something that a node can read: a name, or a field of a row or a record."""

    reference: tree.Reference
    kind: str
    step: bool = False
    value: Json = None
    """What it holds, where that is known in advance."""
    read: bool = False

    @property
    def placeholder(self) -> str:
        return f"${{{self.reference}}}"

    def member(self, name: str) -> tree.Reference:
        return tree.Reference(self.reference.name, (*self.reference.fields, name))


@dataclass
class Position:
    """Where a statement is to stand."""

    names: list[Binding] = field(default_factory=list)
    depth: int = 0
    loops: int = 0
    in_par: bool = False

    def bind(self, name: str, kind: str, *, step: bool = False, value: Json = None) -> Binding:
        self.names.append(Binding(tree.Reference(name), kind, step, value))
        return self.names[-1]


class Builder:
    def __init__(self, choose: Choose, features: frozenset[str], *, has_tables: bool = True) -> None:
        self._choose, self.features = choose, features
        self.has_tables = has_tables
        self._numbers = count(1)
        self._variables: list[str] = []
        self.parameters: list[tree.Parameter] = []
        self.given: list[Binding] = []
        self.args: dict[str, Json] = {}
        self.declarations: list[tree.Declaration] = []
        self.settings: list[str] = []
        self.rows: dict[str, tuple[dict[str, Json], ...]] = {}
        self.model: list[Script] = []
        self.tools: list[Script] = []
        self.delivery: list[str] = []
        self.stretch: dict[str, int] = {}
        self.requests: list[ClientRequest] = []

    def below(self, size: int) -> int:
        return self._choose(size) if size > 1 else 0

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def one_in(self, size: int) -> bool:
        return self.below(size) == size - 1

    def maybe(self, feature: str, one_in: int = 2) -> bool:
        return feature in self.features and self.one_in(one_in)

    def example(self, body: tree.Block, campaign: str) -> Example:
        """The flow with all that has been drawn for it."""
        return Example(
            body,
            parameters=tuple(self.parameters),
            args=self.args,
            declarations=tuple(self.declarations),
            settings=tuple(self.settings),
            rows=self.rows,
            model=tuple(self.model),
            tools=tuple(self.tools),
            campaign=campaign,
            delivery=tuple(self.delivery),
            stretch=self.stretch,
            requests=tuple(self.requests),
        )

    def start_numbers_at(self, first: int) -> None:
        self._numbers = count(first)

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def variable(self, usual: str) -> str:
        """A name for a value: this one, or one that a runtime may have a use of its own for."""
        unused = [name for name in COMMON_NAMES if name not in self._variables]
        self._variables.append(self.pick(unused) if unused and self.maybe("common-names") else usual)
        return self._variables[-1]

    def tag(self, stem: str) -> str:
        """A word by which one node's requests are known. None is part of another."""
        return f"{stem}{next(self._numbers):03}"

    def text(self, *, data: bool = False) -> str:
        if self._variables and self.maybe("namesakes"):
            return self.pick(self._variables)
        if ("awkward-data" if data else "awkward-literals") not in self.features or not self.below(3):
            return self.pick(values.PLAIN)
        return self.pick(_DATA if data else _LITERALS)

    def value(self, kind: str, *, data: bool = False) -> Json:
        match kind:
            case "text":
                return self.text(data=data)
            case "int":
                return self.pick(values.INTEGERS if self.maybe("limits") else values.SMALL)
            case "float" | "number":
                return self.pick(values.FLOATS)
            case "bool":
                return not self.one_in(3)
            case "record":
                return {"name": self.text(data=True), "age": self.pick(values.SMALL)}
            case "basket":
                buyer = {"name": self.pick(values.PLAIN), "age": 1}
                return {"label": self.text(data=True), "amount": 3, "tags": list(values.PLAIN[:2]), "buyer": buyer}
        return [self.value(kind[:-1], data=data) for _ in range(self.pick((2, 1, 3, 0)))]

    def parameter(self, kind: str) -> Binding:
        value = self.value(kind, data=True)
        self.given.append(Binding(tree.Reference(self.supplied(value, catalogue.TYPES[kind])), kind, value=value))
        return self.given[-1]

    def supplied(self, value: Json, kind: tree.Type = catalogue.TYPES["text"]) -> str:
        """A parameter of its own that has this value."""
        name = self.variable(f"p{len(self.parameters) + 1}")
        self.parameters.append(tree.Parameter(name, kind))
        self.args[name] = value
        return name

    def _field(self, record: str, path: tuple[str, ...], kind: str) -> Binding:
        """A field of a new parameter."""
        value = self.value(record)
        name = self.supplied(value, catalogue.TYPES[record])
        self.given.append(Binding(tree.Reference(name, path), kind, value=reduce(getitem, path, value)))
        return self.given[-1]

    def _new_name(self, kind: str, *, bare: bool) -> Binding:
        if kind in _IN_A_BASKET and self.maybe("fields"):
            return self._field("basket", self.pick(_IN_A_BASKET[kind]), kind)
        if kind == "text" and not bare and self.maybe("records"):
            return self._field("record", ("name",), kind)
        return self.parameter(kind)

    def name(self, position: Position, kind: str, *, bare: bool = False) -> Binding | None:
        """A name of this kind, by preference one that nothing has read yet. A `bare` one is to stand in no text."""
        # Every release reads a field in a text, and not each does so anywhere else.
        bare = bare and "fields" not in self.features
        known = [n for n in (*position.names, *self.given) if n.kind == kind and not (bare and n.reference.fields)]
        if known and not self.maybe("parameters", 4):
            chosen = self.pick([name for name in known if not name.read] or known)
        elif "parameters" in self.features:
            chosen = self._new_name(kind, bare=bare)
        else:
            return None
        chosen.read = True
        return chosen

    def template(self, position: Position) -> str:
        """Literal text, with the values of up to two names in it."""
        found = (self.name(position, self.pick(("text", "text", "int"))) for _ in range(self.pick((1, 0, 1, 2))))
        slots = [name.placeholder for name in found if name]
        if len(slots) == 1 and self.one_in(2):
            return slots[0]
        return self.text().join([slots[0], slots[1]] if len(slots) == 2 else ["", *slots] if slots else ["", ""])

    def mention(self, name: Binding) -> tree.Atom:
        """One of the ways in which an argument can carry a name's value."""
        name.read = True
        if name.reference.fields and (name.kind == "texts" or self.maybe("fields")):
            return name.reference
        if name.reference.fields or (name.kind in ("text", "int") and self.one_in(4)):
            return tree.Text(name.placeholder)
        return tree.Reference(name.reference.name, ("output",)) if name.step and self.one_in(2) else name.reference

    def argument(self, position: Position, kind: str) -> tree.Atom:
        if not self.one_in(3) and (name := self.name(position, kind)):
            return self.mention(name)
        if kind == "text":
            return tree.Text(self.template(position))
        value = self.value(kind)
        return tree.ListOf(tuple(map(literal, value))) if isinstance(value, list) else literal(value)

    def number(self, position: Position, depth: int = 0) -> tree.Expression:
        if depth < 2 and (depth == 0 or self.one_in(3)):
            operator = self.pick(("+", "-", "*", "/", "%"))
            return tree.Binary(operator, self.number(position, depth + 1), self.number(position, depth + 1))
        kind = self.pick(("int", "int", "", "text", "texts"))
        name = self.name(position, kind, bare=True) if kind else None
        if name is None:
            return literal(self.pick(values.SMALL))
        return name.reference if kind == "int" else name.member("length")

    def comparison(self, position: Position) -> tree.Expression:
        """A name against a literal, or against a name: what every release of the language can say."""
        kind = self.pick(("text", "int", "int", "bool"))
        name = self.name(position, kind, bare=True)
        if name is None or kind == "bool":
            return name.reference if name else tree.Bool(not self.one_in(4))
        operator = self.pick(("==", "!=") if kind == "text" else ("==", "!=", "<", "<=", ">", ">="))
        if self.maybe("compare-names") and (other := self.name(position, kind, bare=True)):
            other = self.parameter(kind) if other is name else other
            other.read = True
            return tree.Binary(operator, name.reference, other.reference)
        known = name.value is not None and (kind == "int" or not set(text_classes(name.value)) - set(values.LITERALS))
        value = name.value if known and not self.one_in(3) else self.value(kind)
        return tree.Binary(operator, name.reference, literal(value))

    def condition(self, position: Position) -> tree.Expression:
        if not self.maybe("expressions"):
            return self.comparison(position)
        form = self.pick(("and", "or", "not", "number", "contains", "starts_with", "ends_with"))
        if form in ("and", "or"):
            return tree.Binary(form, self.comparison(position), self.comparison(position))
        if form == "not":
            return tree.Unary("not", self.comparison(position))
        if form != "number" and (name := self.name(position, "text", bare=True)):
            return tree.Member(name.reference, form, (tree.Text(self.pick(("a", "r", "word"))),))
        return tree.Binary(self.pick(("<", ">=", "==")), self.number(position), literal(self.pick(values.SMALL)))

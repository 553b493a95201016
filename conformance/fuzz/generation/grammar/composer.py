"""A program of the whole grammar while it is being drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Final

from conformance.fuzz.generation.builder import Binding, Builder, Choose, Position
from conformance.fuzz.generation.catalogue import own_tool, probe
from conformance.language import parse, tree
from conformance.language.lexer import quote
from conformance.model.case import Script

LONG: Final = "long text"
NON_ASCII: Final = "non-ASCII text"
FAILING_MODEL: Final = "failing model"
FAILING_TOOL: Final = "failing tool"
DELIVERY: Final = "other deliveries"

_LENGTHS: Final = (300, 300, 700, 2_100, 9_000)
_WIDE_CHARACTERS: Final = ("ñ", "語", "🙂")


@dataclass
class Spot(Position):
    """Where a node is to stand, and what stands round it."""

    around: tuple[str, ...] = ()
    """The names of the blocks, outermost first."""
    operations: tuple[tuple[str, str], ...] = ()
    """The effects that are handled here, each with its one operation. The nearest is last."""
    handling: tuple[str, str] | None = None
    """The effect and the operation whose handler this is."""
    before: list[tree.Statement] = field(default_factory=list)
    """What the next node needs to have run first."""

    @property
    def in_step(self) -> bool:
        return self.around[-1:] in (("step",), ("arm",))

    def inside(self, block: str, *given: Binding) -> "Spot":
        """The forms of a step have nowhere to put what they need, so that goes before the step."""
        before = self.before if block in ("step", "arm") else []
        return replace(self, names=[*self.names, *given], around=(*self.around, block), before=before)


Fill = Callable[[Spot], tree.Block]
"""Draws what a block holds."""


def statements(source: str, *, in_step: bool = False) -> tree.Block:
    if in_step:
        (step,) = statements(f"step S {{ {source} }}")
        return tree.blocks(step)[0]
    (flow,) = parse(f"flow F() {{ {source} }}").all(tree.Flow)
    return flow.body


class Composer(Builder):
    """All that it declares is in the program, whether or not a statement names it."""

    def __init__(
        self, choose: Choose, features: frozenset[str], conditions: tuple[str, ...] = (), *, marks: bool = True
    ) -> None:
        """`features` has the capabilities that may be used. With `marks`, a probe follows each node."""
        super().__init__(choose, features)
        self.conditions, self.marks = conditions, marks
        self.shared: dict[str, str] = {}
        """The declarations that later nodes may use again, by what they are."""

    def declare(self, source: str) -> None:
        self.declarations += parse(source).declarations

    def field(self, key: str, *values: object, one_in: int = 3) -> str:
        """At times the field with one of these values, and else nothing."""
        return f"{key}: {self.pick(values)}" if self.one_in(one_in) else ""

    def text(self, *, data: bool = False) -> str:
        is_long = LONG in self.conditions and data
        if NON_ASCII not in self.conditions:
            return f"{'word ' * (self.pick(_LENGTHS) // 5)}end" if is_long else super().text(data=data)
        # Whatever byte a runtime cuts at, one of these has a character across it.
        lead = "a" * self.below(4)
        return lead + self.pick(_WIDE_CHARACTERS) * (self.pick(_LENGTHS) if is_long else self.pick((3, 70)))

    def subject(self, spot: Spot) -> str:
        """The name of a text, by preference the one that the node before has bound."""
        if not spot.names and FAILING_TOOL in self.conditions and self.one_in(2):
            tool = self.tool()
            spot.before.append(tree.Use(tool, (tree.Argument("v", tree.Text(self.tag("tag"))),)))
            spot.bind(f"{tool}_result", "text")
        texts = [name for name in spot.names if name.kind == "text" and not name.reference.fields]
        if texts and not self.one_in(4):
            return self.pick((texts[-1], *texts[::-1])).reference.name
        if "quant" in spot.around or ("parameters" in self.features and not self.one_in(6)):
            return self.supplied(self.text(data=True))
        name = self.fresh("v")
        spot.before.append(tree.Let(name, tree.Text(self.text())))
        return name

    def atom(self, spot: Spot) -> str:
        """A text in any of the ways in which an argument can be written."""
        name = self.subject(spot)
        is_a_step = any(known.step and known.reference.name == name for known in spot.names)
        spellings = (name, f"{name}.output" if is_a_step else name, name, quote(self.text()), quote(f"${{{name}}}"))
        return self.pick(spellings)

    def phrase(self, spot: Spot, stem: str = "ask") -> tuple[str, str]:
        """A tag, and a string literal that holds it and a value."""
        tag = self.tag(stem)
        return tag, quote(f"{tag} {self.text()} ${{{self.subject(spot)}}}")

    def output(self, spot: Spot, stem: str = "out") -> str:
        return spot.bind(self.fresh(stem), "text").reference.name

    def tool(self, effects: str = "", *, typed: bool = True, stem: str = "Fetch") -> str:
        """A tool of its own, which fails if the program is to meet a failing tool.

        A server may keep a cache or a budget for the next program, so their tools have a `stem` that no other has.
        """
        tool = own_tool(self.fresh(stem))
        row = tuple(filter(None, effects.split(",")))
        self.declarations.append(replace(tool, effects=row, parameters=tool.parameters if typed else ()))
        script = Script(tool=tool.name.lower(), reply=self.text(data=True))
        if FAILING_TOOL in self.conditions:
            script = self.pick((replace(script, fail=500), replace(script, fail=404), replace(script, fault="cut")))
        self.tools.append(script)
        return tool.name

    def answer(self, tag: str, *replies: str | Script) -> None:
        """Have the model give these replies in turn to the requests that hold the tag, and then keep to the last."""
        *first, last = (reply if isinstance(reply, Script) else Script(reply=reply) for reply in replies)
        self.model += [replace(script, when=tag, times=1) for script in first]
        self.model.append(replace(last, when=tag))

    def mark(self, *shown: Binding) -> tree.Block:
        """A probe that tells that the flow came this far, with the values of these names."""
        if not (self.marks or shown):
            return ()
        words = [self.tag("tag"), *(name.placeholder for name in shown)]
        return (probe(tree.Text(" ".join(words))),)

    def made(self, spot: Spot, source: str) -> tree.Block:
        return statements(source, in_step=spot.in_step)

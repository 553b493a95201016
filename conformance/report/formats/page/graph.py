"""The layout of a flow's effect graph: statements run downwards, and branches stand side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from conformance.language import tree
from conformance.language.printer import render_expression, render_statement
from conformance.report.text import inert, shortened

MAX_STATEMENTS: Final = 120
WIDTH, HEIGHT, GAP, GUTTER, MARGIN = 204, 44, 26, 16, 14
_LETTERS: Final = 26
_KINDS: Final = {
    tree.Effect.MODEL: "model",
    tree.Effect.TOOL: "tool",
    tree.Effect.READ: "store",
    tree.Effect.WRITE: "store",
}

Marks = Mapping[int | None, Sequence[int]]
"""The numbers of the failures that show at a statement, by its `id`; under None, at the reply."""


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    kind: str
    title: str
    detail: str
    marks: Sequence[int] = ()


@dataclass(frozen=True)
class Label:
    x: int
    y: int
    text: str


@dataclass
class Graph:
    width: int
    height: int = 0
    boxes: list[Box] = field(default_factory=list)
    edges: list[str] = field(default_factory=list)
    """SVG path data, each ending in an arrow."""
    loops: list[tuple[int, int, int, int]] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


Ends = list[tuple[int, int]]
"""The points from which control goes on to the next statement."""


def _words(node: tree.Statement) -> tuple[str, str, str]:
    """A statement's kind of effect, its title and its detail."""
    verb = node.construct.keyword
    match node:
        case tree.Step():
            return "model", f"step {node.name}", f"apply: {node.apply}" if node.apply else node.ask or ""
        case tree.Use():
            return "tool", f"use {node.tool}", render_statement(node).partition(node.tool)[2].strip()
        case tree.Navigate():
            return "store", f"navigate {node.corpus}", node.query
        case tree.Persist() | tree.Retrieve() | tree.Mutate() | tree.Purge():
            return "store", f"{verb} {node.store}", " ".join(render_statement(node).partition("{")[2].split())[:-1]
        case tree.If():
            return "control", "if", render_expression(node.condition)
        case tree.For():
            return "control", "for", f"{node.variable} in {node.source}"
        case tree.Par():
            return "control", "par", f"{len(node.branches)} at once"
    # Its blocks are drawn below it.
    own_text = render_statement(tree.with_blocks(node, [()] * len(tree.blocks(node))))
    kind = _KINDS.get(node.construct.effect, "plain")
    return kind, verb, " ".join(own_text.removeprefix(verb).removesuffix("{ }").split())


def _lanes(node: tree.Statement) -> Sequence[tree.Block]:
    return [(branch,) for branch in node.branches] if isinstance(node, tree.Par) else tree.blocks(node)


def _width(block: tree.Block) -> int:
    """An empty block is a narrow lane for the line that passes it by."""
    return max(map(_statement_width, block), default=48)


def _statement_width(node: tree.Statement) -> int:
    frame = 2 * MARGIN if isinstance(node, tree.For) else 0
    return max(WIDTH, _span(node) + frame)


def _span(node: tree.Statement) -> int:
    return sum(_width(lane) + GUTTER for lane in _lanes(node)) - GUTTER


class _Layout:
    def __init__(self, width: int, marks: Marks) -> None:
        self.graph, self._marks = Graph(width), marks

    def box(self, words: tuple[str, str, str], centre: int, top: int, ends: Ends, marks: Sequence[int]) -> Ends:
        title, detail = (shortened(inert(text), _LETTERS) for text in words[1:])
        self.graph.boxes.append(Box(centre - WIDTH // 2, top, words[0], title, detail, marks))
        self.graph.edges += [f"M{x} {y}V{top - GAP // 2}H{centre}V{top - 2}" for x, y in ends]
        return [(centre, top + HEIGHT)]

    def block(self, block: tree.Block, centre: int, top: int, ends: Ends) -> tuple[int, Ends]:
        """Returns where the next statement goes, and what leads to it."""
        for node in block:
            ends = self.box(_words(node), centre, top, ends, self._marks.get(id(node), ()))
            top += HEIGHT + GAP
            if node.construct.jump is not tree.Jump.NONE:
                ends = []
            elif _lanes(node):
                top, ends = self._inside(node, centre, top, ends[0])
        return top, ends

    def _inside(self, node: tree.Statement, centre: int, top: int, fork: tuple[int, int]) -> tuple[int, Ends]:
        left, bottom = centre - _span(node) // 2, top
        ends: Ends = []
        room_for_labels = 12 if isinstance(node, tree.If | tree.For) else 0
        first = top + room_for_labels
        for number, lane in enumerate(_lanes(node)):
            middle = left + _width(lane) // 2
            left += _width(lane) + GUTTER
            self.graph.edges.append(f"M{fork[0]} {fork[1]}v{GAP // 2}H{middle}V{first - 2}")
            if isinstance(node, tree.If):
                self.graph.labels.append(Label(middle + 7, first - 10, ("then", "else")[number]))
            below, leaving = self.block(lane, middle, first, [])
            bottom = max(bottom, below)
            # Control passes straight through an empty lane.
            ends += leaving if lane else [(middle, first - 2)]
        if isinstance(node, tree.For):
            span = _span(node) + 2 * MARGIN
            self.graph.loops.append((centre - span // 2, top - 8, span, bottom - top))
            self.graph.labels.append(Label(centre + 7, first - 8, "each item"))
            return bottom + 16, ends or [(centre, bottom - 8)]
        return max(bottom, first + GAP), ends


def draw(flow: tree.Flow, marks: Marks) -> Graph | None:
    """None for a flow too long for a drawing to help."""
    if sum(1 for _ in tree.walk(flow.body)) > MAX_STATEMENTS:
        return None
    layout = _Layout(max(WIDTH, _width(flow.body)) + 2 * MARGIN, marks)
    centre, names = layout.graph.width // 2, ", ".join(parameter.name for parameter in flow.parameters)
    ends = layout.box(("edge", f"flow {flow.name}", f"({names})"), centre, MARGIN, [], ())
    top, ends = layout.block(flow.body, centre, MARGIN + HEIGHT + GAP, ends)
    if flow.body and isinstance(flow.body[-1], tree.Return):
        ends = [(centre, top - GAP)]
    layout.box(("edge", "reply", "to the client"), centre, top, ends, marks.get(None, ()))
    layout.graph.height = top + HEIGHT + MARGIN
    return layout.graph

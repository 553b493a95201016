"""Facts about a program, from our own parser. A runtime's compiler is not trusted for them.

A node that we do not know makes unknown what it could change, and nothing else. It could call the model or a tool, so
`cognitive` is no longer false and there is no list of sites: a clause takes a call that fits no site for a fault.
The features, the tools, the markers and `returns` hold all the same.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Final

from conformance.corpus.features import DISPATCHED, flow_features, streams
from conformance.corpus.markers import markers
from conformance.language import ParseError, parse, scope, tree
from conformance.language.parser import parse_source
from conformance.model.facts import Facts, Site, ToolFacts

_MAY_ASK_THE_MODEL: Final = frozenset({"navigate:flat", "use:undispatched", "apply:stream"})
"""These may go to the model without being cognitive; each has a clause of its own."""
_MAY_SKIP_A_CALL: Final = frozenset({"budget", "cache"})


def facts_of(source: str, flow: str, program: tree.Program | None = None) -> Facts:
    """Pass `program` where the tree is at hand, to save parsing it again."""
    try:
        program = program or parse(source)
    except ParseError:
        return Facts(statements=source.count("\n"))
    entry = program.find(tree.Flow, flow)
    features = flow_features(program, entry)
    facts = Facts(
        features=tuple(sorted(features)),
        personas=markers(parse_source(source), "persona") if "persona" in features else {},
        anchors=markers(parse_source(source), "anchor") if "anchor" in features else {},
    )
    if entry is None:
        return replace(facts, unknown=tuple(map(_named, program.named(flow))))
    unknown = tuple(dict.fromkeys(map(_named, _unknown_nodes(program, entry))))
    sites: tuple[Site, ...] = ()
    if not unknown:
        sites = tuple(_Sites(program, features).of(entry.body, Site("model", "", certain=True)))
    return replace(
        facts,
        parsed=not unknown,
        unknown=unknown,
        cognitive=_cognitive(program, entry, in_doubt=bool(unknown or features & _MAY_ASK_THE_MODEL)),
        returns=_returns(entry.body),
        sites=sites,
        tools={tool.name: _tool(tool) for tool in program.all(tree.Tool)},
        statements=sum(1 for _ in tree.walk(entry.body)),
    )


def _unknown_nodes(program: tree.Program, flow: tree.Flow) -> Iterator[tree.Node]:
    """What may make or prevent a request in a way that the sites would not show."""
    known = []
    for statement in tree.walk(flow.body):
        # Only of these two do we know how many requests they make, and what is in them.
        requests = statement.construct.effect in (tree.Effect.MODEL, tree.Effect.TOOL)
        if isinstance(statement, tree.Opaque) or (requests and not isinstance(statement, tree.Step | tree.Use)):
            yield statement
        else:
            yield from statement.unknown
            known.append(tree.with_blocks(statement, [()] * len(tree.blocks(statement))))
    for declaration in scope.reached(program, known, attached=False):
        # A type only describes a value.
        if declaration.construct.keyword != "type":
            yield from tree.opaque_parts(declaration)
    for declaration in program.all(tree.Declaration):
        if declaration.construct.acts_alone:
            yield declaration


def _named(node: tree.Node) -> str:
    words = node.construct.keyword
    if isinstance(node, tree.Opaque) and node.place is tree.Place.PROGRAM:
        words += f" {node.name}"
    return f"`{words}` on line {node.line}"


def _cognitive(program: tree.Program, flow: tree.Flow, *, in_doubt: bool) -> bool | None:
    for statement in tree.walk(flow.body):
        tool_may_answer = isinstance(statement, tree.Step) and streams(program.find(tree.Tool, statement.apply))
        if statement.construct.effect is tree.Effect.MODEL and not tool_may_answer:
            return True
    return None if in_doubt else False


def slug(tool: tree.Tool) -> str:
    return (tool.runtime or tool.name).strip("/")


def _tool(tool: tree.Tool) -> ToolFacts:
    types = {parameter.name: parameter.type.name for parameter in tool.parameters}
    return ToolFacts(slug(tool), tool.provider or "", tuple(types), streams(tool), types)


def _returns(block: tree.Block) -> bool:
    for node in block:
        if isinstance(node, tree.Return):
            return True
        if isinstance(node, tree.If) and _returns(node.then) and _returns(node.otherwise):
            return True
    return False


def _fragments(*templates: str) -> tuple[str, ...]:
    """The words of a template that no bug in interpolation, encoding or coercion is likely to touch."""
    literal = re.sub(r"\$\{[^}]*\}?|\$\w+", " ", " ".join(templates))
    return tuple(dict.fromkeys(re.findall(r"[A-Za-z][A-Za-z0-9_]*", literal)))


class _Sites:
    """Walks a flow in source order. `here` is a site with no name, which says what holds at this place."""

    def __init__(self, program: tree.Program, features: set[str]) -> None:
        self._program = program
        self._numbers = count()
        self._may_have_ended = bool(features & _MAY_SKIP_A_CALL)

    def of(self, block: tree.Block, here: Site) -> Iterator[Site]:
        for node in block:
            at_node = replace(here, certain=here.certain and not self._may_have_ended)
            # What a step holds runs before its own request.
            yield from self._inside(node, at_node)
            yield from self._own(node, at_node)
            if node.construct.jump is tree.Jump.FLOW:
                self._may_have_ended = True

    def _own(self, node: tree.Statement, here: Site) -> Iterator[Site]:
        if isinstance(node, tree.Step):
            tool = self._program.find(tree.Tool, node.apply)
            site = replace(here, name=node.name, fragments=_fragments(node.ask or ""))
            if tool and streams(tool):
                # Either the tool or the model may answer for it.
                yield replace(site, kind="tool", slug=slug(tool), certain=False)
            else:
                yield replace(site, applies=node.apply or "")
        elif isinstance(node, tree.Use):
            tool = self._program.find(tree.Tool, node.tool)
            if tool and tool.provider in DISPATCHED:
                texts = [each.value.value for each in node.arguments if isinstance(each.value, tree.Text)]
                yield replace(here, kind="tool", name=node.tool, slug=slug(tool), fragments=_fragments(*texts))

    def _inside(self, node: tree.Statement, here: Site) -> Iterator[Site]:
        statements = tuple(statement for block in tree.blocks(node) for statement in block)
        match node.construct.runs:
            case tree.Runs.ONCE:
                yield from self.of(statements, here)
            case tree.Runs.ONE_OF:
                yield from self.of(statements, replace(here, certain=False))
            case tree.Runs.CONCURRENTLY:
                par = next(self._numbers)
                # A branch that ends the flow may do so before any of its siblings has begun.
                if any(inner.construct.jump is tree.Jump.FLOW for inner in tree.walk(statements)):
                    self._may_have_ended = True
                for number, branch in enumerate(statements):
                    yield from self.of((branch,), replace(here, lanes=(*here.lanes, (par, number))))
            case _:
                loops = (*here.loops, next(self._numbers))
                yield from self.of(statements, replace(here, certain=False, loops=loops))

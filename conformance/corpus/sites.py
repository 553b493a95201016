"""The places in a program that call a tool or the model, with what is sure of each.

A site is `certain` only where a law makes it so. The body of a `stream`, a handler or another flow runs because a page
of the manual says it does, and a runtime that skips it has not broken the dispatch law.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from typing import Final

from conformance.corpus.features import DISPATCHED
from conformance.language import scope, tree
from conformance.model.facts import Site

_MAY_SKIP_A_CALL: Final = ("budget", "cache", "lease", "subflow>hibernate", "agent:hibernates", "listen")
_MAY_ASK_IN_OWN_WORDS: Final = ("shield:judges", "compute:bodiless")


def slug(tool: tree.Tool) -> str:
    return (tool.runtime or tool.name).strip("/")


def sites_of_flow(program: tree.Program, flow: tree.Flow, features: Collection[str]) -> tuple[Site, ...]:
    """Those of the flow itself in source order, and then those of whatever else may run with it."""
    walker = _Walker(program, may_have_ended=any(feature in features for feature in _MAY_SKIP_A_CALL))
    start = Site("model", "", certain=True)
    runnable = scope.may_run(program, flow)
    if any(flow.name in scope.mentions(node) for each in runnable for node in tree.contents(each)):
        start = walker.on_demand(start)
    sites = list(walker.sites(flow.body, start))
    for other in runnable[1:]:
        for block in tree.blocks(other):
            sites += walker.sites(block, walker.on_demand(start))
    for feature in _MAY_ASK_IN_OWN_WORDS:
        if feature in features:
            sites.append(replace(walker.on_demand(start), name=feature.partition(":")[0], own_words=True))
    return tuple(sites)


def _fragments(*templates: str) -> tuple[str, ...]:
    """The words of a template that no bug in interpolation, encoding or coercion is likely to touch."""
    literal = re.sub(r"\$\{[^}]*\}?|\$\w+", " ", " ".join(templates))
    return tuple(dict.fromkeys(re.findall(r"[A-Za-z][A-Za-z0-9_]*", literal)))


class _Walker:
    """Walks a flow in source order. `here` is a site with no name, which says what holds at this place."""

    def __init__(self, program: tree.Program, *, may_have_ended: bool) -> None:
        self._program = program
        self._numbers = count()
        self._may_have_ended = may_have_ended

    def repeated(self, here: Site) -> Site:
        return replace(here, certain=False, loops=(*here.loops, next(self._numbers)))

    def on_demand(self, here: Site) -> Site:
        return replace(self.repeated(here), floats=True)

    def sites(self, block: tree.Block, here: Site) -> Iterator[Site]:
        for node in block:
            at_node = replace(here, certain=here.certain and not self._may_have_ended)
            if node.construct.runs is tree.Runs.ON_DEMAND:
                at_node = self.on_demand(at_node)
            if isinstance(node, tree.Step):
                yield from self._step(node, at_node)
            else:
                yield from self._inside(node, at_node)
                yield from self._own(node, at_node)
            if node.construct.jump is tree.Jump.FLOW:
                self._may_have_ended = True

    def _step(self, step: tree.Step, here: Site) -> Iterator[Site]:
        before = tuple(form for form in step.forms if not form.construct.after_reply)
        after = tuple(form for form in step.forms if form.construct.after_reply)
        yield from self.sites(before, here)
        if step.reason or step.navigate:
            yield replace(self.repeated(here), name=step.name, own_words=True)
        tool = self._program.find(tree.Tool, step.apply)
        site = replace(here, name=step.name, fragments=_fragments(step.ask or ""))
        if tool and tool.streams:
            # Either the tool or the model may answer for it.
            yield replace(site, kind="tool", slug=slug(tool), certain=False)
        elif self._program.find(tree.Flow, step.apply) or (step.forms and step.ask is None):
            # The flow, or the forms, may be all that the step runs.
            yield replace(site, certain=False, own_words=True)
        else:
            yield replace(site, applies=step.apply or "")
        yield from self.sites(after, here)

    def _own(self, node: tree.Statement, here: Site) -> Iterator[Site]:
        if isinstance(node, tree.Use):
            tool = self._program.find(tree.Tool, node.tool)
            if tool and tool.provider in DISPATCHED:
                texts = [each.value.value for each in node.arguments if isinstance(each.value, tree.Text)]
                yield replace(here, kind="tool", name=node.tool, slug=slug(tool), fragments=_fragments(*texts))
        elif node.construct.effect in (tree.Effect.MODEL, tree.Effect.TOOL):
            any_number = replace(self.repeated(here), own_words=True)
            if node.construct.effect is tree.Effect.MODEL:
                yield replace(any_number, name=scope.name_bound(node) or node.construct.keyword)
            for declared in scope.reached(self._program, [node], attached=False):
                if isinstance(declared, tree.Tool):
                    yield replace(any_number, kind="tool", name=declared.name, slug=slug(declared))

    def _inside(self, node: tree.Statement, here: Site) -> Iterator[Site]:
        statements = tuple(statement for block in tree.blocks(node) for statement in block)
        match node.construct.runs:
            case tree.Runs.ONCE | tree.Runs.ON_DEMAND:
                yield from self.sites(statements, here)
            case tree.Runs.ONE_OF | tree.Runs.PERHAPS:
                yield from self.sites(statements, replace(here, certain=False))
            case tree.Runs.CONCURRENTLY:
                par = next(self._numbers)
                # A branch that ends the flow may do so before any of its siblings has begun.
                if any(inner.construct.jump is tree.Jump.FLOW for inner in tree.walk(statements)):
                    self._may_have_ended = True
                for number, branch in enumerate(statements):
                    yield from self.sites((branch,), replace(here, lanes=(*here.lanes, (par, number))))
            case _:
                yield from self.sites(statements, self.repeated(here))

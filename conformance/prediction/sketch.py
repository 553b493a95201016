"""A case together with its syntax tree, in the form in which it is edited."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from conformance.corpus.facts import facts_of, plain_facts
from conformance.language import render, tree
from conformance.language.scope import mentions, names_read
from conformance.model.case import Case, ClientRequest
from conformance.model.stretch import stands_in
from conformance.prediction import Invalid
from conformance.prediction.soundness import unsoundness


@dataclass(frozen=True)
class Sketch:
    """An edit changes `program` alone. `written` then brings the case's source, facts and world into line."""

    case: Case
    program: tree.Program

    @property
    def flow(self) -> tree.Flow:
        flow = self.program.find(tree.Flow, self.case.flow)
        assert flow is not None
        return flow

    @property
    def body(self) -> tree.Block:
        return self.flow.body

    def statements(self) -> Iterator[tree.Statement]:
        return tree.statements_in(self.program.all(tree.Declaration))

    def with_declaration(self, old: tree.Declaration, *new: tree.Declaration) -> "Sketch":
        """With nothing for `new`, the declaration is deleted."""
        return replace(self, program=tree.Program(_swapped(self.program.declarations, old, new)))

    def with_body(self, body: tree.Block) -> "Sketch":
        return self.with_declaration(self.flow, replace(self.flow, body=body))

    def with_world(self, **changes: Any) -> "Sketch":
        return replace(self, case=replace(self.case, **changes))

    def written(self, *, since: "Sketch") -> "Sketch":
        """Print the program, less what the edit has left without a use. Raises `Invalid` if it broke the scope.

        What had no use before the edit stays, since it may be the very thing that sets a bug off.
        """
        if faults := self._unsoundness() - since._unsoundness():
            raise Invalid(min(faults))
        sketch = self._without_parameters(since._names_read() - self._names_read())
        program = sketch._without_declarations(since.names_mentioned())
        source = render(program)
        case = sketch.case
        facts = plain_facts(source, case.flow) if case.plain else facts_of(source, case.flow, program)
        case = replace(case, source=source, facts=facts)
        return Sketch(_without_unused_world(case, program, since.case), program)

    def _unsoundness(self) -> set[str]:
        others = [flow for flow in self.program.all(tree.Flow) if flow is not self.flow and flow.body]
        return unsoundness(self.flow).union(*map(unsoundness, others))

    def _names_read(self) -> set[str]:
        return {name for node in tree.walk(self.body) for name in names_read(node)}

    def names_mentioned(self) -> set[str]:
        """The declarations that some declaration refers to."""
        nodes = (node for declared in self.program.all(tree.Declaration) for node in tree.contents(declared))
        return {name for node in nodes for name in mentions(node)}

    def without_unread_parameters(self) -> "Sketch":
        return self._without_parameters({parameter.name for parameter in self.flow.parameters} - self._names_read())

    def _without_parameters(self, unread: set[str]) -> "Sketch":
        if self.case.endpoint:
            unread = unread.difference(self.case.endpoint.arguments_in_the_url)
        parameters = tuple(parameter for parameter in self.flow.parameters if parameter.name not in unread)
        args = {name: value for name, value in self.case.args.items() if name not in unread}
        return self.with_declaration(self.flow, replace(self.flow, parameters=parameters)).with_world(args=args)

    def _without_declarations(self, mentioned_before: set[str]) -> tree.Program:
        """Dropping one declaration can leave another without a use, so this goes on until none is."""
        sketch = self
        while True:
            orphaned = mentioned_before - sketch.names_mentioned() - {self.case.flow}
            unused = [declared for name in orphaned for declared in sketch.program.named(name)]
            if not unused:
                return sketch.program
            for declared in unused:
                sketch = sketch.with_declaration(declared)


def _swapped(
    declarations: tuple[tree.Declaration, ...], old: tree.Declaration, new: tuple[tree.Declaration, ...]
) -> tuple[tree.Declaration, ...]:
    swapped: list[tree.Declaration] = []
    for declared in declarations:
        if declared is old:
            swapped += new
        elif isinstance(declared, tree.Know):
            swapped.append(replace(declared, declarations=_swapped(declared.declarations, old, new)))
        else:
            swapped.append(declared)
    return tuple(swapped)


def _without_unused_world(case: Case, program: tree.Program, before: Case) -> Case:
    stores = {store.name for store in program.all(tree.Store)}
    slugs = {tool.slug for tool in case.facts.tools.values()}
    case = replace(
        case,
        requests=tuple(_fitted(request, case) for request in case.requests),
        tables={name: table for name, table in case.tables.items() if name in stores},
        # A script may also wait for text that only an argument or a reply brings.
        model=tuple(script for script in case.model if script.when in case.source or script.when not in before.source),
        tools=tuple(script for script in case.tools if not script.tool or script.tool in slugs),
        needs=tuple(need for need in case.needs if case.facts.has(need) or not before.facts.has(need)),
    )
    return replace(case, stretch={word: size for word, size in case.stretch.items() if stands_in(word, case)})


def _fitted(request: ClientRequest, case: Case) -> ClientRequest:
    args = {name: value for name, value in request.args.items() if name in case.args}
    has_its_text = request.redeploy and request.redeploy[0] in case.source
    return replace(request, args=args, redeploy=request.redeploy if has_its_text else None)

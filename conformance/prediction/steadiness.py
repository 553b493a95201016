"""Whether a correct runtime does the same each time that it runs a case, judged from the text alone.

Two modes can be compared only if each would agree with itself. Where the reference predicts a run, its trace shows
that. Here is the same question for the cases that nothing predicts. When in doubt, a case is unsteady.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Final

from conformance.language import scope, tree
from conformance.language.capabilities import is_emitted_on
from conformance.language.printer import render_statement
from conformance.model.case import Case

_SHORT_PERIODS: Final = ("second", "minute")
_MOST_CHUNKS: Final = 80


def unsteadiness(case: Case, program: tree.Program) -> set[str]:
    """Each reason why two runs may differ, or one may never end. An edit may keep those that were there."""
    reasons = {*_clocks(program), *_long_streams(case, program)}
    for declaration in program.all(tree.Declaration):
        reasons.update(_waits(program, declaration))
        for node in tree.contents(declaration):
            if isinstance(node, tree.Par):
                reasons.update(_races(case, program, node))
    return reasons


def _clocks(program: tree.Program) -> Iterator[str]:
    for budget in program.all(tree.Budget):
        if any(quota.period in _SHORT_PERIODS for quota in budget.quotas):
            yield "a budget may refill during the run"
    spans = [cache.ttl for cache in program.all(tree.Cache)]
    spans += [lease.duration for lease in program.all(tree.Lease)]
    spans += [agent.max_time for agent in program.all(tree.Agent)]
    spans += [tool.timeout for tool in program.all(tree.Tool) if tool.timeout and tool.timeout.endswith("ms")]
    # That is, seconds or milliseconds.
    if any(span and span.endswith("s") for span in spans):
        yield "a time limit may pass during the run"


def _long_streams(case: Case, program: tree.Program) -> Iterator[str]:
    """An arm may ask the model for each word of a reply, and each answer may join the history."""
    words = max((len(script.text.split()) for script in case.model), default=1)
    for arm in _chunk_arms(_statements(program)):
        # An arm inside an arm runs for each word of each of those answers.
        depth = len(_chunk_arms(_all_that_it_may_run(program, arm)))
        if words**depth > _MOST_CHUNKS:
            yield "an arm for each chunk of a long reply may outlast our patience"


def _chunk_arms(nodes: Iterable[tree.Node]) -> list[tree.StreamArm]:
    return [node for node in nodes if isinstance(node, tree.StreamArm) and node.name == "on_chunk"]


def _statements(program: tree.Program) -> Iterator[tree.Node]:
    for declaration in program.all(tree.Declaration):
        yield from tree.contents(declaration)


def _waits(program: tree.Program, declaration: tree.Declaration) -> Iterator[str]:
    if isinstance(declaration, tree.Daemon):
        for listener in declaration.listeners:
            channels = list(scope.mentions(listener))
            if not channels or is_emitted_on(program, channels[0]):
                yield "a daemon works at its own pace"
        return
    statements = [node for block in tree.blocks(declaration) for node in tree.walk(block)]
    if any(other is declaration for other in scope.reached(program, statements, attached=False)):
        yield "a flow may run itself for ever"
    read = {name for node in statements for name in scope.names_read(node)}
    for node in tree.contents(declaration):
        if isinstance(node, tree.Hibernate) and is_emitted_on(program, node.event):
            yield "a flow may be woken at any time"
        if isinstance(node, tree.Mint) and node.output in read:
            yield "a token differs from run to run"
        for block in tree.blocks(node):
            if any(_listens_in_vain(before, statement) for before, statement in pairwise((None, *block))):
                yield "a `listen` may wait for ever"


def _listens_in_vain(before: tree.Statement | None, statement: tree.Statement | None) -> bool:
    if not isinstance(statement, tree.Listen):
        return False
    return not (isinstance(before, tree.Emit) and before.channel in scope.mentions(statement))


@dataclass
class _Footprint:
    """What one branch shares with the others."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    ends_the_flow: bool = False

    def clashes_with(self, other: "_Footprint") -> bool:
        return bool(self.writes & (other.reads | other.writes) or other.writes & self.reads)


def _races(case: Case, program: tree.Program, par: tree.Par) -> Iterator[str]:
    footprints = [_footprint(case, program, branch) for branch in par.branches]
    if len(footprints) > 1 and any(footprint.ends_the_flow for footprint in footprints):
        yield "a branch ends the flow while others run"
    if _any_clash(footprints):
        yield "two branches race for the same thing"


def branches_clash(case: Case, program: tree.Program, par: tree.Par) -> bool:
    return _any_clash([_footprint(case, program, branch) for branch in par.branches])


def _any_clash(footprints: list[_Footprint]) -> bool:
    return any(one.clashes_with(other) for one, other in combinations(footprints, 2))


def _all_that_it_may_run(program: tree.Program, branch: tree.Statement) -> list[tree.Node]:
    def with_what_they_mention(roots: list[tree.Node]) -> list[tree.Node]:
        reached = scope.reached(program, roots, attached=False)
        return [node for root in (*roots, *reached) for node in tree.contents(root)]

    nodes = with_what_they_mention([branch])
    handled = {node.operation for node in nodes if isinstance(node, tree.Handler)}
    if any(isinstance(node, tree.Perform | tree.Forward) and node.operation not in handled for node in nodes):
        return nodes + with_what_they_mention([node for node in _statements(program) if isinstance(node, tree.Handler)])
    return nodes


def _footprint(case: Case, program: tree.Program, branch: tree.Statement) -> _Footprint:
    footprint = _Footprint()
    nodes = _all_that_it_may_run(program, branch)
    for node in nodes:
        if node.construct.jump is tree.Jump.FLOW or (isinstance(node, tree.Agent) and node.on_stuck == "hibernate"):
            footprint.ends_the_flow = True
        if isinstance(node, tree.Remember | tree.Recall):
            touched = footprint.writes if isinstance(node, tree.Remember) else footprint.reads
            touched.add(f"memory {node.memory}")
        elif isinstance(node, tree.Agent) and node.memory:
            footprint.writes.add(f"memory {node.memory}")
        elif node.construct.effect is tree.Effect.WRITE or isinstance(node, tree.Listen):
            footprint.writes.update(scope.mentions(node))
        elif node.construct.effect is tree.Effect.READ or isinstance(node, tree.StoreCorpus):
            footprint.reads.update(scope.mentions(node))
        if isinstance(node, tree.Corpus | tree.StoreCorpus) and node.adaptive:
            footprint.writes.add(node.name)
        if isinstance(node, tree.Tool):
            footprint.writes.update(_counters(case, program, node))
    footprint.writes.update(_scripts_used_up(case, nodes))
    return footprint


def _counters(case: Case, program: tree.Program, tool: tree.Tool) -> Iterator[str]:
    """What a call to this tool changes, so that the next call may go another way."""
    if any(tool.name in scope.mentions(budget) for budget in program.all(tree.Budget)):
        yield "the budget"
    if program.all(tree.Cache) and (tool.effects or tool.cache):
        yield f"the cache of {tool.name}"
        # An `emit` beside it may flush the cache.
        yield from (channel for cache in program.all(tree.Cache) for channel in cache.invalidate_on)
    if any(script.times is not None for script in case.tools):
        yield "the tools' turns"


def _scripts_used_up(case: Case, nodes: list[tree.Node]) -> Iterator[str]:
    """A script that answers only so many times goes to whichever branch asks first."""
    if not any(node.construct.effect is tree.Effect.MODEL for node in nodes):
        return
    text = "\n".join(map(render_statement, nodes))
    for script in case.model:
        if script.times is not None and script.when in text:
            yield f"the model's turns for {script.when}"

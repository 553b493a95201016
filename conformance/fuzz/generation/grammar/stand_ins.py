"""The reducer's stand-ins for programs of the whole grammar. Each tells whether a construct matters or only its kin."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Final

from conformance.fuzz.generation.assembly import assemble
from conformance.fuzz.generation.grammar.kinds import KINDS, kind_of
from conformance.fuzz.generation.grammar.outlines import Grammar, Outline
from conformance.language import capabilities, scope, tree
from conformance.prediction import Invalid
from conformance.prediction.laws_alone import expects_nothing
from conformance.prediction.sketch import Sketch
from conformance.triage.moves import everywhere
from conformance.triage.reducer import Move

_PLAINEST_KIND: Final = {"dataspace": "explore", "quant": "quant", "publish": "publish", "warden": "warden"}
"""By capability, for those that a runtime tends to lack as a whole."""


def _plainer(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    is_unpredicted = expects_nothing(sketch.case)
    is_a_block = node.construct.runs is tree.Runs.PERHAPS and not isinstance(node, tree.StreamWithArms)
    if is_a_block and (is_unpredicted or (sketch.case.compile and node.construct.capability)):
        yield (tree.If(tree.Bool(True), tree.blocks(node)[-1]),)
    if is_unpredicted and node.construct.effect is tree.Effect.MODEL and type(node) is not tree.Step:
        yield (tree.Step(scope.name_bound(node) or "Plain", "a"),)
        if not isinstance(node, tree.Reason):
            yield (tree.Reason(ask="a"),)


@cache
def _plainest(kind: str) -> Sketch:
    """What the maker draws when each of its choices is the simplest."""
    outline = Outline((kind,), marks=False)
    generated = assemble(Grammar(capabilities.CAPABILITIES).example(lambda size: 0, outline, "grammar"))
    return Sketch(generated.case, generated.program)


def _plainest_of_its_kin(sketch: Sketch) -> Iterator[Sketch]:
    """All that is left of a shrunk program matters. So if its plainest kin fails alike, that is the same bug."""
    if not expects_nothing(sketch.case):
        return
    kinds = {kind_of(sketch.program, node) for node in sketch.statements()} & KINDS.keys()
    needs = {need for name in kinds for need in KINDS[name].needs}
    for capability, plainest in _PLAINEST_KIND.items():
        if capability in needs:
            with suppress(Invalid):
                yield _plainest(plainest)


GRAMMAR_STAND_INS: Final[tuple[Move, ...]] = (_plainest_of_its_kin, everywhere(_plainer))

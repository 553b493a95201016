"""The kinds of node that can be drawn. What each needs, and where it may stand, follow from its construct."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Final, TypeVar

from conformance.fuzz.generation.grammar.composer import Composer, Fill, Spot
from conformance.language import capabilities, scope, tree

Make = Callable[[Composer, Spot], tree.Block]
Wrap = Callable[[Composer, Spot, Fill], tree.Block]


@dataclass(frozen=True)
class Kind:
    name: str
    node: type[tree.Statement]
    make: Make
    needs: tuple[str, ...] = ()
    """Capabilities of the runner, and features that the campaign must not go without."""
    within: str = ""
    """The block that has to be round it."""

    @property
    def is_cognitive(self) -> bool:
        return self.node.CONSTRUCT.effect is tree.Effect.MODEL or self.within == "step"

    @property
    def is_a_form(self) -> bool:
        return tree.Place.STEP in self.node.CONSTRUCT.places

    @property
    def ends_the_flow(self) -> bool:
        return self.node.CONSTRUCT.jump is tree.Jump.FLOW


@dataclass(frozen=True)
class Holder:
    """A block, as something to put nodes in."""

    name: str
    wrap: Wrap
    needs: tuple[str, ...] = ()
    holds_forms: bool = False

    def takes(self, kind: Kind) -> bool:
        if self.name == "quant" and (kind.node is tree.Step or kind.within == "step"):
            # quant.md allows no step with an ask there.
            return False
        return kind.is_a_form or not self.holds_forms


KINDS: Final[dict[str, Kind]] = {}
HOLDERS: Final[dict[str, Holder]] = {}

M = TypeVar("M", bound=Make)
W = TypeVar("W", bound=Wrap)


def kind(
    node: type[tree.Statement], name: str = "", *, needs: tuple[str, ...] = (), within: str = ""
) -> Callable[[M], M]:
    """Declare how a construct is drawn. Give a `name` where one construct is several kinds."""

    def declare(make: M) -> M:
        construct = node.CONSTRUCT
        is_only_a_form = tree.Place.FLOW not in construct.places
        own_needs = (*filter(None, [construct.capability]), *needs)
        block = within or construct.within or ("step" if is_only_a_form else "")
        KINDS[name or construct.keyword] = Kind(name or construct.keyword, node, make, own_needs, block)
        return make

    return declare


def holder(name: str, *, needs: tuple[str, ...] = (), holds_forms: bool = False) -> Callable[[W], W]:
    def declare(wrap: W) -> W:
        HOLDERS[name] = Holder(name, wrap, needs, holds_forms)
        return wrap

    return declare


def is_usable(each: Kind | Holder, allowed: Collection[str]) -> bool:
    if isinstance(each, Kind) and each.within and not is_usable(HOLDERS[each.within], allowed):
        return False
    return all(need in allowed for need in each.needs)


def kind_of(program: tree.Program, node: tree.Statement) -> str:
    """The name of the kind that any program's node is of."""
    if isinstance(node, tree.StreamWithArms):
        return "stream_arms"
    if type(node) is tree.Step:
        return _kind_of_step(program, node)
    if type(node) is tree.Use and (tool := program.find(tree.Tool, node.tool)):
        if "pure" in tool.effects and program.all(tree.Cache):
            return "cache"
        if any(tool.name in scope.mentions(budget) for budget in program.all(tree.Budget)):
            return "budget"
    if isinstance(node, tree.Persist) and program.all(tree.Lease):
        store = program.find(tree.Store, node.store)
        if store and store.resource:
            return "lease"
    return node.construct.keyword


def _kind_of_step(program: tree.Program, step: tree.Step) -> str:
    needed = set(capabilities.of_node(program, step))
    if capabilities.SUBFLOW in needed:
        return "apply:flow"
    if capabilities.STREAMING_TOOL in needed:
        return "apply:stream"
    for name in ("now", "requires_context"):
        if name in needed:
            return name
    return "apply" if step.apply else "step"

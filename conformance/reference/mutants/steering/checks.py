"""Faults of the checker in these constructs."""

from collections.abc import Iterable

from conformance.language import tree
from conformance.reference.checker import Checker
from conformance.reference.checker.base import Messages
from conformance.reference.mutants.compiler import UNCHECKED
from conformance.reference.mutants.declaration import mutant


@mutant("handle-unchecked", *UNCHECKED, "manual.zone_checked", "manual.perform_checked", fragment=False)
class HandleUnchecked(Checker):
    """The checker does not descend into `handle`."""

    def statements(self, block: tree.Block) -> Iterable[tree.Statement]:
        for statement in block:
            yield statement
            for inner in () if isinstance(statement, tree.Handle) else tree.blocks(statement):
                yield from self.statements(inner)


@mutant("validate-takes-names-only", "manual.validate_output", fragment=False)
class ValidateTakesNamesOnly(Checker):
    """`validate Step.output` is refused."""

    def rule_validate_schema(self, node: tree.Validate) -> Messages:
        yield from super().rule_validate_schema(node)
        if isinstance(node.target, tree.Reference) and node.target.fields:
            yield "Unexpected '.'"


@mutant("applied-flow-unchecked", "manual.subflow_checked", fragment=False)
class AppliedFlowUnchecked(Checker):
    """A flow may be applied to a value of any type."""

    def rule_step_signature(self, node: tree.Step) -> Messages:
        return iter(())


@mutant("unhandled-effect-accepted", "manual.perform_checked", fragment=False)
class UnhandledEffectAccepted(Checker):
    """A `perform` that nothing handles compiles."""

    def rule_flow_handled(self, node: tree.Flow) -> Messages:
        return iter(())


@mutant("never-may-resume", "manual.never_resumes", fragment=False)
class NeverMayResume(Checker):
    """A clause may resume an operation that is declared `Never`."""

    def rule_handle_never(self, node: tree.Handle) -> Messages:
        return iter(())


@mutant("impure-cached-for-ever", "manual.cache_checked", fragment=False)
class ImpureCachedForEver(Checker):
    """A cache of what is not pure needs no `ttl`."""

    def rule_cache_lifetime(self, node: tree.Cache) -> Messages:
        return iter(())


@mutant("any-context-size-accepted", "manual.requires_context", fragment=False)
class AnyContextSizeAccepted(Checker):
    """`requires_context` may be any number."""

    def rule_step_context(self, node: tree.Step) -> Messages:
        return iter(())


@mutant("any-zone-accepted", "manual.zone_checked", fragment=False)
class AnyZoneAccepted(Checker):
    """`now` may be any text."""

    def rule_step_zone(self, node: tree.Step | tree.Context) -> Messages:
        return iter(())


@mutant("weave-unchecked", "manual.weave_checked", fragment=False)
class WeaveUnchecked(Checker):
    """A `weave` may have any sources."""

    def rule_weave_sources(self, node: tree.Weave) -> Messages:
        return iter(())


@mutant("forge-unchecked", "manual.forge_checked", fragment=False)
class ForgeUnchecked(Checker):
    """A `forge` may have any novelty."""

    def rule_forge_ranges(self, node: tree.Forge) -> Messages:
        return iter(())

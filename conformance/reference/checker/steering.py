"""Rules for sub-flows, agents, caches, time zones and the cognitive statements."""

import re

from conformance.language import scope, tree
from conformance.reference.caches import cache_of
from conformance.reference.checker.base import Messages
from conformance.reference.checker.calls import CallRules
from conformance.reference.checker.declarations import DeclarationRules

LARGEST_CONTEXT = 1_048_576


class SteeringRules(CallRules, DeclarationRules):
    def rule_runflow_names(self, node: tree.RunFlow) -> Messages:
        return self.rule_run_names(node)

    def rule_runflow_arguments(self, node: tree.RunFlow) -> Messages:
        flow = self.program.find(tree.Flow, node.flow)
        if flow and len(node.arguments) > len(flow.parameters):
            yield f"Flow '{flow.name}' takes {len(flow.parameters)} argument(s), not {len(node.arguments)}"

    def rule_step_signature(self, node: tree.Step) -> Messages:
        flow = self.program.find(tree.Flow, node.apply)
        if not (flow and flow.parameters and isinstance(node.given, tree.Reference)):
            return
        wanted, types = flow.parameters[0].type, self.reference_types(node.given)
        if types and not any(self.accepts(wanted, got) for got in types):
            yield f"Type mismatch for the input of flow '{flow.name}': expected {wanted}, got {types[0]}"

    def rule_step_context(self, node: tree.Step) -> Messages:
        if node.requires_context is not None and not 0 < node.requires_context <= LARGEST_CONTEXT:
            yield f"axon-T809 `requires_context` of step '{node.name}' must be from 1 to {LARGEST_CONTEXT}"

    def rule_step_zone(self, node: tree.Step | tree.Context) -> Messages:
        if node.now is not None and not re.fullmatch(r"UTC|[\w+-]+(/[\w+-]+)+", node.now):
            yield f'axon-T892 \'{node.now}\' is no time zone; write it as "Area/Location" or "UTC"'

    def rule_context_zone(self, node: tree.Context) -> Messages:
        return self.rule_step_zone(node)

    def rule_callagent_declared(self, node: tree.CallAgent) -> Messages:
        return self.undefined(tree.Agent, node.agent)

    def rule_applymandate_declared(self, node: tree.ApplyMandate) -> Messages:
        return self.undefined(tree.Mandate, node.mandate)

    def rule_validate_schema(self, node: tree.Validate) -> Messages:
        return self.undefined(tree.Record, node.schema)

    def rule_lease_resource(self, node: tree.Lease) -> Messages:
        return self.undefined(tree.Resource, node.resource or "")

    def rule_agent_bounded(self, node: tree.Agent) -> Messages:
        if node.max_iterations is None:
            yield f"agent '{node.name}' needs `max_iterations:`"
        for tool in node.tools:
            yield from self.undefined(tree.Tool, tool)

    def rule_forge_ranges(self, node: tree.Forge) -> Messages:
        if node.novelty and not 0 <= float(node.novelty.text) <= 1:
            yield f"axon-T869 the novelty of forge '{node.name}' must be from 0 to 1"
        if any(count is not None and count < 1 for count in (node.depth, node.branches)):
            yield f"axon-T870 forge '{node.name}' needs a depth and branches of at least 1"

    def rule_weave_sources(self, node: tree.Weave) -> Messages:
        if len(node.sources) < 2:
            yield "`weave` needs two sources or more"
        # Those of an agent are provided, and not among its parameters.
        unbound = scope.unbound_names(self.flow) if self.program.find(tree.Flow, self.flow.name) else set()
        for source in node.sources:
            if isinstance(source, tree.Reference) and source.name in unbound:
                yield f"'{source.name}' is not bound before the `weave` that reads it"

    def rule_cache_default(self, node: tree.Cache) -> Messages:
        defaults = [cache for cache in self.program.all(tree.Cache) if cache.default]
        if node.default and defaults[0] is not node:
            yield f"axon-T863 cache '{node.name}' is a second default, after '{defaults[0].name}'"

    def rule_cache_lifetime(self, node: tree.Cache) -> Messages:
        users = [tool for tool in self.program.all(tree.Tool) if tool.cache == node.name]
        is_pure = set(node.apply_to_effects) <= {"pure"} and all(tool.effects == ("pure",) for tool in users)
        if node.ttl is None and not is_pure:
            yield f"axon-T865 cache '{node.name}' holds results that are not pure, so it needs a `ttl:`"

    def rule_tool_cache(self, node: tree.Tool) -> Messages:
        if node.cache != "none":
            yield from self.undefined(tree.Cache, node.cache)
        cache = cache_of(self.program, node)
        for name in cache.key if cache else ():
            if name not in self.schema(node.name):
                yield f"Tool '{node.name}' has no parameter '{name}', which its cache has as a key"

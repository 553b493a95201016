"""Rules for names, tools, budgets and `run`."""

from conformance.language import tree
from conformance.reference.checker.base import Messages, Rules, repeated

_PROVIDERS = (
    *("native", "stub", "stub_stream", "http", "mcp", "bash"),
    *(f"scrape_{kind}" for kind in ("http", "dom", "crawl", "enrich")),
    *(f"agora_{site}" for site in ("linkedin", "facebook", "instagram", "tiktok")),
)


class DeclarationRules(Rules):
    def rule_declaration_unique(self, node: tree.Declaration) -> Messages:
        if name := tree.declared_name(node):
            first = self.program.named(name)[0]
            if first is not node:
                yield f"Duplicate declaration '{name}', first on line {first.line}"

    def rule_declaration_resource(self, node: tree.Declaration) -> Messages:
        if isinstance(node, tree.Tool | tree.Store):
            yield from self.undefined(tree.Resource, node.resource)

    def rule_flow_steps(self, node: tree.Flow) -> Messages:
        for name in repeated(step.name for step in node.body if isinstance(step, tree.Step)):
            yield f"Duplicate step name '{name}' in flow '{node.name}'"

    def rule_tool_provider(self, node: tree.Tool) -> Messages:
        if node.provider not in (None, *_PROVIDERS):
            yield f"axon-T948 '{node.provider}' is not a known provider, in tool '{node.name}'"

    def rule_tool_runtime(self, node: tree.Tool) -> Messages:
        if "://" in (node.runtime or ""):
            yield f"axon-T949 tool '{node.name}' pins an absolute URL; give a slug and set AXON_TOOL_BASE_URL"

    def rule_budget_tools(self, node: tree.Budget) -> Messages:
        for quota in node.quotas:
            yield from self.undefined(tree.Tool, quota.tool)

    def rule_budget_policy(self, node: tree.Budget) -> Messages:
        if node.on_exhausted not in (None, "block", "defer", "shed"):
            yield f"`on_exhausted: {node.on_exhausted}` is not supported; use block, defer or shed"

    def rule_run_names(self, node: tree.Run | tree.RunFlow) -> Messages:
        yield from self.undefined(tree.Flow, node.flow)
        yield from self.undefined(tree.Persona, node.persona)
        yield from self.undefined(tree.Context, node.context)
        for anchor in node.anchors:
            yield from self.undefined(tree.Anchor, anchor)

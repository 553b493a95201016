"""Rules for endpoints and their policies."""

from collections.abc import Iterator

from conformance.language import scope, tree
from conformance.reference.checker.base import Messages, Rules

_METHODS = ("GET", "POST", "PUT", "DELETE", "PATCH", "QUERY")
_WRITES = (tree.Persist, tree.Mutate, tree.Purge, tree.Ingest, tree.Emit, tree.Publish, tree.Mint, tree.Rotate)


class EndpointRules(Rules):
    def rule_endpoint_route(self, node: tree.Endpoint) -> Messages:
        if node.method not in _METHODS or not (node.path or "").startswith("/") or not node.execute:
            yield f"axonendpoint '{node.name}' needs an HTTP `method:`, a `path:` from / and `execute:`"
        yield from self.undefined(tree.Flow, node.execute)
        endpoints = self.program.all(tree.Endpoint)
        first = next(each for each in endpoints if (each.method, each.path) == (node.method, node.path))
        if first is not node:
            yield f"axonendpoint '{node.name}' has the same method and path as '{first.name}'"

    def rule_endpoint_output(self, node: tree.Endpoint) -> Messages:
        buffered = node.transport in (None, "json")
        if buffered and node.output and node.output.name not in ("Any", "Unit", "FlowEnvelope"):
            yield f"axon-E039 JSON axonendpoint '{node.name}' must declare `FlowEnvelope<{node.output}>`"

    def rule_endpoint_guard(self, node: tree.Endpoint) -> Messages:
        if not (node.public or node.requires or node.compliance):
            yield f"axon-T890 axonendpoint '{node.name}' is unguarded; add `public: true` or `requires:`"

    def rule_endpoint_safe(self, node: tree.Endpoint) -> Messages:
        flow = self.program.find(tree.Flow, node.execute or "")
        if node.method != "QUERY" or flow is None:
            return
        for write in self.writes(flow):
            yield f"axon-T927 QUERY axonendpoint '{node.name}' reaches `{write.construct.keyword}` on line {write.line}"

    def writes(self, flow: tree.Flow) -> Iterator[tree.Node]:
        """Of the flow, and of those that it runs."""
        for declaration in scope.reached(self.program, [flow], attached=False):
            yield from (node for node in tree.contents(declaration) if isinstance(node, _WRITES))

    def rule_endpoint_cors(self, node: tree.Endpoint) -> Messages:
        if node.cors and not self.program.find(tree.Cors, node.cors):
            yield f"axon-T856 Undefined cors '{node.cors}'"

    def rule_cors_credentials(self, node: tree.Cors) -> Messages:
        if node.allow_credentials and "*" in node.allow_origins:
            yield f"axon-T853 cors '{node.name}' allows credentials from every origin"
